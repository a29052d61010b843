package pipeline

import (
	"errors"
	"io/fs"
	"slices"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// plan decides which steps are needed, and finds what would stop one before any has run. It changes nothing.
// A missing input is only its own step's failure, unless the steps go in order.
func (r *run) plan() error {
	for _, s := range r.steps {
		s.judged, s.needed, s.why, s.err, s.emptyInput = false, false, "", nil, ""
	}
	for _, s := range slices.Backward(r.steps) {
		s.judge()
		if s.output != "" && s.needed && s.err == nil {
			s.err = r.inspectOutput(s)
		}
	}
	stopper := r.stopper()
	for _, s := range r.steps {
		if stopper == nil && s.needed && s.err == nil {
			s.err = r.checkInputs(s, true)
			stopper = r.stopper()
		}
	}
	for _, s := range r.steps {
		if s.explain(s.why); stopper != nil && s.needed && s != stopper {
			s.explain("the " + stopper.seenFrom(r) + " stops the run")
		}
	}
	if stopper == nil {
		return nil
	}
	stopper.explain(stopper.err.Error())
	return stopper.blame(stopper.err)
}

// stopper returns the first step with a fault that ends the whole run.
func (r *run) stopper() *step {
	for _, s := range r.steps {
		if s.err != nil && (r.file.InOrder || !errors.As(s.err, new(*hdfsio.MissingInputError))) {
			return s
		}
	}
	return nil
}

// judge decides whether a step is needed, and says why or why not. One that cannot be judged is needed.
func (s *step) judge() {
	if s.judged {
		return
	}
	r := s.run
	switch s.judged = true; {
	case !s.chosen:
		s.why = "it was not asked for, and nothing that was needs it"
	case s.standIn != nil:
		s.why = "the run for " + s.maker().run.label() + " writes " + s.output
	case s.output != "":
		if s.slot.workspace == nil { // of a run that is yet to be opened
			_, s.err = r.peek()
		}
		if s.needed = true; s.err == nil {
			s.needed, s.why, s.err = r.judgeOutput(s)
		}
	case r.names(s):
		s.needed, s.why = true, "it was asked for"
	default:
		s.why = "no step that runs reads it"
		for _, reader := range r.steps {
			if slices.Contains(reader.sources, s) && !s.needed {
				if reader.judge(); reader.needed {
					s.needed, s.why, s.cause = true, "the "+reader.seenFrom(r)+" needs it: "+reader.cause, reader.cause
				}
			}
		}
		return
	}
	s.cause = s.secrets.Mask(s.why) // the step that repeats it has other secrets
}

func (r *run) judgeOutput(s *step) (due bool, why string, err error) {
	info, err := r.FS.Stat(s.output)
	if errors.Is(err, fs.ErrNotExist) {
		return true, s.output + " does not exist", nil
	} else if err != nil {
		return true, "", err
	}
	if !info.Dir {
		return true, "", &ExistsError{s.output, " and is a file; remove it or name another output"}
	}
	complete, err := hdfsio.Exists(r.FS, hdfsio.Join(s.output, successMarker))
	// A step that is only needed by one that was asked for may well have run before.
	if err != nil || complete && (s.Exists == conf.ExistsSkip || s.Exists == conf.ExistsFail && !r.asksFor(s)) {
		return err != nil, s.output + " is complete", err
	}
	why, changed := "\"exists\" is "+string(s.Exists), ""
	if s.forced {
		why = "it is forced"
	} else if s.keepsOrigin() {
		if why, err = r.whatChanged(s); why == "" || err != nil {
			return err != nil, s.output + upToDate, err
		}
		changed = ", and " + why
	}
	earlier, err := s.slot.load()
	if err != nil {
		return true, "", err
	}
	if ours, err := s.slot.holds(earlier, s.output); ours || err != nil {
		return true, why, err
	}
	switch s.Exists {
	case conf.ExistsSkip:
		return true, "", &ExistsError{s.output, " but is not complete, since it has no _SUCCESS; remove it, or set \"exists: replace\""}
	case conf.ExistsFail:
		return true, "", &ExistsError{s.output, changed + "; remove it, or set \"exists: skip\", \"exists: refresh\" or \"exists: replace\""}
	}
	return true, why, nil
}

const upToDate = " is up to date"

// whatChanged returns "" if a step's output is made from what the step would read now, and stays so.
func (r *run) whatChanged(s *step) (string, error) {
	var now []makings
	for _, part := range s.lineage() {
		for _, source := range part.reads {
			if source.output != "" && source.isToChange() {
				return "it reads the " + source.seenFrom(r) + ", which is due", nil
			}
		}
		if missing, _ := r.missingInputs(part); missing != nil {
			return "its input is not ready", nil
		}
		made, err := r.makingsOf(part, findNamed(part.template))
		if err != nil { // which comes again, for the step that it belongs to
			return "what it reads cannot be compared: " + err.Error(), nil //nolint:nilerr
		}
		now = append(now, made)
	}
	return r.compareWithOrigin(s, now)
}

// isToChange reports whether the output of a step is not yet what this batch is to make of it.
func (s *step) isToChange() bool {
	if s.phase != ended {
		s.judge()
	}
	own := s.needed && (s.phase != ended || s.run.DryRun) || s.phase == ended && !s.report.Outcome.isGood()
	return own || len(s.turn) > 0 && s.turn[0].isToChange()
}

// foresee is a dry run's stand-in for the work of a step that is needed.
func (r *run) foresee(s *step) Outcome {
	if slices.ContainsFunc(s.reads, func(source *step) bool { return source.report.Outcome == WouldRun }) {
		return WouldRun
	}
	if missing, _ := r.missingInputs(s); missing != nil {
		s.explain(s.why + "; it would wait up to " + s.patience() + " for " + summary(missing))
		return WouldRun
	}
	// The run itself would report what goes wrong here.
	earlier, _ := s.slot.load()
	if earlier.Result == "" {
		return WouldRun
	}
	recipe, _ := r.recipe(s)
	if found, _ := s.find(earlier, recipe, findNamed(s.template)); found == "" {
		return WouldRun
	}
	s.explain("an earlier run has finished it, as " + earlier.Job)
	return Resumed
}
