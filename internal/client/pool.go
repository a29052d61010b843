package client

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

// An application takes jobs only while it is young. So each gets nearly the whole life of its tokens, and
// whatever grows with the number of jobs is bounded: the inbox that a later master walks, and the nodes' logs.
const (
	mostJobs = 500
	openFor  = time.Hour
	// tokenShare is how much of their life, as a divisor, tokens may have spent when a job joins.
	tokenShare = 10
)

// closePatience keeps a cluster that is down from holding up the end of a program. The master gives up by itself.
const closePatience = 10 * time.Second

// Pool is the shared applications of one submitter. A job joins one that meets its terms, and otherwise
// starts another. The zero Pool is ready, and it is safe for concurrent use.
type Pool struct {
	mu   sync.Mutex // never held over a call
	apps []*sharedApp
}

type sharedApp struct {
	terms      terms
	unfinished atomic.Int32  // its jobs
	submitted  chan struct{} // closed once its first job has been, or has failed to be

	mu     sync.Mutex    // orders the posts
	first  *staging.Spec // nil until it has been submitted
	until  time.Time
	slot   int // the first that may be empty
	closed bool
}

// submit uploads the job's own files before it looks for an application, so that no job waits for another's.
func (p *Pool) submit(ctx context.Context, s *submitter) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	wanted, err := s.terms(ctx)
	for placed := false; !placed && err == nil; {
		app, isNew := p.choose(wanted)
		if placed = isNew; isNew {
			err = app.start(ctx, s)
		} else {
			placed, err = app.join(ctx, s)
		}
		leave := func() { app.unfinished.Add(-1) }
		switch {
		case placed && err == nil:
			s.client.atClose(leave) // each job has a Client of its own
		case !isNew && ctx.Err() != nil:
			leave()
		default:
			leave()
			p.close(func(other *sharedApp) bool { return other == app })
		}
	}
	return err
}

func (p *Pool) choose(wanted terms) (app *sharedApp, isNew bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.apps, func(app *sharedApp) bool { return app.terms.meet(wanted) })
	if isNew = at < 0; isNew {
		at, p.apps = len(p.apps), append(p.apps, &sharedApp{terms: wanted, submitted: make(chan struct{})})
	}
	p.apps[at].unfinished.Add(1)
	return p.apps[at], isNew
}

func (app *sharedApp) start(ctx context.Context, s *submitter) error {
	defer close(app.submitted)
	if err := s.launch(ctx); err != nil {
		return err
	}
	first := *s.spec
	first.Splits = nil
	app.mu.Lock()
	app.first, app.until = &first, time.Now().Add(timeOpen(s.tokens))
	closed := app.closed
	app.mu.Unlock()
	if closed { // meanwhile
		app.close()
	}
	return nil
}

func timeOpen(tokens []token.Token) time.Duration {
	open := openFor
	for _, t := range tokens {
		open = min(open, cmp.Or(t.Lifetime()/tokenShare, open))
	}
	return open
}

// join leaves no trace of a job that the application does not take.
func (app *sharedApp) join(ctx context.Context, s *submitter) (joined bool, _ error) {
	select {
	case <-app.submitted:
	case <-ctx.Done():
	}
	if ctx.Err() != nil || app.first == nil || time.Now().After(app.until) {
		return false, context.Cause(ctx)
	}
	// After the loss of a master, the job would have fewer to lose than it is due.
	report, err := s.client.YARN.Report(ctx, app.first.App())
	if err != nil || report.State.Ended() || report.Attempt > 1 {
		return false, context.Cause(ctx)
	}
	s.spec.Binaries, s.spec.Racks = app.first.Binaries, app.first.Racks
	tickets := make(chan history.Ticket)
	go func() { tickets <- history.Folder{FS: s.client.FS, Dir: app.first.Record}.Ticket(s.spec.JobID) }()
	err = s.record(ctx, app.first.App())
	ticket := <-tickets
	if err != nil {
		ticket.Discard()
		return false, err
	}
	switch joined, err = app.post(ticket); {
	case joined:
		s.announce(report.TrackingURL)
	case err == nil || errors.Is(err, fs.ErrNotExist): // someone has removed the inbox
		return false, s.client.FS.RemoveAll(s.spec.Record)
	default:
		s.forestall(ctx, err)
	}
	return joined, err
}

func (app *sharedApp) post(ticket history.Ticket) (taken bool, _ error) {
	app.mu.Lock()
	defer app.mu.Unlock()
	if app.closed || app.slot+1 >= mostJobs {
		ticket.Discard()
		return false, nil
	}
	at, slot, err := ticket.Post(app.slot)
	if taken = err == nil && !slot.Closed; taken {
		app.slot = at + 1
	}
	return taken, err
}

// close has connections of its own, since those of a job end with that.
func (app *sharedApp) close() {
	app.mu.Lock()
	first, slot := app.first, app.slot
	app.closed = true
	app.mu.Unlock()
	if first == nil {
		return
	}
	c := Open(first.Props)
	defer c.Close()
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	if _, _, err := (history.Folder{FS: c.FS.With(ctx), Dir: first.Record}).Post(slot, history.Slot{Closed: true}); err != nil {
		return
	}
	// As after a job that has one to itself, the application is to have left its queue when the next comes.
	for began := time.Now(); app.unfinished.Load() == 0 && time.Since(began) < unregisterGrace; time.Sleep(max(time.Since(began)/5, directPace.looks)) {
		report, err := c.YARN.Report(ctx, first.App())
		if err == nil && report.State == yarn.Accepted { // it would wait for a master that has nothing to do
			_ = c.YARN.Kill(ctx, first.App())
		}
		if err != nil || report.State != yarn.Running {
			return
		}
	}
}

func (p *Pool) close(chosen func(*sharedApp) bool) {
	var closing sync.WaitGroup
	defer closing.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.apps = slices.DeleteFunc(p.apps, func(app *sharedApp) bool {
		closes := chosen(app)
		if closes {
			closing.Go(app.close)
		}
		return closes
	})
}

// unfinished counts the jobs in the open applications. A nil Pool has none.
func (p *Pool) unfinished() (jobs int32) {
	if p == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, app := range p.apps {
		jobs += app.unfinished.Load()
	}
	return jobs
}

// makeRoom is for a job that waits, perhaps for the place in its queue that an idle master holds.
func (p *Pool) makeRoom() {
	p.close(func(app *sharedApp) bool { return app.unfinished.Load() == 0 })
}

// Close lets each application end with its last job, instead of waiting for another. Jobs that run go on,
// and a later one starts a new application.
func (p *Pool) Close() {
	p.close(func(*sharedApp) bool { return true })
}
