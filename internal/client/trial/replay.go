package trial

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
	"bobbin/internal/task/builtin"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// Replay asks for an attempt to be run again on this machine.
type Replay struct {
	Attempt ids.Attempt
	Files   []string // PATH or PATH#NAME, each in place of a shipped file
	// ShowOutput prints the program's records. A mapper's are then not sorted.
	ShowOutput bool
	// SaveInput, if set, is a file, or "-", that gets the program's stdin. The program is then not run.
	SaveInput string
	Stdout    io.Writer
	// Ask, if set, gets from the user a secret that neither the settings nor the environment have.
	Ask func(name string) (string, error)
	// Adapt fits the job, and what its spec ships, to this machine.
	Adapt func(*conf.Job) (*conf.Job, error)
	// Journal visits the job's ended attempts, oldest first.
	Journal func(visit func(stat.Attempt)) error
}

// Replayed is how a replay ended.
type Replayed struct {
	stat.Attempt
	Saved *Saved `json:"saved_input,omitempty"`
}

// replaying is a Replay under way.
type replaying struct {
	Site
	Replay
	spec    *staging.Spec
	job     *conf.Job
	secrets *conf.Secrets
	past    past
	changed map[string]bool // the input files that are not as they were

	plan    *executor.Plan
	folder  *Folder
	shuffle *executor.Shuffle // of a reduce
}

// Replay runs the attempt and says how it ended. The job's secrets are looked for in props.
func (s Site) Replay(ctx context.Context, replay Replay, spec *staging.Spec, props *conf.Config) (result Replayed, err error) {
	r := &replaying{Site: s, Replay: replay, spec: spec}
	defer func() { err = r.secrets.MaskError(err) }()
	r.Warn = func(text string) { s.Warn(r.secrets.Mask(text)) }
	lacksPoints := replay.Attempt.Task.Kind == ids.Reduce && slices.Contains(spec.Withheld, builtin.PointsProperty)
	if err := r.readJob(props); err != nil {
		return result, err
	}
	if err := r.prepare(ctx, lacksPoints); err != nil {
		return result, err
	}
	defer r.folder.Remove()
	if replay.SaveInput != "" {
		return r.save(ctx, func(input io.Writer) (stat.Attempt, error) { return r.run(ctx, input) })
	}
	result.Attempt, err = r.run(ctx, nil)
	return result, err
}

// readJob also refuses what cannot be done.
func (r *replaying) readJob(props *conf.Config) error {
	id, spec := r.Attempt, r.spec
	if spec.JavaArgs != nil {
		return fmt.Errorf("%s was run by Hadoop's streaming jar, which leaves no splits to replay", id.Job)
	} else if id.Task.Kind == ids.Map && id.Task.Index >= len(spec.Splits) {
		return fmt.Errorf("%s has only %d map(s), numbered from 0", id.Job, len(spec.Splits))
	}
	given, err := findSecrets(props, spec.Withheld, r.Ask)
	if err != nil {
		return err
	}
	if err := spec.Restore(given); err != nil {
		return err
	}
	if r.job, err = conf.Resolve(spec.Props); err != nil {
		return err
	}
	if r.secrets = r.job.Props.Secrets(); id.Task.Kind == ids.Reduce && id.Task.Index >= r.job.Reduces {
		return fmt.Errorf("%s has only %d reducer(s), numbered from 0", id.Job, r.job.Reduces)
	}
	if r.SaveInput != "" {
		if err := r.checkSaving(); err != nil {
			return err
		}
	}
	r.past, err = readPast(id, r.Journal)
	return err
}

