package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"bobbin/conf"
	"bobbin/hdfsio"
)

type step struct {
	conf.Step
	run    *run
	report *StepReport

	// What the job file says of it.
	template        *conf.Job // with stand-ins for its paths
	secrets         *conf.Secrets
	listing         hdfsio.Settings
	byKey, forced   bool
	inputs, shipped []string // qualified
	output          string   // qualified; "" for intermediate data
	mentioned       []string // earlier outputs that its commands or settings name
	likeness        string   // the same in runs whose variables make no difference to it

	// Its place in the graph.
	sources   []*step // From
	reads     []*step // all whose results it uses, in any run
	after     []*step // others that must succeed first
	turn      []*step // the output's writer in an earlier run, and its readers there, which end before this one publishes
	standIn   *step   // of another run, which writes the output instead
	contested bool    // other runs replace the output with results of their own
	chosen    bool

	// The plan.
	slot           slot
	judged, needed bool
	why, cause     string // for intermediate data, cause is its last reader's why
	old            tree   // the output as the run found it, if the step is needed
	emptyInput     string // an input without files, its own or that of a step which feeds it

	phase    phase
	turnCame bool
	made     makings
	found    string           // the folder that has its result
	ceded    map[string]*step // partitions that stay as these later steps have written them
	standing atomic.Int32     // see settleStanding
	// unrecorded is the receipt of intermediate data, which is finished while the next step starts. Until then _SUCCESS stands in.
	unrecorded *receipt
	outcome    Outcome
	err        error
}

// result returns where the step's output is once it is finished.
func (s *step) result() string {
	if s.output != "" {
		return s.output
	}
	return s.slot.data()
}

// replaces reports whether an output that is there may go, whole or in part.
func (s *step) replaces() bool { return s.replacesWhole() || s.Exists == conf.ExistsReplacePartitions }

func (s *step) replacesWhole() bool {
	return s.Exists == conf.ExistsReplace || s.Exists == conf.ExistsRefresh
}

func (s *step) seenFrom(r *run) string {
	if s.run != r {
		return fmt.Sprintf("step %q of %s", s.Name, s.run.label())
	}
	return fmt.Sprintf("step %q", s.Name)
}

func (s *step) blame(err error) error { return fmt.Errorf("step %s: %w", s.Name, err) }

func (s *step) explain(reason string) { s.report.Reason = s.secrets.Mask(reason) }

func (s *step) say(what string) {
	r, where := s.run, ""
	if r.isBackfill() {
		where = " for " + r.label()
	}
	if !r.DryRun {
		r.Info(s.secrets.Mask(fmt.Sprintf("Step %d of %d%s, %s: %s", slices.Index(r.steps, s)+1, len(r.steps), where, s.Name, what)))
	}
}

// skip says nothing in a backfill, where most steps are skipped and a table follows.
func (s *step) skip(why string) {
	if s.explain(why); !s.run.isBackfill() {
		s.say("skipped, because " + why)
	}
}

func (s *step) end(outcome Outcome, err error) {
	s.phase, s.report.Outcome, s.err = ended, outcome, err
	if outcome == Failed {
		s.explain(err.Error())
	}
}

// label is "" if no other job can run beside the step's.
func (s *step) label() string {
	steps, alone := s.run.steps, !s.run.isBackfill()
	for i, later := range steps[1:] {
		alone = alone && (slices.Contains(later.reads, steps[i]) || slices.Contains(later.after, steps[i]))
	}
	if alone {
		return ""
	}
	return strings.TrimSpace(s.run.label() + " " + s.Name)
}

