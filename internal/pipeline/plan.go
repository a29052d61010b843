package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format"
)

type step struct {
	conf.Step
	template *conf.Job // with stand-ins for its paths
	listing  hdfsio.Settings
	byKey    bool
	inputs   []string // Inputs, qualified
	output   string   // qualified; "" for intermediate data
	sources  []*step
	slot     slot
	needed   bool
	report   *StepReport

	old        tree   // the output as the run found it, if the step is needed
	emptyInput string // an input without files, its own or that of a step which feeds it
}

// result returns where the step's output is once it is finished.
func (s *step) result() string {
	if s.output != "" {
		return s.output
	}
	return s.slot.data()
}

// replaces reports whether an output that is there may go, whole or in part.
func (s *step) replaces() bool { return s.Exists != conf.ExistsFail && s.Exists != conf.ExistsSkip }

// prepare checks all that can be checked without looking at a file.
func (r *run) prepare(file *conf.JobFile) error {
	for i := range file.Steps {
		s := &step{Step: file.Steps[i], report: &r.report.Steps[i]}
		r.steps = append(r.steps, s)
		if err := r.prepareStep(s); err != nil {
			if _, located := errors.AsType[*conf.JobFileError](err); !located {
				err = s.Locate(err)
			}
			return err
		}
	}
	return nil
}

func (r *run) prepareStep(s *step) (err error) {
	if s.template, err = s.Job([]string{"input"}, "output"); err != nil {
		return err
	}
	read := s.template.Props.Read() // Check reports a bad value
	s.listing, s.byKey = hdfsio.ReadSettings(read), format.ByKey(read)
	s.listing.Partitions = !s.listing.IgnoreFolders // if they are not a table's, the job says so
	for _, name := range s.From {
		s.sources = append(s.sources, r.steps[slices.IndexFunc(r.steps, func(e *step) bool { return e.Name == name })])
	}
	for _, input := range s.Inputs {
		if qualified, err := r.FS.Qualify(input); err == nil { // any error comes again when it is listed
			s.inputs = append(s.inputs, qualified)
		}
	}
	return r.Cluster.Check(s.template)
}

// placeOutputs refuses outputs that would overwrite each other, or the data that a rerun starts from.
func (r *run) placeOutputs() (err error) {
	for i, s := range r.steps {
		if s.Output == "" {
			continue
		}
		if s.output, err = r.FS.Qualify(s.Output); err != nil {
			return err
		}
		s.report.Output = s.output
		if hdfsio.Base(s.output) == "" {
			return s.Locate(fmt.Errorf("the output cannot be the root folder %s", s.output))
		}
		for _, other := range r.steps[:i+1] {
			if other != s && other.output != "" && overlap(other.output, s.output) {
				return s.Locate(fmt.Errorf("the output %s overlaps that of the step %q; give each a folder of its own", s.output, other.Name))
			}
			for _, input := range other.inputs {
				if within(input, s.output) || within(input, conf.QuoteGlob(s.output)) ||
					s.replaces() && hdfsio.WouldRead(other.listing, input, hdfsio.Join(s.output, "part-00000")) {
					return s.holdsInput(other, input)
				}
			}
		}
	}
	return nil
}

func within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

func overlap(a, b string) bool { return within(a, b) || within(b, a) }

// plan decides which steps are needed, and finds what would stop one before any has run.
func (r *run) plan() error {
	for _, s := range slices.Backward(r.steps) {
		if s.output != "" {
			if err := r.planOutput(s); err != nil {
				return fmt.Errorf("step %s: %w", s.Name, err)
			}
		}
		for _, source := range s.sources {
			source.needed = source.needed || s.needed
		}
	}
	for i, s := range r.steps {
		if !s.needed {
			continue
		}
		if err := r.checkInputs(s, r.steps[:i]); err != nil {
			return fmt.Errorf("step %s: %w", s.Name, err)
		}
	}
	return nil
}

func (r *run) planOutput(s *step) (err error) {
	if s.needed, err = r.outputIsDue(s); !s.needed || err != nil {
		return err
	}
	if err := r.inspectOutput(s); err != nil {
		return err
	}
	return r.shield(s)
}

func (r *run) outputIsDue(s *step) (bool, error) {
	info, err := r.FS.Stat(s.output)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if !info.Dir {
		return false, &ExistsError{s.output, " and is a file; remove it or name another output"}
	}
	complete, err := hdfsio.Exists(r.FS, hdfsio.Join(s.output, successMarker))
	if err != nil || complete && s.Exists == conf.ExistsSkip {
		return false, err
	}
	earlier, err := s.slot.load()
	if err != nil {
		return false, err
	}
	if ours, err := s.slot.holds(earlier, s.output); ours || err != nil {
		return true, err
	}
	switch s.Exists {
	case conf.ExistsSkip:
		return false, &ExistsError{s.output, " but is not complete, since it has no _SUCCESS; remove it, or set \"exists: replace\""}
	case conf.ExistsFail:
		return false, &ExistsError{s.output, "; remove it, or set \"exists: skip\" or \"exists: replace\""}
	}
	return true, nil
}
