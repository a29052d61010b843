package master

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"bobbin/internal/wire/yarn"
)

// The ResourceManager cannot call a master, so news comes only in answer to a heartbeat. They come
// quickly while an answer is expected, and slow down the longer it takes.
const (
	quickestBeat = 10 * time.Millisecond
	slowestBeat  = time.Second
)

// pulse is the next heartbeat, which the loop fills in and the heartbeat's goroutine sends.
type pulse struct {
	mu        sync.Mutex
	next      yarn.Request
	expecting time.Time // since when news has been expected
	wake      chan struct{}
}

func (p *pulse) change(edit func(*yarn.Request) (urgent bool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if edit(&p.next) {
		p.expecting = time.Now()
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *pulse) ask(asks []yarn.Ask, blacklist []string) {
	slices.Sort(blacklist)
	p.change(func(r *yarn.Request) bool {
		changed := !reflect.DeepEqual(r.Asks, asks) || !slices.Equal(r.Blacklist, blacklist)
		r.Asks, r.Blacklist = asks, blacklist
		return changed
	})
}

func (p *pulse) release(id yarn.ContainerID) {
	p.change(func(r *yarn.Request) bool { r.Release = append(r.Release, id); return true })
}

func (p *pulse) hurry() { p.change(func(*yarn.Request) bool { return true }) }

func (p *pulse) setProgress(fraction float64) {
	p.change(func(r *yarn.Request) bool { r.Progress = fraction; return false })
}

// take returns the request, and how long to rest after it.
func (p *pulse) take() (yarn.Request, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	request := p.next
	p.next.Release = nil
	return request, min(max(time.Since(p.expecting)/10, quickestBeat), slowestBeat)
}

// heartbeats runs for the master's whole life, through the job's commit too.
func (p *pool) heartbeats() {
	for {
		request, rest := p.pulse.take()
		response, err := p.cluster.Allocate(p.ctx, request)
		if errors.Is(err, yarn.ErrAttemptOver) && !p.unregistering.Load() {
			p.abandon()
			return
		}
		// The next request must allow for these grants, so it waits for the loop.
		handled := make(chan struct{})
		p.post(func() {
			defer close(handled)
			if err != nil {
				p.fatal = fmt.Errorf("the ResourceManager did not take the master's request: %w", err)
			} else {
				p.onResponse(response)
			}
		})
		select {
		case <-handled:
		case <-p.stopped:
		}
		time.Sleep(quickestBeat)
		select {
		case <-p.pulse.wake:
		case <-time.After(rest - quickestBeat):
		case <-p.ctx.Done():
			return
		}
	}
}
