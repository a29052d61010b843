package commit_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store/memory"
	"bobbin/internal/store/storetest"
	"bobbin/job/stat"
)

func eachWorld(t *testing.T, test func(w *world)) {
	onEachStore(t, "on", func(t *testing.T, newStore func() driver.Driver) { test(newWorld(t, newStore(), "at the end")) })
}

func (w *world) claimed(name string) *job {
	j := w.newJob(name)
	_, err := j.output(w.files).Claim(1)
	w.must(err)
	return j
}

func (w *world) expectNoWork() {
	w.Helper()
	if left, err := hdfsio.Exists(w.files, outputDir+"/_temporary"); left || err != nil {
		w.Fatalf("_temporary is left: %v", err)
	}
}

func TestAtMostOneJobClaimsAFolder(t *testing.T) {
	onEachStore(t, "on", func(t *testing.T, newStore func() driver.Driver) {
		for calls, more := 0, true; more; calls++ {
			w := newWorld(t, newStore(), fmt.Sprintf("stopped after %d calls", calls))
			a, b := w.newJob("a"), w.newJob("b")
			var errA error
			first := w.until(calls, func(files hdfsio.FS) { _, errA = a.output(files).Claim(1) })
			_, errB := b.output(w.files).Claim(1)
			first.resume()
			loser := cmp.Or(errA, errB)
			if !errors.As(loser, new(*commit.ExistsError)) || errA != nil && errB != nil {
				t.Fatalf("%s: got %v and %v", w.when, errA, errB)
			}
			more = first.stopped
		}
	})
}

func TestAJobLeavesAnOutputThatWasThereBeforeIt(t *testing.T) {
	eachWorld(t, func(w *world) {
		w.whole(w.started("a").finish(1))
		late := w.newJob("b")
		_, err := late.output(w.files).Claim(1)
		if taken, ok := errors.AsType[*commit.ExistsError](err); !ok || taken.Contended {
			w.Fatalf("got %v", err)
		}
		w.whole(late.giveUp)
		w.expect(map[string]string{"_SUCCESS": "", "part-0": "a", "part-1": "a"})
		w.expectNoWork()
	})
}

func TestFilesOfOneNameAreAllKept(t *testing.T) {
	eachWorld(t, func(w *world) {
		j := w.claimed("a")
		w.must(write(w.files, outputDir+"/direct", "a task's own"))
		j.run(w.files, 1, 0, map[string]string{"k/same": "x", "k/a.gz": "a", "k/m-000001-a.gz": "c", "_SUCCESS": "too soon", "caf\xe9": "0"})
		j.run(w.files, 1, 1, map[string]string{"k/same": "x", "k/a.gz": "b", "k/new/deep": "d", "direct": "other", "_log": "1"})
		j.run(w.files, 1, 2, map[string]string{"k": "a file", "_log": "2"})
		w.whole(j.finish(1))
		w.expect(map[string]string{
			"_SUCCESS": "", "k/same": "x", "k/a.gz": "a", "k/m-000001-a.gz": "c", "k/m-000001-m-000001-a.gz": "b", "k/new/deep": "d", "caf\xe9": "0",
			"direct": "a task's own", "m-000001-direct": "other", "m-000002-k": "a file", "_log": "1", "_m-000002-log": "2",
		})
		verdict, err := j.history(w.files).Verdict()
		w.must(err)
		if text := j.output(w.files).Clashes(verdict.Commit); !strings.HasPrefix(text, "4 output file(s)") {
			w.Error(text)
		}
	})
}

func TestAJobWhoseFilesAreTakenAwayFails(t *testing.T) {
	for name, damage := range map[string]func(*job){
		"a part":            func(j *job) { j.must(j.files.Remove(j.output(j.files).AttemptDir(j.attempt(1, 0)) + "/part-0")) },
		"an attempt":        func(j *job) { j.must(j.output(j.files).Discard(j.attempt(1, 1))) },
		"the whole output":  func(j *job) { j.removeOutput() },
		"the claim, by now": func(j *job) { j.removeOutput(); j.claimed("b") },
	} {
		t.Run(name, func(t *testing.T) {
			eachWorld(t, func(w *world) {
				j := w.started("a")
				damage(j)
				if w.whole(j.finish(1)); j.told() != stat.Failed {
					w.Fatal("the job succeeded")
				}
				w.expect(nil)
			})
		})
	}
}

func TestAFileThatGoesAfterTheVerdictLeavesNoMarker(t *testing.T) {
	eachWorld(t, func(w *world) {
		j := w.started("a")
		o := j.output(w.files)
		manifest, err := o.Prepare(1, true, j.accepted[1])
		w.must(cmp.Or(err, o.Discard(j.attempt(1, 1))))
		end, err := o.Settle(history.Verdict{Status: stat.Status{State: stat.Succeeded}, Commit: manifest})
		if w.must(err); end.State != stat.Failed || !strings.Contains(end.Diagnostics, "part-1 was removed") {
			w.Errorf("got %+v", end)
		}
		w.expect(map[string]string{"part-0": "a"})
		w.expectNoWork()
	})
}

