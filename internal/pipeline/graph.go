package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
)

// linkToEarlier finds the steps of its own run that a step needs.
func (r *run) linkToEarlier(s *step, earlier []*step) {
	settings := s.settings()
	text := strings.Join(slices.Sorted(maps.Values(settings)), "\n")
	for _, other := range earlier {
		switch {
		case slices.Contains(s.sources, other), other.output != "" && s.uses(other.output):
		case other.output != "" && mentions(text, strings.TrimPrefix(s.portable(fspath.Parse(other.output).Name), "./")):
			s.mentioned = append(s.mentioned, other.output)
		case s.output != "" && other.uses(s.output): // which would see this output or not, by chance
			s.after = append(s.after, other)
			continue
		default:
			continue
		}
		s.reads = append(s.reads, other)
	}
	if r.file.InOrder && len(earlier) > 0 {
		s.after = append(s.after, earlier[len(earlier)-1])
	}
	likeness := fmt.Sprintf("%q %q %q %q", settings, s.inputs, s.shipped, s.output)
	for _, source := range s.reads {
		likeness += source.likeness
	}
	s.likeness = shortDigest(likeness)
}

// uses reports whether a step reads or ships what an output may come to hold.
func (s *step) uses(output string) bool {
	return slices.ContainsFunc(s.inputs, func(input string) bool { return s.inputReaches(input, output) }) ||
		slices.ContainsFunc(s.shipped, func(path string) bool { return overlap(path, output) })
}

func (s *step) inputReaches(input, output string) bool {
	return overlap(strings.TrimSuffix(hdfsio.Stem(input), "/"), output) && hdfsio.Reaches(s.listing, input, output)
}

// mentions reports whether a path stands in a text, and not as part of another name.
func mentions(text, path string) bool {
	const partings = " \t\n\"'=,:;#/()<>|&"
	for rest, at := text, 0; ; rest = rest[at+1:] {
		if at = strings.Index(rest, path); at < 0 {
			return false
		}
		start := len(text) - len(rest) + at
		end := start + len(path)
		if (start == 0 || path[0] == '/' || strings.Contains(partings, text[start-1:start])) && (end == len(text) || strings.Contains(partings, text[end:end+1])) {
			return true
		}
	}
}

// link makes one graph of the steps of all runs, and says which of them take part.
func (b *batch) link() error {
	writers := map[string][]*step{} // by output, in the order of the runs
	var all []*step
	for _, r := range b.runs {
		all = append(all, r.steps...)
	}
	for _, s := range all {
		if s.output != "" {
			writers[s.output] = append(writers[s.output], s)
		}
	}
	for _, r := range slices.Backward(b.runs) {
		r.leaveToLaterRuns(writers)
	}
	outputs := slices.Sorted(maps.Keys(writers))
	for _, output := range outputs {
		if inside := outputsIn(outputs, output); len(inside) > 0 {
			return writers[inside[0]][0].overlaps(writers[output][0])
		}
		if err := share(writers[output]); err != nil {
			return err
		}
	}
	for _, s := range all {
		s.linkToOtherRuns(writers, outputs)
	}
	if err := b.choose(all); err != nil {
		return err
	}
	for _, r := range b.runs {
		r.findHome()
	}
	return checkNoCircle(all)
}

// outputsIn returns those of the sorted outputs that lie below a folder.
func outputsIn(outputs []string, dir string) []string {
	dir = strings.TrimSuffix(dir, "/")
	from, _ := slices.BinarySearch(outputs, dir+"/")
	to, _ := slices.BinarySearch(outputs, dir+string('/'+1))
	return outputs[from:to]
}

// leaveToLaterRuns spares the steps whose output a later run would replace before anything in this one had read it.
func (r *run) leaveToLaterRuns(writers map[string][]*step) {
	wanted := map[*step]bool{}
	for _, s := range slices.Backward(r.steps) {
		if rivals := writers[s.output]; s.replacesWhole() && !wanted[s] && len(rivals) > 0 && rivals[len(rivals)-1] != s {
			s.standIn = rivals[len(rivals)-1]
		} else if s.output != "" || wanted[s] {
			for _, need := range slices.Concat(s.reads, s.after) {
				wanted[need] = true
			}
		}
	}
}

