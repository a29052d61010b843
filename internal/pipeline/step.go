package pipeline

import (
	"context"
	"fmt"
	"slices"

	"bobbin/conf"
	"bobbin/hdfsio"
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
	if s != r.steps[0] { // the steps before it may have taken hours, and have written its input
		if err := r.checkInputs(s, nil); err != nil {
			return Failed, err
		}
	}
	named := findNamed(s.template)
	recipe, err := r.recipe(s)
	if err != nil {
		return Failed, err
	}
	earlier, err := s.slot.load()
	if err == nil && earlier.Unfetched && earlier.Recipe == recipe && r.Carrier != nil {
		earlier, err = r.fetchEarlier(ctx, s, earlier)
	}
	if err != nil {
		return Failed, err
	}
	found, err := s.find(earlier, recipe, named)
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
		if found, err = r.runJob(ctx, s, receipt{Recipe: recipe, Named: named}); err != nil {
			return Failed, err
		}
		outcome = Succeeded
	}
	if found == s.result() {
		return outcome, nil
	}
	if err := r.publish(s); err != nil {
		return Failed, err
	}
	if outcome == Succeeded {
		say("its output is in " + s.output)
	}
	return outcome, nil
}

// find returns the folder in which an earlier run's result for this recipe lies unchanged, or "".
func (s *step) find(earlier receipt, recipe string, named namedFiles) (string, error) {
	if earlier.Recipe != recipe {
		return "", nil
	}
	for _, dir := range slices.Compact([]string{s.slot.data(), s.result()}) {
		if holds, err := s.slot.holds(earlier, dir); err != nil {
			return "", err
		} else if !holds {
			continue
		}
		if result, err := s.slot.fs.Stat(dir); err != nil || earlier.Named.same(named, result.ModTime) {
			return dir, err
		}
	}
	return "", nil
}

// runJob returns the folder that has the job's result.
func (r *run) runJob(ctx context.Context, s *step, own receipt) (string, error) {
	if s.output != "" {
		taken, err := hdfsio.Exists(r.FS, s.output)
		if err != nil {
			return "", err
		} else if taken && !s.replaces() {
			return "", &ExistsError{s.output, ", but was not made from the present settings, files and input; remove it, or set \"exists: replace\""}
		}
		own.InPlace = !taken && s.slot.inBucket() && s.Exists != conf.ExistsReplacePartitions // its own commit is as good as a move there, and copies nothing
	}
	if err := s.slot.clear(); err != nil {
		return "", err
	}
	inputs := slices.Clone(s.Inputs)
	for _, source := range s.sources {
		inputs = append(inputs, conf.QuoteGlob(source.result()))
	}
	job, err := s.Job(inputs, s.slot.place(own))
	if err != nil {
		return "", err
	}
	_, secrets := job.Props.Withhold()
	own.OnYARN, own.Private = job.OnYARN, len(secrets) > 0
	result, err := r.Cluster.Run(ctx, "", job, func(jobID string) error {
		own.Job, s.report.Job = jobID, jobID
		return s.slot.save(own)
	})
	s.report.Take(result)
	if err != nil && !result.Unfetched {
		return "", err
	}
	if own.Named.dropLogs(); err != nil {
		_, _ = s.slot.awaitsFetch(own) // or else the cluster is asked about the job
		return "", rerunFetches(err)
	}
	return s.slot.place(own), s.slot.finish(own)
}