func TestAnUploadThatTheStoreLosesFailsTheJob(t *testing.T) {
	for _, test := range []struct {
		lost, advice string
		left         map[string]string
	}{
		{"part-1", "remove the output, and run the job again", map[string]string{"part-0": "a"}},
		{"_SUCCESS", "every file is in place", map[string]string{"part-0": "a", "part-1": "a"}},
	} {
		eachWorld(t, func(w *world) {
			j := w.started("a")
			o := j.output(mounted(storetest.Watch(w.store, func(call storetest.Call, do func() error) error {
				if call.Op == "Promote" && strings.HasSuffix(call.To, "/"+test.lost) {
					return driver.ErrLost
				}
				return do()
			})))
			manifest, err := o.Prepare(1, true, j.accepted[1])
			w.must(err)
			end, err := o.Settle(history.Verdict{Status: stat.Status{State: stat.Succeeded}, Commit: manifest})
			if w.must(err); end.State != stat.Failed || !strings.Contains(end.Diagnostics, test.lost) || !strings.Contains(end.Diagnostics, test.advice) {
				w.Errorf("without %s: %+v", test.lost, end)
			}
			w.expect(test.left)
			w.expectNoWork()
		})
	}
}

func TestATasksOwnMarkerDoesNotVouchForTheOutput(t *testing.T) {
	for damaged, want := range map[bool]stat.State{false: stat.Succeeded, true: stat.Failed} {
		eachWorld(t, func(w *world) {
			j := w.started("a")
			w.must(write(w.files, outputDir+"/_SUCCESS", "too soon"))
			o := j.output(w.files)
			manifest, err := o.Prepare(1, true, j.accepted[1])
			w.must(err)
			_, err = o.History.Decide(history.Verdict{Status: stat.Status{State: stat.Succeeded}, Commit: manifest})
			if w.must(err); damaged {
				w.must(o.Discard(j.attempt(1, 1)))
			}
			stored, err := o.History.Verdict()
			w.must(err)
			if end, err := o.Settle(*stored); err != nil || end.State != want {
				w.Errorf("got %s and %v, want %s", end.State, err, want)
			}
		})
	}
}

func TestAnEmptyOutputStaysAndAStragglerCannotWrite(t *testing.T) {
	w := newWorld(t, memory.New(), "at the end")
	j := w.claimed("a")
	o := j.output(w.files)
	manifest, err := o.Prepare(1, false, nil)
	w.must(err)
	for range 2 {
		_, err := o.Settle(history.Verdict{Status: stat.Status{State: stat.Succeeded}, Commit: manifest})
		w.must(err)
	}
	if entries, err := w.files.List(outputDir); len(entries) > 0 || err != nil || o.Begin(j.attempt(1, 0)) == nil {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestAnyCallOfACommitMayFail(t *testing.T) {
	onEachStore(t, "on", func(t *testing.T, newStore func() driver.Driver) {
		for failing, hit := 1, true; hit; failing++ {
			for _, replyLost := range []bool{false, true} {
				w := newWorld(t, newStore(), fmt.Sprintf("call %d failed, reply lost %v", failing, replyLost))
				j, calls := w.claimed("a"), 0
				j.run(w.files, 1, 0, map[string]string{"side/a": "a", "part-0": "0"})
				j.run(w.files, 1, 1, map[string]string{"side/b": "b"})
				j.finish(1)(mounted(storetest.Watch(w.store, func(_ storetest.Call, do func() error) error {
					if calls++; calls != failing {
						return do()
					} else if replyLost {
						_ = do()
					}
					return errDead
				})))
				hit = calls >= failing
				if w.whole(j.giveUp); j.told() == stat.Succeeded {
					w.expect(map[string]string{"_SUCCESS": "", "part-0": "0", "side/a": "a", "side/b": "b"})
				} else {
					w.expect(nil)
				}
				w.expectNoWork()
			}
		}
	})
}

func TestAJobWhoseKeyIsDeniedIsCleanedUpLater(t *testing.T) {
	w := newWorld(t, memory.NewObjects("memory:"), "after a denial")
	j := w.started("a")
	denied := mounted(storetest.Watch(w.store, func(call storetest.Call, do func() error) error {
		if strings.HasPrefix(call.Name, "/data") {
			return fs.ErrPermission
		}
		return do()
	}))
	if _, err := j.output(denied).Abort(stat.Status{State: stat.Failed}); !errors.As(err, new(*commit.LeftoverError)) {
		t.Errorf("got %v", err)
	}
	j.giveUp(w.files)
	if left, err := hdfsio.Exists(w.files, outputDir); left || err != nil {
		t.Errorf("the output is left: %v", err)
	}
}
