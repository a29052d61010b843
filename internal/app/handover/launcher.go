package handover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/master"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// launcher is the state of a launcher's container. One goroutine owns it, but for childID.
type launcher struct {
	container *launch.Container
	spec      *staging.Spec
	job       *conf.Job
	settings  Settings
	identity  *login.Identity
	cluster   *yarn.Client
	folder    history.Folder
	writer    *scribe
	secrets   *conf.Secrets
	log       io.WriteCloser
	progress  func(float64)

	node         *node
	status       stat.Status
	child        *yarn.Report // nil until it is known to the ResourceManager
	renewed      time.Time    // the child's lease
	waitingSince time.Time    // for the master of the child

	childID atomic.Pointer[ids.App]
}

// RunContainer is the life of a launcher. When ctx ends, YARN is stopping the container.
func RunContainer(ctx context.Context, container *launch.Container, spec *staging.Spec) error {
	return master.Accompany(ctx, container, spec, func(ctx context.Context, progress func(float64)) (stat.Status, error) {
		l, err := newLauncher(ctx, container, spec)
		if err != nil {
			return stat.Status{}, err
		}
		defer l.cluster.Close()
		defer l.log.Close()
		l.progress = progress
		err = l.runUntilStopped(ctx)
		end := l.status
		if end.JobID = (ids.Job{}); l.child != nil && l.child.State == yarn.Finished { // its master has written its history
			end.JobID = ids.Job(l.child.ID)
		}
		return end, err
	})
}

func (l *launcher) runUntilStopped(ctx context.Context) error {
	// SIGKILL follows SIGTERM within 250 ms, so this waits for nothing that is under way.
	killed := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(killed)
		if id := l.childID.Load(); id != nil {
			l.lastAct(func(ctx context.Context) { _ = l.cluster.Kill(ctx, *id) })
		}
	})
	if l.run(ctx); spare() {
		return nil
	}
	// The jar has been stopped by now, so no child can appear after this.
	l.lastAct(func(ctx context.Context) { _, _ = killChild(ctx, l.cluster, l.spec) })
	<-killed
	return fmt.Errorf("the launcher was stopped: %w", context.Cause(ctx))
}

func newLauncher(ctx context.Context, container *launch.Container, spec *staging.Spec) (l *launcher, err error) {
	l = &launcher{container: container, spec: spec, identity: login.FromTokens(spec.User, container.Credentials, spec.Props)}
	if l.job, err = conf.Resolve(spec.Props); err != nil {
		return nil, err
	}
	l.settings = ReadSettings(spec.Props.Read(), l.job) // the client has checked them
	l.folder = history.Folder{FS: container.FS(ctx, spec), Dir: spec.Record}
	l.secrets, l.log = spec.Props.Secrets(), container.TaskLog()("the streaming jar")
	l.writer = newScribe(l.folder, container.ID.Attempt, l.secrets)
	l.status = spec.Status(l.job)
	l.status.Started = time.Now()
	l.cluster, err = yarn.NewClient(spec.Props, l.identity)
	return l, err
}

// lastAct is for a launcher that is being stopped. If it fails, a client or the lease ends the child.
func (l *launcher) lastAct(act func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	act(ctx)
}

// run sees the job through and stores its last status, unless ctx ends first.
func (l *launcher) run(ctx context.Context) {
	if earlier, err := l.folder.Status(); err == nil {
		if l.status = earlier; earlier.State.Final() {
			return
		}
	}
	err := l.runOnce(ctx)
	if err != nil && ctx.Err() == nil {
		child, killErr := killChild(ctx, l.cluster, l.spec)
		l.child, err = child, errors.Join(err, killErr)
	}
	if ctx.Err() == nil {
		l.conclude(ctx, err)
	}
}

// runOnce starts the jar if no launcher has done so yet, and otherwise takes over its child.
func (l *launcher) runOnce(ctx context.Context) (err error) {
	if l.node, err = l.prepareNode(ctx); err != nil && l.container.ID.Attempt == 1 {
		return err
	}
	nodeErr := err
	claim, err := l.folder.FS.Create(hdfsio.Join(l.folder.Dir, "launched"), 0o600)
	if errors.Is(err, fs.ErrExist) {
		return l.takeOver(ctx)
	} else if err != nil {
		return err
	}
	if err := errors.Join(nodeErr, claim.Close()); err != nil {
		return err
	}
	jar, err := l.startJar()
	if err != nil {
		return err
	}
	return l.followJar(ctx, jar)
}

func (l *launcher) takeOver(ctx context.Context) (err error) {
	if l.child, err = findChild(ctx, l.cluster, l.spec); err != nil {
		return err
	} else if l.child == nil {
		return errors.New("the launcher was lost while Hadoop's streaming jar was submitting the job, which is not tried twice: submit it again")
	}
	l.childID.Store(&l.child.ID)
	l.notice("the launcher was lost, and another has taken over " + l.child.ID.String())
	return l.followChild(ctx)
}

// logf keeps to the log that YARN does not quote in public.
func (l *launcher) logf(format string, args ...any) {
	fmt.Fprintln(l.log, l.secrets.Mask(fmt.Sprintf(format, args...)))
}

func (l *launcher) notice(text string) {
	l.status.Notices = append(l.status.Notices[:len(l.status.Notices):len(l.status.Notices)], text)
}
