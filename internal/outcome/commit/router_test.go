package commit_test

import (
	"errors"
	"strings"
	"testing"

	"bobbin/internal/outcome/commit"
	"bobbin/internal/store/memory"
	"bobbin/internal/store/storetest"
)

func TestTheDraftHasANameThatARouterTakesForTheOutputs(t *testing.T) {
	for name, want := range map[string]string{
		"out": "out._COPYING_JOB", "out.tmp": "out._COPYING_JOB", ".tmp": ".tmp._COPYING_JOB", strings.Repeat("n", 250): "_temporary_JOB",
	} {
		w := newWorld(t, memory.New(), name)
		job, got := w.newJob("a"), ""
		o := job.output(mounted(storetest.Watch(w.store, func(call storetest.Call, do func() error) error {
			if call.Op == "Rename" {
				got = strings.Replace(call.Name, job.id.String(), "JOB", 1)
			}
			return do()
		})))
		o.Dir = "memory:/data/" + name
		if _, err := o.Claim(1); err != nil || got != "/data/"+want {
			t.Errorf("%s: renamed %s: %v", name, got, err)
		}
	}
}

func TestTheDraftOfAnEarlierReleaseIsRemoved(t *testing.T) {
	w := newWorld(t, memory.New(), "after an upgrade")
	job := w.newJob("a")
	w.must(w.files.MkdirAll("memory:/data/_temporary_"+job.id.String()+"/_temporary/"+job.id.String()+".claim", 0))
	w.whole(job.giveUp)
	if left, err := w.files.List("memory:/data"); len(left) > 0 || err != nil {
		t.Errorf("left %v: %v", left, err)
	}
}

func TestAClaimInAnotherNameserviceIsSeen(t *testing.T) {
	w := newWorld(t, memory.New(), "behind a Router")
	first, second := w.started("a"), w.newJob("b")
	// The second job's rename succeeds beside the first one's folder.
	merging := mounted(storetest.Watch(w.store, func(call storetest.Call, do func() error) error {
		if call.Op == "Rename" {
			return w.files.MkdirAll(outputDir+"/_temporary/"+second.id.String()+".claim", 0)
		}
		return do()
	}))
	if _, err := second.output(merging).Claim(1); !errors.As(err, new(*commit.ExistsError)) {
		t.Fatalf("the second claim gave %v", err)
	}
	w.whole(second.giveUp)
	w.whole(first.finish(1))
	first.checkSucceeded()
}
