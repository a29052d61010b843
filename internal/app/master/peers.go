package master

import (
	"context"
	"fmt"
	"strings"
	"time"

	"bobbin/internal/app/control"
	"bobbin/internal/app/sched"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
)

// peer is the master's view of a worker.
type peer struct {
	sched.WorkerUp
	container string
	granted   yarn.Container  // zero for a worker in this process
	conn      *control.Worker // nil until it has said hello
	running   *running
	told      int       // how much of the map output log it has
	deadline  time.Time // when its silence becomes its loss; zero for a worker in this process
}

// running is an attempt that has been started.
type running struct {
	id         history.AttemptID
	started    time.Time
	last       control.Progress
	killReason string
}

// startInside adds a worker that runs in this process.
func (m *master) startInside(ctx context.Context, runtime *worker.Runtime, up sched.WorkerUp, container string) {
	toWorker, toMaster := control.Pipe()
	m.inside.Go(func() { runtime.Serve(ctx, toMaster) })
	w := &peer{WorkerUp: up, container: container, conn: toWorker}
	m.workers[up.ID] = w
	go m.listen(w, toWorker)
	m.step(up)
}

// listen passes a worker's reports to the loop.
func (m *master) listen(w *peer, conn *control.Worker) {
	for {
		report, err := conn.Receive()
		m.post(func() {
			switch {
			case m.workers[w.ID] != w:
			case err != nil:
				m.disconnected(w)
			default:
				m.onReport(w, report)
			}
		})
		if err != nil {
			return
		}
	}
}

func (m *master) onReport(w *peer, report control.Report) {
	if !w.InMaster {
		w.deadline = time.Now().Add(m.pool.patience)
	}
	switch {
	case w.running == nil:
	case report.Progress != nil && report.Progress.Attempt == w.running.id:
		w.running.last = *report.Progress
		m.step(sched.Progressed{Attempt: scheduleID(w.running.id), Fraction: report.Progress.Fraction, Shuffled: report.Progress.Shuffled})
	case report.AskCommit != nil:
		m.step(sched.CommitAsked{Attempt: scheduleID(*report.AskCommit)})
	case report.FetchFailed != nil:
		m.fetchFailed(*report.FetchFailed)
	case report.Ended != nil && report.Ended.Outcome == history.AttemptLost:
		m.lose(w, *report.Ended)
		m.pool.endHeadStart()
	case report.Ended != nil:
		id := scheduleID(w.running.id)
		m.endAttempt(w, *report.Ended)
		outcome := sched.Killed
		switch report.Ended.Outcome {
		case history.AttemptSucceeded:
			outcome = sched.Succeeded
		case history.AttemptFailed:
			outcome = sched.Failed
			if m.pool != nil {
				m.pool.endHeadStart() // the retry is to go to another node
			}
		}
		m.step(sched.AttemptEnded{Attempt: id, Outcome: outcome})
	}
}

// endAttempt completes the record of a worker's attempt with what only the master knows.
func (m *master) endAttempt(w *peer, ended history.Attempt) {
	id := w.running.id
	ended.ID, ended.Host, ended.Node, ended.Container = id.String(), w.Host, w.Node, w.container
	ended.Started, ended.Finished = w.running.started, time.Now()
	if ended.Outcome == history.AttemptKilled {
		ended.Cause = w.running.killReason
	}
	if ended.Command == "" && ended.Outcome != history.AttemptSucceeded {
		phase := phaseOf(m.job, kindOf(id))
		ended.Command = phase.Command + phase.Class
	}
	if ended.Input == "" && !id.Reduce {
		ended.Input = m.spec.Splits[id.Task].String()
	}
	w.running = nil
	m.ledger.add(ended)
}

func (m *master) start(start sched.Start) {
	w, id := m.workers[start.Worker], m.attemptID(start.Attempt)
	w.running = &running{id: id, started: time.Now()}
	order := control.Start{Attempt: id}
	if id.Reduce {
		m.catchUp(w)
	} else {
		order.Split = m.spec.Splits[id.Task]
	}
	w.conn.Send(control.Order{Start: &order})
}

func (m *master) kill(kill sched.Kill) {
	if w := m.workers[kill.Worker]; w != nil && w.running != nil {
		w.running.killReason = kill.Reason
		w.conn.Send(control.Order{Kill: m.attemptID(kill.Attempt).String()})
	}
}

func (m *master) grantCommit(grant sched.GrantCommit) {
	m.workers[grant.Worker].conn.Send(control.Order{Commit: m.attemptID(grant.Attempt).String()})
}

// remove forgets a worker and gives its container back.
func (m *master) remove(id string) {
	w := m.workers[id]
	if w == nil {
		return
	}
	delete(m.workers, id)
	if w.conn != nil {
		w.conn.Close()
	}
	if !w.InMaster {
		m.pool.forget(w)
	}
}

// lose handles a worker that went without being released. ended explains it.
func (m *master) lose(w *peer, ended history.Attempt) {
	if w.running != nil {
		ended.Stderr, ended.PeakRSS = w.running.last.Stderr, max(ended.PeakRSS, w.running.last.PeakRSS)
		m.endAttempt(w, ended)
	}
	m.remove(w.ID)
	if w.conn != nil {
		m.step(sched.WorkerLost{ID: w.ID, Charged: ended.Outcome == history.AttemptFailed})
		return
	}
	m.pool.lastLaunchFailure = strings.TrimSpace(fmt.Sprintf("%s on %s: %s %s", w.ID, w.Node, ended.Ended, ended.Cause))
	if ended.Outcome == history.AttemptFailed {
		m.ledger.notice("a container did not start: " + m.pool.lastLaunchFailure)
		m.step(sched.LaunchFailed{Node: w.Node})
	}
	m.pool.reportCapacity()
}

// exitStatusWait is how long YARN gets to say why a worker hung up. Only the container's exit
// status tells preemption, which is free, from a memory kill, which is not.
const exitStatusWait = 10 * time.Second

func (m *master) disconnected(w *peer) {
	if !w.InMaster {
		w.deadline = time.Now().Add(min(exitStatusWait, m.pool.patience))
		m.pool.hurry()
	}
}

func (m *master) dropSilentWorkers() {
	now := time.Now()
	for _, w := range m.workers {
		if w.deadline.IsZero() || now.Before(w.deadline) {
			continue
		}
		if w.conn == nil {
			m.lose(w, history.Attempt{Outcome: history.AttemptFailed, Cause: "its worker never reached the master at " + m.pool.address +
				": if a firewall lies between the nodes, set yarn.app.mapreduce.am.job.client.port-range to ports that it lets through"})
		} else {
			m.lose(w, history.Attempt{Outcome: history.AttemptLost, Cause: "the master lost contact with the worker"})
		}
	}
}

// dismissWorkers returns once no user's program runs in this process.
func (m *master) dismissWorkers() {
	close(m.stopped)
	if m.pool != nil {
		m.pool.setWant(sched.Want{})
	}
	for id, w := range m.workers {
		if w.running != nil {
			m.endAttempt(w, history.Attempt{Outcome: history.AttemptKilled, Stderr: w.running.last.Stderr})
		}
		m.remove(id)
	}
	m.inside.Wait()
}
