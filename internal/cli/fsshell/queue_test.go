package fsshell

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestQueueIsBoundedAndReportsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got, want []string
		q := queue{report: func(err error) { got = append(got, err.Error()) }, threads: make(chan struct{}, 3), limit: 5}
		var running atomic.Int32
		together := make([]int32, 20)
		for i := range together {
			name := fmt.Sprint("/to/", i)
			q.start(claimOf("/from", []string{name}), func() error {
				together[i] = running.Add(1)
				time.Sleep(time.Duration(len(together)-i) * time.Second)
				running.Add(-1)
				return errors.New(name)
			})
			q.fail(errors.New("after " + name))
			if want = append(want, name, "after "+name); len(q.steps) > q.limit {
				t.Errorf("%d steps are held", len(q.steps))
			}
		}
		if q.drain(); !slices.Equal(got, want) || slices.Max(together) != 3 {
			t.Errorf("ran %v at once, and reported %v", together, got)
		}
	})
}

func TestQueueKeepsStepsOnOnePathApart(t *testing.T) {
	for later, waits := range map[[2]string]bool{
		{"/b/x", "/to/x"}: true, {"/b/X", "/to/X"}: true, {"/to/x", "/c"}: true, {"/to", "/c"}: true, {"/b", "/a/x"}: true,
		{"/a/x", "/to/xy"}: false,
	} {
		synctest.Test(t, func(t *testing.T) {
			q := queue{report: func(error) {}, threads: make(chan struct{}, 2), limit: 2}
			var ended atomic.Bool
			q.start(claimOf("/a/x", []string{"/to/x"}), func() error {
				time.Sleep(time.Second)
				ended.Store(true)
				return nil
			})
			q.start(claimOf(later[0], []string{later[1]}), func() error {
				if ended.Load() != waits {
					t.Errorf("%v: waited is not %v", later, waits)
				}
				return nil
			})
			q.drain()
		})
	}
}
