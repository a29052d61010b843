package pipeline

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"testing"

	"bobbin/hdfsio"
)

type faultMode string

const (
	refused   faultMode = "refused"    // the operation fails
	replyLost faultMode = "reply lost" // it happens, but reports failure
	crash     faultMode = "crash"      // it and all later ones fail; a tree is left half removed
)

var errInjected = errors.New("injected fault")

// faultyFS fails the operation whose number is at.
type faultyFS struct {
	FS
	mode     faultMode
	at, done int
	down     bool
	hit      string
	mu       sync.Mutex
}

func (f *faultyFS) do(name, path string, operation func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down {
		return errInjected
	}
	// A crash at a read leaves what one at the next write does, and a read whose reply is lost is as one refused.
	if f.mode != refused && (name == "Stat" || name == "List" || name == "Open") {
		return operation()
	}
	if f.done++; f.done != f.at {
		return operation()
	}
	f.hit, f.down = name+" "+path, f.mode == crash
	if f.mode == replyLost {
		_ = operation()
	}
	if entries, _ := f.FS.List(path); f.mode == crash && name == "RemoveAll" && len(entries) > 1 {
		_ = f.FS.RemoveAll(entries[len(entries)-1].Path)
	}
	return errInjected
}

func (f *faultyFS) Stat(path string) (info hdfsio.Info, err error) {
	err = f.do("Stat", path, func() error { info, err = f.FS.Stat(path); return err })
	return info, err
}

func (f *faultyFS) List(dir string) (entries []hdfsio.Info, err error) {
	err = f.do("List", dir, func() error { entries, err = f.FS.List(dir); return err })
	return entries, err
}

func (f *faultyFS) Open(path string) (hdfsio.File, error) {
	if err := f.do("Open", path, func() error { return nil }); err != nil {
		return nil, err
	}
	return f.FS.Open(path)
}

func (f *faultyFS) Put(path string, opts hdfsio.PutOptions, fill func(io.Writer) error) error {
	return f.do("Put", path, func() error { return f.FS.Put(path, opts, fill) })
}

func (f *faultyFS) MkdirAll(path string, perm fs.FileMode) error {
	return f.do("MkdirAll", path, func() error { return f.FS.MkdirAll(path, perm) })
}

func (f *faultyFS) Rename(from, to string) error {
	return f.do("Rename", from, func() error { return f.FS.Rename(from, to) })
}

func (f *faultyFS) Move(from, to string) error {
	return f.do("Move", from, func() error { return f.FS.Move(from, to) })
}

func (f *faultyFS) Remove(path string) error {
	return f.do("Remove", path, func() error { return f.FS.Remove(path) })
}

func (f *faultyFS) RemoveAll(path string) error {
	return f.do("RemoveAll", path, func() error { return f.FS.RemoveAll(path) })
}

// doomed is a run on this machine whose process is gone by the time that anyone looks.
func doomed() holder {
	h := thisProcess()
	h.PID = deadPID
	return h
}

// expectOldOrNew checks the promise of replace. Only a crash may leave the
// name empty, and then both versions must lie whole in the workspace.
func (w *world) expectOldOrNew(name, old, updated string, crashed bool) {
	w.Helper()
	got := w.output(name)
	if got == old || got == updated {
		return
	}
	var kept []string
	for _, dir := range w.hidden() {
		kept = append(kept, read(dir))
	}
	if got != "absent" || !crashed || !slices.Contains(kept, old) || !slices.Contains(kept, updated) {
		w.Errorf("%s is %s, and the workspaces hold %q", name, got, kept)
	}
}

// eachFault calls try with each operation failing in turn, until a run needs fewer.
func eachFault(t *testing.T, mode faultMode, try func(t *testing.T, faulty *faultyFS)) {
	for at, more := 1, true; more; at++ {
		faulty := &faultyFS{mode: mode, at: at}
		if !t.Run(fmt.Sprint(mode, " ", at), func(t *testing.T) { try(t, faulty) }) {
			t.Fatalf("the fault was in %s", faulty.hit)
		}
		if more = faulty.hit != ""; !more && at < 10 {
			t.Fatalf("only %d operations were seen", at)
		}
	}
}

func TestEveryOperationOfAReplacementFails(t *testing.T) {
	t.Parallel()
	for _, mode := range []faultMode{refused, replyLost, crash} {
		eachFault(t, mode, func(t *testing.T, faulty *faultyFS) {
			w := newWorld(t, "exists: replace\n"+threeSteps)
			w.writeOutput("mid", "old mid")
			w.writeOutput("out", "old out")
			faulty.FS = w.fs
			if _, err := w.runAs(doomed(), faulty); err == nil {
				w.expectOutput("out", "in>a>b>c")
			}
			w.expectOldOrNew("mid", "old mid", "in>a>b", mode == crash)
			w.expectOldOrNew("out", "old out", "in>a>b>c", mode == crash)
			mustResume := w.timesRun("b") > 0 && w.output("out") != "in>a>b>c"

			_, err := w.run()
			w.check(err)
			w.expectOutput("mid", "in>a>b")
			w.expectOutput("out", "in>a>b>c")
			w.expectNoLitter()
			if mustResume && w.timesRun("a") > 1 {
				t.Error("a finished step ran again")
			}
		})
	}
}

func TestEveryOperationOfAFirstRunFails(t *testing.T) {
	t.Parallel()
	for _, choice := range []string{"fail", "skip"} {
		eachFault(t, crash, func(t *testing.T, faulty *faultyFS) {
			w := newWorld(t, "exists: "+choice+"\n"+threeSteps)
			faulty.FS = w.fs
			_, crashErr := w.runAs(doomed(), faulty)
			w.expectOldOrNew("out", "absent", "in>a>b>c", false)
			// Once all is published, "fail" rightly refuses a second run.
			if _, err := w.run(); err != nil && (crashErr != nil || choice == "skip" || !errors.As(err, new(*ExistsError))) {
				t.Error(err)
			}
			w.expectOutput("out", "in>a>b>c")
		})
	}
}

// The run that recovers from a crash between the two renames crashes too.
func TestEveryOperationOfARecoveryFails(t *testing.T) {
	t.Parallel()
	midSwap := func(t *testing.T, at int) *world {
		w := newWorld(t, oneStep)
		w.writeOutput("out", "old")
		_, _ = w.runAs(doomed(), &faultyFS{FS: w.fs, mode: crash, at: at})
		return w
	}
	at := 1
	for ; midSwap(t, at).output("out") != "absent"; at++ {
		if at > 200 {
			t.Fatal("no crash fell between the renames")
		}
	}
	eachFault(t, crash, func(t *testing.T, faulty *faultyFS) {
		w := midSwap(t, at)
		faulty.FS = w.fs
		_, _ = w.runAs(doomed(), faulty)
		w.expectOldOrNew("out", "old", "in>a", true)
		_, err := w.run()
		w.check(err)
		w.expectOutput("out", "in>a")
		w.expectNoLitter()
	})
}
