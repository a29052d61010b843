package pipeline

import (
	"context"
	"fmt"
	"slices"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// Carrier is for outputs on this machine that a cluster's nodes cannot see.
type Carrier interface {
	// Beside returns a name on the cluster that stands for such an output, the same for each run, or ""
	// if the job can reach the output itself.
	Beside(ctx context.Context, job *conf.Job, output string) (string, error)
	// Fetch makes dir of the output of a job that has succeeded. It reports false if there is none to be had.
	Fetch(ctx context.Context, jobID, dir string) (bool, error)
}

// intermediateWorkspace is the last output's, unless the data would then be fetched only to be uploaded again.
func (r *run) intermediateWorkspace(carrier Carrier, find func(output string) (*workspace, error)) (*workspace, error) {
	at := slices.IndexFunc(r.steps, func(s *step) bool { return s.output == "" && s.template.OnYARN })
	if at < 0 || carrier == nil || !hdfsio.IsLocal(r.home.output) {
		return r.home.slot.workspace, nil
	}
	name, err := carrier.Beside(r.ctx, r.steps[at].template, r.home.output)
	if name == "" || err != nil {
		return r.home.slot.workspace, err
	}
	return find(name)
}

// awaitsFetch marks the receipt of a job that has succeeded, if the cluster may still hold its output.
func (s slot) awaitsFetch(r receipt) (bool, error) {
	if !r.OnYARN || !hdfsio.IsLocal(s.root) {
		return false, nil
	}
	r.Unfetched = true
	return true, s.save(r)
}

// fetchEarlier brings in what an earlier run's job has left on the cluster, and returns its receipt.
func (r *run) fetchEarlier(ctx context.Context, s *step, earlier receipt) (receipt, error) {
	fetched, err := r.Carrier.Fetch(ctx, earlier.Job, s.slot.data())
	if err != nil {
		return earlier, rerunFetches(err)
	} else if !fetched {
		return earlier, nil
	}
	if err := s.slot.finish(earlier); err != nil {
		return earlier, err
	}
	return s.slot.load()
}

func rerunFetches(err error) error {
	return fmt.Errorf("%w. Running the job file again fetches it too, and goes on from there", err)
}
