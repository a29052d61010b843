package master

import (
	"context"
	"log/slog"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"bobbin/internal/app/launch"
	"bobbin/internal/outcome/history"
	"bobbin/internal/outcome/jhist"
	"bobbin/internal/store"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// An archivist gives an application's jobs to the history server.
type archivist struct {
	container *launch.Container
	files     *store.FS
	server    jhist.Server // of the first job
	unfit     atomic.Bool  // it is known to take none
}

// probe finds out beside the job whether there is a page to lead to, since the application ends before any history is written.
func (a *archivist) probe(ctx context.Context, user string) {
	_, err := a.server.Prepare(a.files.With(ctx), user)
	a.unfit.Store(err != nil && ctx.Err() == nil)
}

// url is the tracking URL of an application that has ended.
func (a *archivist) url(id ids.Job) string {
	if id == (ids.Job{}) || a.unfit.Load() {
		return ""
	}
	return a.server.URL(id, a.container.Host)
}

// enrol gives a job what its history needs, and has that written at its end.
func (a *archivist) enrol(job *Job, spec *staging.Spec, config Config) {
	job.Status.Queue = config.Queue
	if config.Master > 1 {
		earlier, _ := job.Output.History.Status() // without it they go unmentioned
		job.Status.Masters = earlier.Masters
	}
	port, _ := strconv.Atoi(os.Getenv("NM_HTTP_PORT"))
	job.Status.Masters = append(job.Status.Masters, stat.Master{Container: a.container.ID.String(), Node: a.container.Node, WebPort: port, Started: time.Now()})
	job.Archive = func(ctx context.Context) {
		if (config.Master > 1 || spec.Shared()) && !jhist.IsDue(history.Folder{FS: a.files.With(ctx), Dir: spec.Record}) {
			return
		}
		if err := jhist.Add(ctx, a.files, jhist.Job{Record: spec.Record, Props: spec.Props, Splits: spec.Splits, Racks: spec.Racks}); err != nil {
			slog.Warn(job.Secrets.Mask(err.Error()))
		}
	}
}
