package client

import (
	"context"
	"log/slog"

	"bobbin/internal/outcome/jhist"
)

// archive gives the history server a job that has ended without its master, unless someone has seen to that.
// Hadoop does so itself for a job that is handed to it.
func (j *Job) archive(ctx context.Context) {
	if j.ID.Local || !jhist.IsDue(j.history(ctx)) {
		return
	}
	spec, err := j.Spec(ctx)
	if err != nil || spec.JavaArgs != nil {
		return
	}
	if err := jhist.Add(ctx, j.FS, jhist.Job{Record: j.Record, Props: spec.Props, Splits: spec.Splits, Racks: spec.Racks}); err != nil {
		slog.Warn(err.Error())
	}
}
