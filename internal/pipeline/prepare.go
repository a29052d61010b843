package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format"
)

// prepare checks all that can be checked without looking at a file, and finds how the run's steps need each other.
func (r *run) prepare() error {
	for i, s := range r.steps {
		if err := r.prepareStep(s, r.steps[:i]); err != nil {
			if _, located := errors.AsType[*conf.JobFileError](err); !located {
				err = s.Locate(err)
			}
			return err
		}
	}
	if err := cmp.Or(r.placeOutputs(), r.checkBucketSettings(r.file.Site)); err != nil {
		return err
	}
	for i, s := range r.steps {
		r.linkToEarlier(s, r.steps[:i])
	}
	return nil
}

func (r *run) prepareStep(s *step, earlier []*step) error {
	if err := s.loadTemplate(); err != nil {
		return err
	}
	s.secrets = s.template.Props.Secrets()
	read := s.template.Props.Read() // Check reports a bad value
	s.listing, s.byKey = hdfsio.ReadSettings(read), format.ByKey(read)
	s.listing.Partitions = !s.listing.IgnoreFolders // if they are not a table's, the job says so
	named := func(names []string) (steps []*step) {
		for _, name := range names {
			steps = append(steps, earlier[slices.IndexFunc(earlier, func(e *step) bool { return e.Name == name })])
		}
		return steps
	}
	s.sources, s.after = named(s.From), named(s.After)
	s.inputs, s.shipped = r.qualified(s.Inputs), r.qualified(shippedPaths(s.template))
	if s.forced = r.Force && r.asksFor(s); s.forced && s.Exists == conf.ExistsSkip {
		s.Exists = conf.ExistsReplace
	}
	return r.Cluster.Check(s.template)
}

// qualified leaves out a bad path, whose error comes again when it is used.
func (r *run) qualified(paths []string) (all []string) {
	for _, path := range paths {
		if path, err := r.FS.Qualify(path); err == nil {
			all = append(all, path)
		}
	}
	return all
}

// names reports whether a step was asked for by its name.
func (b *batch) names(s *step) bool {
	return slices.ContainsFunc(b.Steps, func(name string) bool { return strings.EqualFold(name, s.Name) })
}

func (b *batch) asksFor(s *step) bool { return len(b.Steps) == 0 || b.names(s) }

func (s *step) loadTemplate() (err error) {
	if s.template == nil {
		s.template, err = s.Job([]string{"input"}, "output")
	}
	return err
}

func (r *run) loadTemplates() error {
	for _, s := range r.steps {
		if err := s.loadTemplate(); err != nil {
			return err
		}
	}
	return nil
}

// forgetTemplates spares a long backfill a copy of the site's properties for each step, and its listings.
func (r *run) forgetTemplates() {
	for _, s := range r.steps {
		s.template, s.old, s.made = nil, nil, makings{}
	}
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
		s.report.Output = s.secrets.Mask(s.output)
		if hdfsio.Base(s.output) == "" {
			return s.Locate(fmt.Errorf("the output cannot be the root folder %s", s.output))
		}
		for _, other := range r.steps[:i+1] {
			if other != s && other.output != "" && overlap(other.output, s.output) {
				return s.overlaps(other)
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

func (s *step) overlaps(other *step) error {
	return s.Locate(fmt.Errorf("the output %s overlaps that of the %s; give each a folder of its own", s.report.Output, other.seenFrom(s.run)))
}

func within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

func overlap(a, b string) bool { return within(a, b) || within(b, a) }
