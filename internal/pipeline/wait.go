package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// The pause between two looks is a share of the time spent waiting, within these bounds.
const (
	quickestLook = 100 * time.Millisecond
	slowestLook  = 30 * time.Second
)

func (s *step) patience() string {
	return strings.Replace(strings.Replace(s.Wait.String(), "m0s", "m", 1), "h0m", "h", 1)
}

func (r *run) wait(s *step, missing []string) (err error) {
	s.say("waiting up to " + s.patience() + " for " + summary(missing))
	for began := time.Now(); missing != nil && err == nil; missing, err = r.missingInputs(s) {
		waited := time.Since(began)
		if waited >= s.Wait {
			return &hdfsio.MissingInputError{Problems: append([]string{"it has waited " + s.patience() + " for:"}, missing...)}
		}
		select {
		case <-time.After(min(max(waited/20, quickestLook), slowestLook, s.Wait-waited)):
		case <-r.ctx.Done():
			return context.Cause(r.ctx)
		}
	}
	return err
}

func summary(items []string) string {
	if len(items) > 1 {
		return fmt.Sprintf("%s, and %d more", items[0], len(items)-1)
	}
	return items[0]
}

// missingInputs names what a step has yet to wait for. It is nil for one that does not wait.
func (r *run) missingInputs(s *step) (missing []string, err error) {
	if s.Wait == 0 {
		return nil, nil
	}
	for _, input := range s.inputs {
		// The marker comes first, so that a folder which has it is whole when it is listed.
		unmarked, err := r.missingMarkers(s, input)
		if errors.As(err, new(*conf.NeedsJavaError)) {
			return nil, s.Locate(fmt.Errorf("only Hadoop can see %s, so the step cannot wait for it; give it \"wait: none\"", input))
		} else if err != nil {
			return nil, err
		}
		if missing = append(missing, unmarked...); unmarked != nil {
			continue
		}
		if _, err := r.list(s, input); errors.As(err, new(*hdfsio.MissingInputError)) {
			missing = append(missing, strings.TrimPrefix(err.Error(), "Input path does not exist: "))
		} else if again, err := r.missingMarkers(s, input); err != nil { // the folder may have come just now
			return nil, err
		} else {
			missing = append(missing, again...)
		}
	}
	return missing, nil
}

// missingMarkers looks in each folder that an input names, and in each of which it names some files by a
// wildcard. What a step writes is whole without a marker.
func (r *run) missingMarkers(s *step, input string) (missing []string, err error) {
	matches, err := hdfsio.Glob(r.FS, input)
	if s.Ready == "" || err != nil {
		return nil, err
	}
	var folders []string
	for _, match := range matches {
		switch name := hdfsio.Base(match.Path); {
		case isHidden(name), strings.Contains(match.Path, "/"+hdfsio.WorkingFolderPrefix): // as the job's listing does
		case slices.ContainsFunc(s.reads, func(source *step) bool { return source.output != "" && within(match.Path, source.output) }):
		case match.Dir:
			folders = append(folders, match.Path)
		case strings.ContainsAny(hdfsio.Base(input), "*?["):
			folders = append(folders, hdfsio.Dir(match.Path))
		}
	}
	for _, folder := range slices.Compact(folders) {
		marker := hdfsio.Join(folder, s.Ready)
		if there, err := hdfsio.Exists(r.FS, marker); err != nil {
			return nil, err
		} else if !there {
			missing = append(missing, marker)
		}
	}
	return missing, nil
}