// prepare makes the plan and the folder.
func (r *replaying) prepare(ctx context.Context, lacksPoints bool) (err error) {
	task := r.Attempt.Task
	if task.Kind == ids.Map {
		r.asTheyAreNow(r.spec.Splits[task.Index : task.Index+1])
	} else {
		r.asTheyAreNow(r.spec.Splits)
	}
	if r.job, err = r.Adapt(r.job); err != nil {
		return err
	}
	edited, err := r.withEdits(r.spec.Shipped, r.Files)
	if err != nil {
		return err
	}
	if lacksPoints {
		r.Info("an encrypted job's key ranges are not kept, so the mapper runs on the same sample to choose them again")
		if r.plan, err = executor.Compile(r.job); err == nil {
			r.job, err = r.SampleKeys(ctx, r.plan, r.spec, r.job)
		}
		if err != nil {
			return err
		}
	}
	if r.spec.Shipped = edited; r.ShowOutput {
		if MakePrintable(r.job); task.Kind == ids.Map {
			r.job.Reduces = 0 // the properties, and so the environment, still have the job's number
		}
	}
	if r.plan, err = executor.Compile(r.job); err == nil {
		r.folder, err = r.folderFor(r.spec, r.job)
	}
	return err
}

// run runs the attempt, or writes its program's stdin to input if that is set.
func (r *replaying) run(ctx context.Context, input io.Writer) (_ stat.Attempt, err error) {
	id, run := r.Attempt, r.plan.RunMap
	attempt := executor.Attempt{ID: id, FS: r.FS, SaveInput: input}
	if id.Task.Kind == ids.Map {
		attempt.Split = r.spec.Splits[id.Task.Index]
		if attempt.Without = r.stillValid(attempt.Split, r.past.own.rejected); len(attempt.Without) > 0 {
			r.Info(fmt.Sprintf("%d record(s) that the job had set aside are left out, as they were for this attempt", len(attempt.Without)))
		}
	} else {
		if r.shuffle, err = r.plan.NewShuffle(executor.ShuffleOptions{InMemory: true, Only: &id.Task.Index}); err != nil {
			return stat.Attempt{}, err
		}
		defer r.shuffle.Close()
		outputs, err := r.remap(ctx)
		if err != nil {
			return stat.Attempt{}, err
		}
		attempt.Maps, attempt.Shuffle = len(outputs), r.shuffle
		run = func(ctx context.Context, attempt executor.Attempt) (executor.Result, error) {
			attempt.MapOutputs = executor.Finished(outputs...)
			return r.plan.RunReduce(ctx, attempt)
		}
	}
	shown, stderr := attempt, r.openStderr()
	if shown.Stderr = stderr; r.ShowOutput {
		shown.FS = printing{r.FS, r.Stdout}
	}
	result, err := r.once(ctx, shown, run)
	if input == nil {
		result.BadRecord = r.search(ctx, attempt, run, result)
	}
	if err := cmp.Or(stderr.Close(), context.Cause(ctx)); err != nil {
		return stat.Attempt{}, err
	}
	ended := worker.Describe(result, err).Masked(r.secrets)
	ended.ID = id
	if got, had := ended.Counters.Get(counters.Task, counters.ReduceInputRecords), r.past.own.records; id.Task.Kind == ids.Reduce && err == nil && had >= 0 && got != had && r.Files == nil {
		r.Warn(fmt.Sprintf("the reducer got %d record(s) here, but %d in the job", got, had))
	}
	return ended, nil
}

type runFunc = func(context.Context, executor.Attempt) (executor.Result, error)

// once keeps nothing that the attempt writes.
func (r *replaying) once(ctx context.Context, attempt executor.Attempt, run runFunc) (executor.Result, error) {
	output := filepath.Join(r.folder.Dir, "output")
	if err := os.Mkdir(output, 0o700); err != nil {
		return executor.Result{}, err
	}
	defer worker.RemoveTree(output)
	attempt.OutputDir, attempt.MapOutputDir = "file:"+output, filepath.Join(output, "shuffle")
	return r.folder.work.Run(ctx, []string{r.folder.Dir}, attempt, run)
}

