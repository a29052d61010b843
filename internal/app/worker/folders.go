package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/sys/disks"
	"bobbin/internal/task/shuffle"
	"bobbin/job/ids"
	"bobbin/staging"
)

// Folders gives each of a job's attempts a working folder of its own.
type Folders struct {
	layout     *staging.Layout
	properties map[string]string // that say what is in them, and where

	// The folders of a local job are costly, so they lie in one place and are used again.
	parent              string
	spare, spareScratch spares

	shared           []string // the user's files that tasks may write to through a link
	started, running atomic.Int64
}

// NewFolders returns folders that hold what a container's would. Those of a local job also show where
// it was started; they lie under scratch, and go when that is removed.
func NewFolders(spec *staging.Spec, job *conf.Job, shipped []staging.Placed, scratch string, warn func(string)) (*Folders, error) {
	layout, err := staging.NewLayout(shipped)
	if err != nil {
		return nil, err
	}
	f := &Folders{layout: layout, properties: submissionProperties(spec, job, shipped)}
	commands := job.Map.Command + " " + job.CombineCommand + " " + job.Reduce.Command
	if job.OnYARN || spec.StartDir == "" || strings.TrimSpace(commands) == "" {
		layout.Folder("tmp") // DefaultContainerExecutor makes it, and scripts count on it
		return f, nil
	}
	mirror := staging.Mirror{Dir: spec.StartDir, Inputs: map[string]bool{}}
	mirror.Name(commands, shipped)
	for _, split := range spec.Splits {
		for _, part := range split.Parts {
			mirror.Inputs[hdfsio.LocalPath(part.Path)] = true
		}
	}
	if !mirror.Show(layout) {
		warn(fmt.Sprintf("%s cannot be listed or has over %d entries, so tasks are sure to find only those that their commands and scripts name; ship others with -files",
			spec.StartDir, staging.MaxMirrored))
	}
	above, parent := mirror.Above()
	top := filepath.Join(scratch, "root")
	f.parent, f.shared = filepath.Join(top, parent), mirror.Shared
	return f, above.Restore(top)
}

// MakeAhead starts on the folders of so many workers of a local job, and returns what removes all of them.
func (f *Folders) MakeAhead(workers int) (remove func()) {
	for i := 0; i < workers && f.parent != ""; i++ {
		dir := filepath.Join(f.parent, "attempt_"+rand.Text())
		f.spare.makeAhead(dir, func() { _ = f.layout.Restore(dir) }) // an attempt meets the same error
	}
	return func() {
		var removals sync.WaitGroup
		f.spare.removeAll(&removals)
		f.spareScratch.removeAll(&removals)
		removals.Wait()
	}
}

// Run runs do with a working folder and a scratch folder in attempt, in which no other attempt has left
// anything. They lie in one of dirs, and spills may go to any.
func (f *Folders) Run(ctx context.Context, dirs disks.Set, attempt executor.Attempt,
	do func(context.Context, executor.Attempt) (executor.Result, error),
) (executor.Result, error) {
	work, scratch := attempt.ID.String(), attempt.ID.String()+".tmp"
	defer func() {
		for _, dir := range dirs {
			RemoveTree(filepath.Join(dir, work))
			if path := filepath.Join(dir, scratch); f.parent != "" && isAsMade(path) {
				f.spareScratch.keep(path)
			} else {
				RemoveTree(path)
			}
		}
	}()
	err := dirs.Try(func(dir string) error {
		attempt.WorkDir, attempt.ScratchDir = filepath.Join(cmp.Or(f.parent, dir), work), filepath.Join(dir, scratch)
		if err := f.prepare(attempt.WorkDir); err != nil {
			return err
		}
		if f.spareScratch.reuse(attempt.ScratchDir) {
			return nil
		}
		return os.Mkdir(attempt.ScratchDir, scratchMode)
	})
	if err != nil {
		return executor.Result{}, fmt.Errorf("cannot prepare the task's folder: %w", err)
	}
	if f.parent != "" {
		defer f.spare.keep(attempt.WorkDir)
	}
	attempt.Properties = f.properties
	for _, dir := range dirs {
		if other := filepath.Join(dir, scratch); other != attempt.ScratchDir {
			f.spareScratch.withdraw(other) // an attempt that runs again may have left it, and will spill there
			attempt.OtherScratchDirs = append(attempt.OtherScratchDirs, other)
		}
	}
	check := f.watchShared()
	result, err := do(ctx, attempt)
	return result, cmp.Or(err, check())
}

// watchShared returns what fails an attempt if a shared file changed while another ran beside it.
func (f *Folders) watchShared() (check func() error) {
	changed := func(path string) (at time.Time) {
		if info, err := os.Stat(path); err == nil {
			at = info.ModTime()
		}
		return at
	}
	number, alone := f.started.Add(1), f.running.Add(1) == 1
	before := make([]time.Time, len(f.shared))
	for i, path := range f.shared {
		before[i] = changed(path)
	}
	return func() error {
		f.running.Add(-1)
		for i, path := range f.shared {
			if (!alone || f.started.Load() != number) && !changed(path).Equal(before[i]) {
				return fmt.Errorf("%s changed while tasks that share it ran side by side: have them write under $TMPDIR, remove the file, "+
					"or set mapreduce.job.running.map.limit=1 and its like for reduces", path)
			}
		}
		return nil
	}
}

func (f *Folders) prepare(dir string) error {
	if f.spare.reuse(dir) {
		if f.layout.Restore(dir) == nil {
			return nil
		}
		RemoveTree(dir) // a task has taken away some permission
	}
	return f.layout.Restore(dir)
}

// sharedDir is the folder that a job's tasks on one node have in common.
func sharedDir(localDir string, id ids.Job) string {
	return filepath.Join(localDir, "work", id.String())
}

// mapOutputDirs are the folders in which the shuffle service looks for a map's output.
func (h *Host) mapOutputDirs(id ids.Attempt) (first string, others []string) {
	for _, dir := range h.LocalDirs[1:] {
		others = append(others, shuffle.OutputDir(dir, id))
	}
	return shuffle.OutputDir(h.LocalDirs[0], id), others
}

// RemoveTree removes a folder even where a user's program has left read-only folders in it.
func RemoveTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // nothing more can be done, and the job's result does not depend on it
}
