package client

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/history"
	"bobbin/staging"
)

// Replay asks for a map attempt to be run again on this machine.
type Replay struct {
	Attempt history.AttemptID
	Files   []string  // PATH or PATH#NAME, each in place of a shipped file
	Output  io.Writer // if set, gets the mapper's records, which are then not sorted
	// Ask, if set, gets from the user a secret that neither the settings nor the environment have.
	Ask func(name string) (string, error)
}

// Replay runs the attempt and says how it ended.
func (s *Session) Replay(ctx context.Context, replay Replay, observer Observer) (_ history.Attempt, err error) {
	id := replay.Attempt
	spec, err := s.readSpec(id.Job)
	switch {
	case err != nil:
		return history.Attempt{}, err
	case id.Reduce:
		return history.Attempt{}, fmt.Errorf("%s is a reduce, whose input went with its job; only maps can be replayed. `bobbin streaming --sample N` tries a reducer here", id)
	case spec.JavaArgs != nil:
		return history.Attempt{}, fmt.Errorf("%s was run by Hadoop's streaming jar, which leaves no splits to replay", id.Job)
	case id.Task >= len(spec.Splits):
		return history.Attempt{}, fmt.Errorf("%s has only %d map(s), numbered from 0", id.Job, len(spec.Splits))
	}
	given, err := s.findSecrets(spec.Withheld, replay.Ask)
	if err != nil {
		return history.Attempt{}, err
	}
	job, err := restore(spec, given)
	if err != nil {
		return history.Attempt{}, err
	}
	secrets := job.Props.Secrets()
	defer func() { err = secrets.MaskError(err) }()
	split := s.asItIsNow(spec.Splits[id.Task], func(text string) { observer.Warn(secrets.Mask(text)) })
	resources, err := s.withEdits(spec.Shipped, replay.Files, observer)
	if err != nil {
		return history.Attempt{}, err
	}
	if replay.Output != nil {
		job.Reduces = 0 // the properties, and so the environment, still have the job's number
		makePrintable(job)
	}
	plan, err := executor.Compile(job)
	if err != nil {
		return history.Attempt{}, err
	}
	b, err := s.newBench(resources)
	if err != nil {
		return history.Attempt{}, err
	}
	defer b.close()
	output := filepath.Join(b.dir, "output")
	if err := os.Mkdir(output, 0o700); err != nil {
		return history.Attempt{}, err
	}
	stderr := (&relay{observer: observer}).open()
	result, err := worker.InFolders(ctx, b.dir, b.shipped, executor.Attempt{
		ID: id.String(), Partition: id.Task, FS: s.FS, Split: split,
		OutputDir: "file:" + output, MapOutputDir: filepath.Join(b.dir, "shuffle"), Stderr: stderr,
	}, plan.RunMap)
	if err := cmp.Or(stderr.Close(), context.Cause(ctx)); err != nil {
		return history.Attempt{}, err
	}
	ended := worker.Describe(result, err).Masked(secrets)
	ended.ID = id.String()
	if replay.Output == nil {
		return ended, nil
	}
	return ended, printParts(output, replay.Output)
}

// findSecrets looks for each secret as a property of its name, inside another, and in the environment.
func (s *Session) findSecrets(names []string, ask func(name string) (string, error)) (_ map[string]string, err error) {
	found, given := map[string]string{}, s.Props.Secrets()
	var missing []string
	for _, name := range names {
		whole, _ := s.Props.Lookup(name)
		inside, _ := given.Lookup(name)
		if found[name] = cmp.Or(whole, inside, os.Getenv(name), os.Getenv(variableFor(name))); found[name] == "" && ask != nil {
			if found[name], err = ask(name); err != nil {
				return nil, err
			}
		}
		if found[name] == "" {
			missing = append(missing, fmt.Sprintf("%s (export %s, or add -D %[1]s=VALUE)", name, variableFor(name)))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("a job's record keeps no secret, so give these again: %s", strings.Join(missing, ", "))
	}
	return found, nil
}

var variableFor = strings.NewReplacer(".", "_", "-", "_").Replace

// asItIsNow lets a split be read although its files have changed, perhaps to mend a record.
func (s *Session) asItIsNow(split hdfsio.Split, warn func(string)) hdfsio.Split {
	for i, part := range split.Parts {
		if info, err := s.FS.Stat(part.Path); err == nil && part.Version != "" && info.Version() != part.Version {
			warn(part.Path + " has changed since the job ran, and is read as it is now")
			split.Parts[i].Version = ""
		}
	}
	return split
}

// withEdits swaps the user's edited files in.
func (s *Session) withEdits(shipped []staging.Resource, edits []string, observer Observer) ([]staging.Resource, error) {
	resources := slices.Clone(shipped)
	for _, edit := range edits {
		path, link, _ := strings.Cut(edit, "#")
		link = cmp.Or(link, filepath.Base(path))
		at := slices.IndexFunc(resources, func(r staging.Resource) bool { return r.Link == link })
		if at < 0 {
			var links []string
			for _, resource := range resources {
				links = append(links, resource.Link)
			}
			return nil, fmt.Errorf("the job shipped nothing named %s, only %q: write --file %s#NAME", link, links, path)
		}
		edited := &conf.Job{Files: []conf.Shipped{{Path: path, Link: link}}}
		if resources[at].Unpack {
			edited = &conf.Job{Archives: edited.Files}
		}
		found, _, err := staging.Find(s.FS, edited)
		if err != nil {
			return nil, err
		}
		resources = slices.Replace(resources, at, at+1, found...)
	}
	for _, resource := range resources {
		if info, err := s.FS.Stat(resource.Path); err == nil && !info.ModTime.Equal(resource.ModTime) {
			observer.Warn(resource.Path + " has changed since the job ran, and is used as it is now")
		}
	}
	return resources, nil
}
