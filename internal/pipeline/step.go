package pipeline

import (
	"context"
	"fmt"
	"slices"

	"bobbin/conf"
)

func (r *run) runStep(ctx context.Context, s *step) (Outcome, error) {
	say := func(what string) {
		r.Info(fmt.Sprintf("Step %d of %d, %s: %s", slices.Index(r.steps, s)+1, len(r.steps), s.Name, what))
	}
	switch {
	case !s.needed && s.output != "":
		say("skipped, because " + s.output + " is complete")
		return Skipped, nil
	case !s.needed:
		say("skipped, because no step that runs reads it")
		return Skipped, nil
	case ctx.Err() != nil:
		return NotRun, ctx.Err()
	}
	recipe, err := r.recipe(s)
	if err != nil {
		return Failed, err
	}
	earlier, err := s.slot.load()
	if err != nil {
		return Failed, err
	}
	found, err := s.find(earlier, recipe)
	if err != nil {
		return Failed, err
	}

	outcome := Resumed
	if found != "" {
		say("finished by an earlier run, as " + earlier.Job)
		s.report.Job = earlier.Job
	} else {
		if earlier.Result != "" {
			say("running again, because its settings, files, input or output have changed since " + earlier.Job)
		} else {
			say("running")
		}
		if err := r.runJob(ctx, s, recipe); err != nil {
			return Failed, err
		}
		outcome, found = Succeeded, s.slot.data()
	}
	if found == s.result() {
		return outcome, nil
	}
	if err := s.slot.publish(s.Exists == conf.ExistsReplace); err != nil {
		return Failed, err
	}
	if outcome == Succeeded {
		say("its output is in " + s.output)
	}
	return outcome, nil
}

// find returns the folder in which an earlier run's result for this recipe lies unchanged, or "".
func (s *step) find(earlier receipt, recipe string) (string, error) {
	if earlier.Recipe != recipe {
		return "", nil
	}
	for _, dir := range slices.Compact([]string{s.slot.data(), s.result()}) {
		if holds, err := s.slot.holds(earlier, dir); holds || err != nil {
			return dir, err
		}
	}
	return "", nil
}

func (r *run) runJob(ctx context.Context, s *step, recipe string) error {
	if s.output != "" && s.Exists != conf.ExistsReplace {
		if taken, err := exists(r.FS, s.output); err != nil {
			return err
		} else if taken {
			return &ExistsError{s.output, ", but was not made from the present settings, files and input; remove it, or set \"exists: replace\""}
		}
	}
	if err := s.slot.clear(); err != nil {
		return err
	}
	inputs := slices.Clone(s.Inputs)
	for _, source := range s.sources {
		inputs = append(inputs, conf.QuoteGlob(source.result()))
	}
	job, err := s.Job(inputs, s.slot.data())
	if err != nil {
		return err
	}
	own := receipt{Recipe: recipe, OnYARN: job.OnYARN}
	result, err := r.Cluster.Run(ctx, job, func(jobID string) error {
		own.Job, s.report.Job = jobID, jobID
		return s.slot.save(own)
	})
	s.report.Counters, s.report.Warnings, s.report.Failure = result.Counters, result.Warnings, result.Failure
	if err != nil {
		return err
	}
	return s.slot.finish(own)
}
