package handover

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	lookEvery = 500 * time.Millisecond
	// explainAfter is how long the child may wait for its master before the launcher says why.
	explainAfter = 8 * time.Second
	// jarLinger is how long the jar gets to print the counters of a child that has ended.
	jarLinger = 15 * time.Second
)

// followJar returns when the child has ended, or the jar has without one.
func (l *launcher) followJar(ctx context.Context, jar *running) error {
	said := &transcript{job: l.job, status: &l.status}
	err := l.readJar(ctx, jar, said)
	exit := jar.stop()
	if err == nil && l.child == nil {
		l.child, err = findChild(ctx, l.cluster, l.spec)
	}
	if err != nil {
		return err
	}
	if l.child == nil || said.refusal != "" && !said.submitted {
		said.explainNoJob(exit.String())
		return errors.New(l.status.Diagnostics)
	}
	l.childID.Store(&l.child.ID)
	return l.followChild(ctx) // the jar only watches, so the child does not miss it
}

func (l *launcher) readJar(ctx context.Context, jar *running, said *transcript) error {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var giveUp <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-giveUp:
			return nil
		case line, more := <-jar.lines:
			if !more {
				return nil
			}
			l.logf("%s", line)
			said.add(line)
			if l.childID.Load() == nil && said.child != "" {
				if id, err := ids.ParseJob(said.child); err == nil {
					l.childID.Store(new(ids.App(id)))
				}
			}
		case <-ticker.C:
			if err := l.look(ctx); err != nil {
				return err
			}
			if giveUp == nil && l.child != nil && l.child.State.Ended() {
				giveUp = time.After(jarLinger)
			}
		}
	}
}

// followChild goes by the ResourceManager alone.
func (l *launcher) followChild(ctx context.Context) error {
	for {
		if err := l.look(ctx); err != nil || l.child.State.Ended() {
			return err
		}
		if l.child.State == yarn.Running {
			l.status.State = stat.Running
			estimateProgress(&l.status, l.child.Progress)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lookEvery):
		}
	}
}

// estimateProgress undoes JobImpl's sum, in which setup and commit count for 5% each, supposing that
// the maps end before the reduces begin.
func estimateProgress(status *stat.Status, overall float64) {
	phases := (overall - 0.05) / 0.9 * float64(1+min(status.Reduces, 1))
	status.MapProgress = max(status.MapProgress, min(phases, 1))
	status.ReduceProgress = max(status.ReduceProgress, min(phases-1, 1))
}

// look brings the child's report up to date and stores the status. Its calls also keep open the
// connection over which the child is killed, when the job's tokens may no longer make a new one.
func (l *launcher) look(ctx context.Context) error {
	defer func() {
		l.progress(l.status.Progress())
		shown := l.status
		shown.Counters = nil // they are still being added to
		l.writer.offer(shown)
	}()
	id := l.childID.Load()
	if id == nil {
		_, err := l.cluster.Report(ctx, l.container.ID.App)
		return err
	}
	report, err := l.cluster.Report(ctx, *id)
	if errors.Is(err, yarn.ErrNotFound) && l.child == nil {
		return nil // the jar is about to submit it
	} else if err != nil {
		return fmt.Errorf("lost sight of %s, which runs the job: %w", id, err)
	}
	l.child, l.status.Queue, l.status.Waiting = &report, report.Queue, ""
	if report.State.Ended() {
		return nil
	}
	l.renewLease(ctx)
	return l.watchWait()
}

func (l *launcher) renewLease(ctx context.Context) {
	if l.settings.lease == 0 || time.Since(l.renewed) < l.settings.lease/10 || l.child.State < yarn.Accepted {
		return
	}
	l.renewed = time.Now()
	if err := l.cluster.SetDeadline(ctx, l.child.ID, time.Now().Add(l.settings.lease)); err != nil {
		l.logf("cannot renew the child's lease: %v", err) // the next try may be in time
	}
}

// watchWait ends a wait that may be a deadlock: the launcher can hold the very slot that its child needs.
func (l *launcher) watchWait() error {
	if l.child.State != yarn.Accepted || l.child.Containers > 0 {
		l.waitingSince = time.Time{}
		return nil
	}
	if l.waitingSince.IsZero() {
		l.waitingSince = time.Now()
	}
	why := fmt.Sprintf("A job that is handed to Hadoop's streaming jar needs two masters at once, and queue %s is full, or its share for masters is. "+
		"Give the launcher another queue with %s, or have the share raised (maximum-am-resource-percent, maxAMShare)", l.child.Queue, queueSetting)
	switch waited := time.Since(l.waitingSince); {
	case waited > l.settings.wait:
		return fmt.Errorf("%s got no container for its master in %s (%s). %s. YARN says: %s",
			l.child.ID, l.settings.wait, waitSetting, why, strings.Join(strings.Fields(l.child.Diagnostics), " "))
	case waited > min(explainAfter, l.settings.wait/2):
		l.status.Waiting = fmt.Sprintf("%s is waiting for a container for its master, for %s at most (%s). %s", l.child.ID, l.settings.wait, waitSetting, why)
	}
	return nil
}