// search uses a task's other attempts, as its job would, to find the record on which a program has failed.
func (r *replaying) search(ctx context.Context, attempt executor.Attempt, run runFunc, last executor.Result) *stat.BadRecord {
	retries := r.job.Map.MaxAttempts - 1
	if attempt.ID.Task.Kind == ids.Reduce {
		retries = r.job.Reduce.MaxAttempts - 1
	}
	for left := retries; left > 0 && last.Search.Ended != "" && !last.Search.Confirmed; left-- {
		if left == retries {
			r.Info(fmt.Sprintf("the program failed, and runs up to %d more time(s), unseen, to find the record", retries))
		}
		attempt.Search = last.Search
		attempt.Search.Retries = left - 1
		next, _ := r.once(ctx, attempt, run) // the first run's ending is the one that is told
		if next.BadRecord == nil {
			break
		}
		last = next
	}
	return last.BadRecord
}

// findSecrets looks for each secret as a property of its name, inside another, and in the environment.
func findSecrets(props *conf.Config, names []string, ask func(name string) (string, error)) (_ map[string]string, err error) {
	found, given := map[string]string{}, props.Secrets()
	var missing []string
	for _, name := range names {
		if name == builtin.PointsProperty { // a map does without them, and a reduce has them chosen again
			found[name] = builtin.NoPoints
			continue
		}
		whole, _ := props.Lookup(name)
		inside, _ := given.Lookup(name)
		if found[name] = cmp.Or(whole, inside, os.Getenv(name), os.Getenv(variableFor(name))); found[name] == "" && ask != nil {
			if found[name], err = ask(name); err != nil {
				return nil, err
			}
		}
		if found[name] == "" {
			missing = append(missing, fmt.Sprintf("%s (export %s, or set it with -D)", name, variableFor(name)))
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("a job's record keeps no secret, so give these again: %s", strings.Join(missing, ", "))
	}
	return found, nil
}

var variableFor = strings.NewReplacer(".", "_", "-", "_").Replace

// asTheyAreNow lets splits be read although their files have changed, perhaps to mend a record.
func (r *replaying) asTheyAreNow(splits []hdfsio.Split) {
	r.changed = map[string]bool{}
	missing := map[string]bool{}
	for _, split := range splits {
		for i := range split.Parts {
			part := &split.Parts[i]
			if _, seen := missing[part.Path]; !seen {
				info, err := r.FS.Stat(part.Path)
				if missing[part.Path] = err != nil; err == nil && part.Version != "" && !info.HasVersion(part.Version) {
					r.changed[part.Path] = true
					r.Warn(part.Path + " has changed since the job ran, and is read as it is now")
				}
			}
			if missing[part.Path] {
				continue // an uploaded copy may still be there
			}
			if part.Copy = nil; r.changed[part.Path] {
				part.Version = ""
			}
		}
	}
}

// stillValid returns the positions of a split's rejected records, unless others may lie there now.
func (r *replaying) stillValid(split hdfsio.Split, rejected []int64) []int64 {
	if len(rejected) > 0 && slices.ContainsFunc(split.Parts, func(part hdfsio.Part) bool { return r.changed[part.Path] }) {
		r.Warn(fmt.Sprintf("the %d record(s) that the job set aside cannot be found again in %s, so none is left out", len(rejected), split))
		return nil
	}
	return rejected
}

// withEdits swaps the user's edited files in.
func (s Site) withEdits(shipped []staging.Resource, edits []string) ([]staging.Resource, error) {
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
		var files, archives = []conf.Shipped{{Path: path, Link: link}}, []conf.Shipped(nil)
		if resources[at].Unpack {
			files, archives = archives, files
		}
		found, _, err := staging.Find(s.FS, files, archives)
		if err != nil {
			return nil, err
		}
		resources = slices.Replace(resources, at, at+1, found...)
	}
	for _, resource := range resources {
		if info, err := s.FS.Stat(resource.Path); err == nil && !info.ModTime.Equal(resource.ModTime) {
			s.Warn(resource.Path + " has changed since the job ran, and is used as it is now")
		}
	}
	return resources, nil
}
