package worker

import (
	"context"
	"slices"
	"sync"

	"bobbin/executor"
	"bobbin/internal/app/control"
)

// mapOutputs is all that the master has said about a job's map output. It is kept from one reduce attempt
// to the next, so the master says it once to each worker.
type mapOutputs struct {
	mu    sync.Mutex
	log   []executor.MapOutput
	grown chan struct{}
}

func newMapOutputs() *mapOutputs { return &mapOutputs{grown: make(chan struct{})} }

func (m *mapOutputs) add(locations []executor.MapOutput) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.log = append(m.log, locations...)
	close(m.grown)
	m.grown = make(chan struct{})
}

func (m *mapOutputs) since(n int) ([]executor.MapOutput, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log[n:], m.grown
}

// source is what one reduce attempt knows of that.
type source struct {
	*attempt
	job  *Job
	seen int
}

func (s *source) Next(ctx context.Context) ([]executor.MapOutput, error) {
	for {
		fresh, grown := s.outputs.since(s.seen)
		if len(fresh) > 0 {
			s.seen += len(fresh)
			return s.preferDisk(fresh), nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (s *source) Failed(location executor.MapOutput, err error) {
	s.master.Send(control.Report{FetchFailed: &control.FetchFailed{Reduce: s.Attempt, Map: location.Attempt, Cause: err.Error()}})
}

func (s *source) preferDisk(outputs []executor.MapOutput) []executor.MapOutput {
	if !s.ReadsOwnOutput {
		return outputs
	}
	outputs = slices.Clone(outputs)
	for i, output := range outputs {
		if dir, ours := s.job.made.Load(output.Attempt); ours {
			outputs[i].Address, outputs[i].Dir = "", dir.(string)
		}
	}
	return outputs
}
