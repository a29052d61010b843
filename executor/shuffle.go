package executor

import (
	"context"
	"fmt"
	"sync/atomic"

	"bobbin/internal/task/shuffle"
	"bobbin/internal/task/sorter"
	"bobbin/job/ids"
)

// MapOutput says where one map's output is.
type MapOutput struct {
	Attempt ids.Attempt
	Address string // host:port of the shuffle service
	Dir     string // the MapOutputDir of the map's Result, set instead of Address when that can be read directly

	Lost      bool // withdraws the map's output until another comes
	Abandoned bool // the map failed and the job goes on without it
}

// MapOutputs tells one reduce attempt about map output.
type MapOutputs interface {
	// Next blocks until there are outputs that it has not returned yet, or ctx
	// ends. A later one replaces an earlier one of the same map.
	Next(ctx context.Context) ([]MapOutput, error)
	// Failed reports output that could not be fetched. It is tried again, and
	// reported again, until it is replaced. Calls do not overlap.
	Failed(MapOutput, error)
}

// Finished returns the MapOutputs of maps that have all ended. A reduce fails if it cannot read one.
func Finished(outputs ...MapOutput) MapOutputs { return &finished{outputs, make(chan error, 1)} }

type finished struct {
	untold  []MapOutput
	failure chan error
}

func (f *finished) Next(ctx context.Context) (outputs []MapOutput, _ error) {
	if outputs, f.untold = f.untold, nil; outputs != nil {
		return outputs, nil
	}
	select {
	case err := <-f.failure:
		return nil, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (f *finished) Failed(_ MapOutput, err error) {
	select {
	case f.failure <- err:
	default:
	}
}

// Shuffle carries one job's map output to the reduces in this process, which share its connections.
type Shuffle struct {
	fetcher *shuffle.Fetcher
	key     sorter.Key
	only    *int
}

// ShuffleOptions say how map output is reached.
type ShuffleOptions struct {
	App      ids.App // under which NodeManagers serve it
	Secret   []byte  // which they have been told for that
	TrustPEM []byte  // the authorities of their certificates, if not the system's
	// InMemory keeps small outputs off the disk. Only this process can then read them.
	InMemory bool
	// Key is for a job that encrypts its intermediate data: 32 random bytes, the same in all of its
	// processes. Without one, only attempts of the same Plan can read each other's output.
	Key []byte
	// Only, if set, is the one reducer that will run. Maps leave nothing for the others.
	Only *int
}

// NewShuffle returns a Shuffle. Close follows.
func (p *Plan) NewShuffle(options ShuffleOptions) (*Shuffle, error) {
	key := p.key
	if key != nil && options.Key != nil {
		if key = options.Key; len(key) != sorter.KeyBits/8 {
			return nil, fmt.Errorf("the key of the job's intermediate data has %d bytes, and must have %d", len(key), sorter.KeyBits/8)
		}
	}
	fetcher, err := shuffle.NewFetcher(p.fetching, options.App, options.Secret, options.TrustPEM)
	if err != nil {
		return nil, err
	}
	if options.InMemory {
		fetcher.Shelf = new(shuffle.Shelf)
	}
	return &Shuffle{fetcher, key, options.Only}, nil
}

// Close drops idle connections.
func (s *Shuffle) Close() { s.fetcher.Close() }

// NeedsTrust reports whether the shuffle uses TLS, and so a TrustPEM. The error is a *conf.NeedsJavaError.
func (p *Plan) NeedsTrust() (bool, error) { return p.fetching.NeedsTrust() }

// watchedSource follows a fetch by the outputs that it learns and gives up.
type watchedSource struct {
	run      *run
	known    map[int]bool
	failures atomic.Int64
}

func (s *watchedSource) Next(ctx context.Context) ([]shuffle.Location, error) {
	outputs, err := s.run.MapOutputs.Next(ctx)
	locations := make([]shuffle.Location, len(outputs))
	for i, output := range outputs {
		locations[i], s.known[output.Attempt.Task.Index] = shuffle.Location(output), true
	}
	if ctx.Err() == nil {
		s.run.Progress.setFraction(shuffleShare * float64(len(s.known)) / float64(s.run.Maps))
	}
	return locations, err
}

func (s *watchedSource) Failed(l shuffle.Location, err error) {
	s.failures.Add(1)
	s.run.MapOutputs.Failed(MapOutput(l), err)
}