// share settles what becomes of the steps that write one output in several runs. As far as anyone can
// see, it is what would happen if those ran one after the other.
func share(rivals []*step) error {
	var last *step
	for _, s := range rivals {
		switch {
		case s.standIn != nil:
			continue
		case last == nil:
		case s.Exists != last.Exists || s.Name != last.Name || s.Exists == conf.ExistsFail && s.likeness != last.likeness:
			return s.Locate(fmt.Errorf("the runs for %s and %s would both write %s; put the variable in the output's name", last.run.label(), s.run.label(), s.report.Output))
		case s.likeness == last.likeness || s.Exists == conf.ExistsSkip:
			s.standIn = last
			continue
		default:
			s.turn = []*step{last}
			for _, reader := range last.run.steps {
				if slices.Contains(reader.reads, last) {
					s.turn = append(s.turn, reader)
				}
			}
			s.contested, last.contested = s.replacesWhole(), s.replacesWhole()
		}
		last = s
	}
	return nil
}

// maker returns the step that writes this one's output in its place, or else itself.
func (s *step) maker() *step {
	for s.standIn != nil {
		s = s.standIn
	}
	return s
}

func (s *step) linkToOtherRuns(writers map[string][]*step, outputs []string) {
	for _, needs := range [][]*step{s.reads, s.after} {
		for i, need := range needs {
			needs[i] = need.maker()
		}
	}
	if len(s.run.runs) == 1 || s.standIn != nil {
		return
	}
	var near []string
	for _, path := range slices.Concat(s.inputs, s.shipped) {
		stem := hdfsio.Stem(path)
		near = append(near, outputsIn(outputs, stem)...)
		for ; stem != hdfsio.Dir(stem); stem = hdfsio.Dir(stem) {
			near = append(near, stem)
		}
	}
	slices.Sort(near)
	for _, output := range slices.Compact(near) {
		if len(writers[output]) > 0 && !slices.ContainsFunc(s.run.steps, func(own *step) bool { return own.output == output }) && s.uses(output) {
			s.reads = append(s.reads, slices.DeleteFunc(slices.Clone(writers[output]), func(w *step) bool { return w.standIn != nil })...)
		}
	}
}

// choose marks the steps that were asked for, and what those need.
func (b *batch) choose(all []*step) error {
	var mark func(s *step)
	mark = func(s *step) {
		if s.chosen {
			return
		}
		s.chosen = true
		for _, need := range s.reads {
			mark(need)
		}
		for _, need := range s.after[:len(s.After)] { // the others only keep an order
			mark(need)
		}
	}
	var names []string
	for _, s := range b.runs[0].steps {
		names = append(names, s.Name)
	}
	for _, name := range b.Steps {
		if !slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }) {
			return fmt.Errorf("--step %s: %w; the steps are %s", name, ErrNoSuchStep, strings.Join(names, ", "))
		}
	}
	for _, s := range all {
		if b.asksFor(s) {
			mark(s)
		}
	}
	return nil
}

func (s *step) takesPart() bool { return s.chosen && s.standIn == nil }

// keepsIntermediate reports whether a step without an output was asked for, and would otherwise run for nothing.
func (r *run) keepsIntermediate() bool {
	return slices.ContainsFunc(r.steps, func(s *step) bool { return s.output == "" && r.names(s) })
}

// findHome puts data that is to be kept where a run of all steps will look for it.
func (r *run) findHome() {
	keeps := r.keepsIntermediate()
	if keeps {
		r.home = r.steps[len(r.steps)-1]
	}
	for _, s := range r.steps {
		if s.output != "" && s.standIn == nil && (s.chosen || keeps) {
			r.home = s
		}
	}
	for _, s := range r.writers() {
		if h := r.expect(s.output); s == r.home { // the intermediate data is the first thing to be cleaned up
			r.held = slices.Insert(r.held, 0, h)
		} else {
			r.held = append(r.held, h)
		}
	}
}

func checkNoCircle(all []*step) error {
	cleared := map[*step]bool{} // false while its needs are being followed
	var follow func(s *step) error
	follow = func(s *step) error {
		cleared[s] = false
		for _, need := range slices.Concat(s.reads, s.after, s.turn) {
			if done, seen := cleared[need]; seen && !done {
				return s.run.named(s.Locate(fmt.Errorf("the step %q needs the %s, which in turn needs it; narrow an input, or run the values one by one", s.Name, need.seenFrom(s.run))))
			} else if seen {
				continue
			}
			if err := follow(need); err != nil {
				return err
			}
		}
		cleared[s] = true
		return nil
	}
	for _, s := range all {
		if err := follow(s); err != nil {
			return err
		}
	}
	return nil
}
