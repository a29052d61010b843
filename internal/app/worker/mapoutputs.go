package worker

import (
	"context"
	"sync"

	"bobbin/internal/app/control"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
)

// mapOutputs is all that the master has said about map output. It is kept from one reduce attempt
// to the next, so the master says it once to each worker.
type mapOutputs struct {
	mu    sync.Mutex
	log   []shuffle.Location
	grown chan struct{}
}

func newMapOutputs() *mapOutputs { return &mapOutputs{grown: make(chan struct{})} }

func (m *mapOutputs) add(locations []shuffle.Location) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.log = append(m.log, locations...)
	close(m.grown)
	m.grown = make(chan struct{})
}

func (m *mapOutputs) since(n int) ([]shuffle.Location, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log[n:], m.grown
}

// source is one reduce attempt's shuffle.Source.
type source struct {
	outputs *mapOutputs
	seen    int
	reduce  history.AttemptID
	master  *control.Master
}

func (s *source) Next(ctx context.Context) ([]shuffle.Location, error) {
	for {
		fresh, grown := s.outputs.since(s.seen)
		if len(fresh) > 0 {
			s.seen += len(fresh)
			return fresh, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (s *source) Failed(location shuffle.Location, err error) {
	s.master.Send(control.Report{FetchFailed: &control.FetchFailed{Reduce: s.reduce, Map: location.Attempt, Cause: err.Error()}})
}
