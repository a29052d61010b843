// Package commit moves a job's output from its attempts to its final names, on any store. Whoever dies
// or stalls at whatever moment, a task is counted once, _SUCCESS stands only beside a whole output, and
// what anyone was told of the job's end stays true.
//
//	OUT/_temporary/JOB.claim        says that OUT is this job's; without folders, JOB.claim-N for master N
//	OUT/_temporary/JOB/             WORK
//	OUT/_temporary/JOB/ATTEMPT/     an attempt's files
//	OUT/_temporary/JOB/marker-N     what becomes _SUCCESS if master N commits
//
// A master calls Claim and, once its tasks are done, Prepare. It or anyone else then proposes a verdict
// to the job's history, and calls Settle with the one that stands.
//
// No final name is made before a verdict to commit, and none is ever deleted. Each comes from a source
// in the job's own WORK, so a late process has nothing to publish. The claim outlasts WORK, so no other
// job can have OUT while a source is left. Nothing depends on a clock.
package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/outcome/history"
	"bobbin/job/ids"
)

// SuccessMarker is the empty file that says an output folder is complete.
const SuccessMarker = "_SUCCESS"

const temporary = "_temporary"

// These hide a store's latency without flooding it. An object store is slower, and takes far more.
const (
	parallelCalls    = 8
	parallelRequests = 64
)

// Output is one job's output folder.
type Output struct {
	FS      hdfsio.FS
	Dir     string
	Job     ids.Job
	History history.Folder
	// Serial makes one call at a time, from the caller's goroutine.
	Serial bool
	// Brief lets the verdict stand for the end of a commit. Whoever sets it settles the verdict just as it is stored.
	Brief bool
}

func (o Output) temporary() string { return hdfsio.Join(o.Dir, temporary) }
func (o Output) work() string      { return hdfsio.Join(o.Dir, temporary, o.Job.String()) }

func (o Output) marker(master int) string { return fmt.Sprintf("%s/marker-%d", o.work(), master) }

// draft is the folder that becomes OUT.
func (o Output) draft() string {
	name := fspath.DraftName(hdfsio.Base(o.Dir), o.Job.String())
	if len(name) > maxName || hdfsio.IsLocal(o.Dir) { // the short one is hidden from other jobs' globs
		return o.shortDraft()
	}
	return hdfsio.Join(hdfsio.Dir(o.Dir), name)
}

const maxName = 255

// shortDraft is also what a job of an earlier release may have left.
func (o Output) shortDraft() string {
	return hdfsio.Join(hdfsio.Dir(o.Dir), temporary+"_"+o.Job.String())
}

// each calls do for each of n items, and returns the first error.
func (o Output) each(n int, do func(i int) error) error {
	if o.Serial || n == 1 {
		for i := range n {
			if err := do(i); err != nil {
				return err
			}
		}
		return nil
	}
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(parallelCalls)
	if folders, _ := o.FS.HasFolders(o.Dir); !folders {
		group.SetLimit(parallelRequests)
	}
	for i := 0; i < n && !failed.Load(); i++ {
		group.Go(func() error {
			err := do(i)
			if err != nil {
				failed.Store(true)
			}
			return err
		})
	}
	return group.Wait()
}

// absent is also true of a path that has a file in its middle.
func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// list takes a folder that is absent for an empty one.
func (o Output) list(dir string) ([]hdfsio.Info, error) {
	entries, err := o.FS.List(dir)
	if absent(err) {
		return nil, nil
	}
	return entries, err
}
