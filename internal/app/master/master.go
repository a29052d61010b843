// Package master runs one job to its end. One goroutine owns the job's state: it tells package
// sched what happened and carries out what sched decides, then commits or removes the output.
//
// Local mode and YARN differ only in where workers come from. Either way some run in this
// process; on YARN a pool of containers brings more.
package master

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/sched"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/staging"
)

// tick is how often time is passed to the scheduler and progress is published.
const tick = 250 * time.Millisecond

// attemptsPerMaster keeps attempt IDs apart, as MRAppMaster does: the shuffle service caches by ID.
const attemptsPerMaster = 1000

// errAbandoned ends a master that must leave everything as it is for its successor.
var errAbandoned = errors.New("this master has been told to stop")

var errKilled = errors.New("the job was killed")

type master struct {
	spec   *staging.Spec
	job    *conf.Job
	number int // 1 for a job's first master
	output commit.Output
	ledger *ledger

	schedule *sched.State
	workers  map[string]*peer
	outputs  mapOutputs
	pool     *pool // nil in local mode
	inbox    chan func()
	stopped  chan struct{}
	inside   sync.WaitGroup // workers in this process

	finish *sched.Finish
	fatal  error
}

func newMaster(spec *staging.Spec, job *conf.Job, files hdfsio.FS, number int) *master {
	return &master{
		spec: spec, job: job, number: number,
		output:  commit.Output{FS: files, Dir: job.Output, JobID: spec.JobID},
		ledger:  newLedger(spec, job, history.Folder{FS: files, Dir: spec.Record}, number),
		workers: map[string]*peer{},
		inbox:   make(chan func(), 1024),
		stopped: make(chan struct{}),
	}
}

// post has the loop run act. It is how every other goroutine reaches the job's state.
func (m *master) post(act func()) {
	select {
	case m.inbox <- act:
	case <-m.stopped:
	}
}

// run takes the job from wherever an earlier master left it to a final status. startWorkers is
// called once there are tasks to hand out. The error is errAbandoned or nil.
func (m *master) run(ctx context.Context, startWorkers func() error) (history.Status, error) {
	if m.number > 1 {
		if status, err := m.ledger.folder.Status(); err == nil && status.State.Final() {
			// Only cleaning up was left to do, and the job's result does not depend on it.
			if status.State == history.Succeeded {
				_ = m.output.Release()
			} else {
				_, _ = m.output.Abort()
			}
			return status, nil
		}
	}
	err := m.runTasks(ctx, startWorkers)
	if errors.Is(err, errAbandoned) {
		return history.Status{}, err
	}
	return m.conclude(err), nil
}

func (m *master) runTasks(ctx context.Context, startWorkers func() error) error {
	defer m.dismissWorkers()
	if err := m.output.Claim(); err != nil {
		return err
	}
	splits := make([]sched.Split, len(m.spec.Splits))
	for i, split := range m.spec.Splits {
		splits[i] = sched.Split{Hosts: split.Hosts, Bytes: split.Length()}
	}
	config, err := sched.Configure(m.job, splits)
	if err != nil {
		return err
	}
	config.Fixed, config.FirstAttempt = m.pool == nil, (m.number-1)*attemptsPerMaster
	if m.number > 1 {
		var publishing bool
		if config.Recovered, publishing, err = m.recover(); err != nil || publishing {
			return err
		}
	}
	m.schedule = sched.New(config)
	if err := startWorkers(); err != nil {
		return err
	}
	return m.loop(ctx)
}

func (m *master) loop(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	m.step(sched.Tick{})
	for m.finish == nil && m.fatal == nil {
		if len(m.inbox) == 0 {
			m.announceMapOutputs()
		}
		select {
		case act := <-m.inbox:
			act()
		case <-ticker.C:
			m.onTick()
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", errKilled, context.Cause(ctx))
		}
	}
	if m.fatal == nil && !m.finish.Success {
		return m.explain(*m.finish)
	}
	return m.fatal
}

func (m *master) onTick() {
	m.dropSilentWorkers()
	m.step(sched.Tick{})
	m.announceMapOutputs()
	status := &m.ledger.status
	status.MapProgress, status.ReduceProgress = m.schedule.Progress()
	if m.pool != nil {
		status.Waiting = m.pool.waitingFor()
		phases := float64(1 + min(m.job.Reduces, 1))
		m.pool.pulse.setProgress((status.MapProgress + (phases-1)*status.ReduceProgress) / phases)
	}
	m.ledger.publish()
}

// step tells the scheduler of one event and does what it says.
func (m *master) step(event sched.Event) {
	if m.finish != nil {
		return
	}
	for _, action := range m.schedule.Step(time.Now(), event) {
		switch action := action.(type) {
		case sched.Start:
			m.start(action)
		case sched.Kill:
			m.kill(action)
		case sched.GrantCommit:
			m.grantCommit(action)
		case sched.Release:
			m.remove(action.Worker)
		case sched.Want:
			m.pool.setWant(action)
		case sched.AvoidNode:
			m.pool.avoid(action)
		case sched.MapReady:
			m.mapReady(action.Attempt)
		case sched.MapLost:
			m.mapLost(action)
		case sched.TaskCommitted:
			m.ledger.count(m.attemptID(action.Attempt))
		case sched.TaskAbandoned:
			m.abandon(action.Task)
		case sched.Finish:
			m.finish = &action
		}
	}
	if m.fatal == nil {
		m.fatal = m.ledger.overLimit
	}
}

func (m *master) explain(finish sched.Finish) error {
	if finish.Attempt != nil {
		m.ledger.status.Culprit = m.attemptID(*finish.Attempt).String()
	} else if m.pool != nil && m.pool.lastLaunchFailure != "" {
		return fmt.Errorf("%s. The last container that did not start: %s", finish.Reason, m.pool.lastLaunchFailure)
	}
	return errors.New(finish.Reason)
}

func (m *master) attemptID(id sched.AttemptID) history.AttemptID {
	return history.AttemptID{Job: m.spec.JobID, Reduce: id.Task.Kind == sched.Reduce, Task: id.Task.Index, Number: id.Number}
}

func scheduleID(id history.AttemptID) sched.AttemptID {
	return sched.AttemptID{Task: sched.TaskID{Kind: kindOf(id), Index: id.Task}, Number: id.Number}
}

func kindOf(id history.AttemptID) sched.Kind {
	if id.Reduce {
		return sched.Reduce
	}
	return sched.Map
}

func phaseOf(job *conf.Job, kind sched.Kind) conf.Phase {
	if kind == sched.Reduce {
		return job.Reduce
	}
	return job.Map
}
