package client

import (
	"context"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/client/cluster"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// stuck is a cluster whose applications run for ever.
type stuck struct{ cluster.Cluster }

func (stuck) Report(context.Context, ids.App) (cluster.Report, error) {
	return cluster.Report{Report: yarn.Report{State: yarn.Running}}, nil
}

func TestInspectSaysThatAMasterDoesNotAnswer(t *testing.T) {
	old := time.Date(2001, 2, 3, 4, 5, 6, 0, time.Local)
	for want, at := range map[string]time.Time{"are unknown": {}, "are those of 2001-02-03 04:05:06": old} {
		job := &Job{Record: "file:" + t.TempDir(), FS: store.New(t.Context(), conf.New(), nil), Cluster: stuck{}, Serial: true}
		record := job.history(t.Context())
		err := record.SetProgress(stat.Status{State: stat.Running})
		if err == nil && !at.IsZero() {
			err = record.SetSnapshot(history.Snapshot{At: at}, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		if status, err := job.Inspect(t.Context()); err != nil || len(status.Notices) != 1 || !strings.HasSuffix(status.Notices[0], want) {
			t.Errorf("got %q, %v", status.Notices, err)
		}
	}
}
