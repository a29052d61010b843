package master

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/control"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/sorter"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

// Containers is YARN or, in local mode, something that grants none.
type Containers interface {
	Allocate(context.Context, yarn.Request) (yarn.Response, error)
	Start(context.Context, Launch) error
}

// archiveAfter keeps the history of a job in a shared application, which is a third of all that a tiny one writes,
// out of the way of the jobs that follow it at once.
const archiveAfter = 5 * time.Second

// errAbandoned ends a master that must leave everything as it is for its successor.
var errAbandoned = errors.New("this master has been told to stop")

// loop does what an App says. One goroutine runs it, and every other reaches it through post.
type loop struct {
	app        *App
	containers Containers
	ctx        context.Context
	end        context.CancelCauseFunc
	inbox      chan any // an Event, or a connection
	conns      map[string]*control.Worker
	helpers    sync.WaitGroup

	// Notifications and history outlive the loop. Those of an application's only job wait until YARN has the
	// result: the client waits for that, and as in MRAppMaster, whoever is notified may ask there.
	outer        context.Context
	following    sync.WaitGroup
	unregistered chan struct{}
}

// connection is a worker that has said who it is.
type connection struct {
	worker string
	conn   *control.Worker
}

// newLoop's context ends with it.
func newLoop(ctx context.Context) *loop {
	l := &loop{inbox: make(chan any, 1024), conns: map[string]*control.Worker{}, outer: ctx, unregistered: make(chan struct{})}
	l.ctx, l.end = context.WithCancelCause(ctx)
	return l
}

func (l *loop) post(message any) {
	select {
	case l.inbox <- message:
	case <-l.ctx.Done():
	}
}

// run returns once no user's program runs in this process, and no chore is under way.
func (l *loop) run(config Config, host *worker.Host, first Event) (exit Exit) {
	defer func() {
		if l.end(exit.Err); exit.Err != nil {
			part(l.ctx, l.app.Parting())
		}
		for _, conn := range l.conns {
			conn.Close()
		}
		l.helpers.Wait()
	}()
	l.app = New(config)
	for _, inside := range config.Inside {
		toWorker, toMaster := control.Pipe()
		l.helpers.Go(func() { host.Serve(l.ctx, toMaster) })
		l.adopt(connection{inside.ID, toWorker})
	}
	timer := time.NewTimer(tick)
	defer timer.Stop()
	for event := first; ; {
		for _, action := range l.app.Step(time.Now(), event) {
			if exit, last := action.(Exit); last {
				return exit
			}
			l.carryOut(action)
		}
		timer.Reset(time.Until(l.app.Wake()))
		select {
		case <-l.ctx.Done():
			return Exit{Err: errAbandoned}
		case <-timer.C:
			event = Tick{}
		case message := <-l.inbox:
			if c, connects := message.(connection); connects {
				event = l.adopt(c)
			} else {
				event = message.(Event)
			}
		}
	}
}

func (l *loop) carryOut(action Action) {
	switch action := action.(type) {
	case Send:
		l.conns[action.Worker].Send(action.Order)
	case Drop:
		if conn := l.conns[action.Worker]; conn != nil {
			conn.Close()
			delete(l.conns, action.Worker)
		}
	case Ask:
		l.helpers.Go(func() {
			response, err := l.containers.Allocate(l.ctx, action.Request)
			l.post(Allocated{response, err})
		})
	case Launch:
		l.helpers.Go(func() {
			if err := l.containers.Start(l.ctx, action); err != nil {
				l.post(LaunchFailed{action.Container.ID.String(), err})
			}
		})
	case Notify:
		l.followUp(func(ctx context.Context) {
			if err := action.Settings.Send(ctx, action.Job, action.State); err != nil {
				slog.Warn(err.Error())
			}
		})
	case Archive:
		l.followUp(func(ctx context.Context) {
			select {
			case <-l.unregistered:
			case <-time.After(archiveAfter):
			}
			action.Do(ctx)
		})
	case Chore:
		l.helpers.Go(func() { l.post(action.Do()) })
	}
}

func (l *loop) followUp(do func(context.Context)) {
	shared := l.app.config.Inbox != nil
	l.following.Go(func() {
		if !shared {
			<-l.unregistered
		}
		do(l.outer)
	})
}

func (l *loop) finishFollowUps() {
	close(l.unregistered)
	l.following.Wait()
}

// adopt passes a worker's reports to the loop from now on.
func (l *loop) adopt(c connection) Event {
	if l.conns[c.worker] != nil {
		c.conn.Close()
		return Tick{}
	}
	l.conns[c.worker] = c.conn
	go func() {
		for {
			report, err := c.conn.Receive()
			if err != nil {
				l.post(HungUp{c.worker})
				return
			}
			l.post(Reported{c.worker, report})
		}
	}()
	return Joined{c.worker}
}

// greet runs in the goroutine of a new connection.
func (l *loop) greet(conn *control.Worker) {
	if report, err := conn.Receive(); err != nil || report.Hello == nil {
		conn.Close()
	} else {
		l.post(connection{report.Hello.Worker, conn})
	}
}

// NewJob describes a job whose spec has its secrets.
func NewJob(spec *staging.Spec, job *conf.Job, files hdfsio.FS) (Job, error) {
	r := job.Props.Read()
	j := Job{
		Status: spec.Status(job), Settings: ReadSettings(r, job), Splits: spec.Splits, Secrets: job.Props.Secrets(),
		LocalizedBytes: spec.LocalizedBytes(), Shipped: spec.Shipped,
		Output: commit.Output{FS: files, Dir: job.Output, Job: spec.JobID, History: history.Folder{FS: files, Dir: spec.Record}},
	}
	if r.Encrypts() {
		j.Key = sorter.NewKey()
	}
	return j, r.Err()
}