// make finds a step's result, or has a job write it.
func (r *run) make(s *step) (err error) {
	if err := r.checkInputs(s, false); err != nil { // the steps before it may have taken hours, and have written its input
		return err
	}
	named := findNamed(s.template)
	// The makings come before the job, so a file that arrives meanwhile is new to the next run.
	if s.feedsOrigin() {
		if s.made, err = r.makingsOf(s, named); err != nil {
			return err
		}
	}
	if s.keepsOrigin() && !s.forced && s.old != nil {
		if change, err := r.compareWithOrigin(s, s.madeFrom()); err != nil {
			return err
		} else if change == "" {
			s.outcome = Skipped
			s.skip(s.output + upToDate)
			return nil
		}
	}
	if err := r.resumeOrRun(s, named); err != nil || !s.keepsOrigin() || s.Exists == conf.ExistsReplacePartitions {
		return err
	}
	return r.writeOrigin(s, s.found)
}

func (r *run) resumeOrRun(s *step, named namedFiles) error {
	recipe, err := r.recipe(s)
	if err != nil {
		return err
	}
	earlier, err := s.slot.load()
	if err == nil && earlier.Unfetched && earlier.Recipe == recipe && r.Carrier != nil {
		earlier, err = r.fetchEarlier(r.ctx, s, earlier)
	}
	if err == nil {
		s.found, err = s.find(earlier, recipe, named)
	}
	switch {
	case err != nil:
		return err
	case s.found != "":
		s.say("finished by an earlier run, as " + earlier.Job)
		s.outcome, s.report.Job = Resumed, earlier.Job
		if earlier.Named != nil {
			s.made.Scripts = s.scripts(earlier.Named)
		}
		return nil
	case earlier.Result != "" && !s.forced:
		s.say("running again, because its settings, files, input or output have changed since " + earlier.Job)
	case s.old != nil && s.keepsOrigin():
		s.say("running, because " + s.why)
	case s.label() == "": // otherwise each of its job's lines names it
		s.say("running")
	}
	s.found, err = r.runJob(s, receipt{Recipe: recipe, Named: named})
	s.outcome, s.made.Scripts = Succeeded, s.scripts(named) // which has lost the job's own logs
	return err
}

// deliver gives a step's result the output's name.
func (r *run) deliver(s *step) error {
	if s.outcome == Skipped {
		return nil
	}
	if s.unrecorded != nil {
		if err := s.slot.finish(*s.unrecorded); err != nil {
			return err
		}
	}
	if s.found != s.result() {
		if err := r.publish(s); err != nil {
			return err
		}
		for i, warning := range s.report.Warnings { // such as where its bad records are
			if moved := strings.ReplaceAll(warning, s.found, s.report.Output); moved != warning {
				s.report.Warnings[i] = moved
				s.say("published, so " + moved)
			}
		}
	}
	if s.outcome == Succeeded && (s.output != "" && !r.isBackfill() || r.names(s)) {
		s.say("its output is in " + s.result())
	}
	if s.keepsOrigin() && s.Exists == conf.ExistsReplacePartitions {
		return r.writeOrigin(s, s.output)
	}
	return nil
}

// find returns the folder in which an earlier run's result for this recipe lies unchanged, or "".
func (s *step) find(earlier receipt, recipe string, named namedFiles) (string, error) {
	if earlier.Recipe != recipe || s.forced && (s.replaces() || s.output == "") {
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
func (r *run) runJob(s *step, own receipt) (string, error) {
	if s.output != "" {
		taken, err := hdfsio.Exists(r.FS, s.output)
		if err != nil {
			return "", err
		} else if taken && !s.replaces() {
			return "", &ExistsError{s.output, ", but was not made from the present settings, files and input; remove it, or set \"exists: replace\""}
		}
		// Its own commit is as good as a move there, and copies nothing.
		own.InPlace = !taken && s.slot.inBucket() && s.Exists != conf.ExistsReplacePartitions && !s.contested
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
	result, err := r.Cluster.Run(r.ctx, s.label(), job, func(jobID string) error {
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
	if s.output == "" {
		s.unrecorded = &own
		return s.slot.data(), nil
	}
	return s.slot.place(own), s.slot.finish(own)
}
