package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"bobbin/hdfsio"
)

// list returns every file that a step may read of the given inputs.
func (r *run) list(s *step, inputs ...string) ([]hdfsio.Info, error) {
	listing := s.listing
	listing.PathFilter = "" // only Java knows which of the files it takes
	files, _, err := hdfsio.ListInputs(r.FS, listing, inputs)
	if errors.As(err, new(*hdfsio.FolderError)) { // the job knows whether its format reads such a folder, or why not
		listing.Recursive = true
		files, _, err = hdfsio.ListInputs(r.FS, listing, inputs)
	}
	return files, err
}

// checkInputs looks at what a step reads and ships. Ahead of the run, what other steps may yet write or
// the step waits for is left for the look just before its job.
func (r *run) checkInputs(s *step, ahead bool) error {
	writerOf := func(reaches func(output string) bool) *step {
		if i := slices.IndexFunc(s.reads, func(w *step) bool { return ahead && w.output != "" && reaches(w.output) && w.isToChange() }); i >= 0 {
			return s.reads[i]
		}
		return nil
	}
	for _, source := range s.sources {
		s.emptyInput = cmp.Or(s.emptyInput, source.emptyInput)
	}
	var read []hdfsio.Info
	var missing hdfsio.MissingInputError
	for _, input := range s.inputs {
		if writer := writerOf(func(output string) bool { return s.inputReaches(input, output) }); writer != nil {
			if writer.run == r {
				s.emptyInput = cmp.Or(s.emptyInput, writer.emptyInput)
			}
			continue
		}
		files, err := r.list(s, input)
		if read = append(read, files...); ahead && s.Wait > 0 {
			continue
		}
		if own, ok := errors.AsType[*hdfsio.MissingInputError](err); ok {
			missing.Problems = append(missing.Problems, own.Problems...)
		} else if err == nil && len(files) == 0 { // any other error comes again with the job
			s.emptyInput = input
		}
	}
	if missing.Problems != nil {
		return hdfsio.HintLocal(r.FS, &missing, s.Inputs, s.template.StartDir)
	}
	if err := r.checkIntermediatePlace(s, read); err != nil {
		return err
	}
	if _, err := requirementsDigest(s.template); err != nil {
		return err
	}
	for _, path := range s.shipped {
		if writerOf(func(output string) bool { return overlap(path, output) }) == nil {
			file, err := r.FS.Stat(path)
			if err != nil {
				return cannotShip(err)
			}
			read = append(read, file)
		}
	}
	if err := r.checkNotOutput(s, read); err != nil {
		return err
	}
	if s.emptyInput != "" && s.replacesWhole() && s.old.hasData() {
		return &hdfsio.MissingInputError{Problems: []string{fmt.Sprintf(
			"the input %s has no files, so %s is kept as it is; if an empty result is right, put an empty file in that input", s.emptyInput, s.output)}}
	}
	return nil
}

func cannotShip(err error) error { return fmt.Errorf("cannot ship a file: %w", err) }

// checkNotOutput refuses files that this step or a later one is going to replace. It compares
// versions, which are the same through any link, mount or other spelling.
func (r *run) checkNotOutput(reader *step, files []hdfsio.Info) error {
	for _, s := range r.steps[slices.Index(r.steps, reader):] {
		if !s.needed || s.output == "" {
			continue
		}
		versions := make(map[string]bool, len(s.old))
		for _, file := range s.old {
			versions[file.Version()] = true
		}
		for _, file := range files {
			if versions[file.Version()] || within(file.Path, s.slot.root) {
				return s.holdsInput(reader, file.Path)
			}
		}
	}
	return nil
}

func (s *step) holdsInput(reader *step, input string) error {
	return s.Locate(fmt.Errorf("the output %s holds the input of the step %q (%s), so a rerun would not give the same result; "+
		"write to another folder, or narrow the input", s.output, reader.Name, input))
}
