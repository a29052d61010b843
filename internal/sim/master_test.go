package sim

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"bobbin/internal/app/master"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

// masterModel stands for the loop around a real master.App.
type masterModel struct {
	*process
	app    *application
	number int
	state  *master.App

	containers  []*container // by number
	news        yarn.Response
	unheard     []yarn.ContainerID // releases that yarn.Master would repeat
	cutOffUntil time.Time          // from the ResourceManager

	workers map[string]*workerModel // that are connected
	ended   map[ids.Job]bool        // as far as this master knows
	wakeAt  time.Time

	lastWork  map[ids.Job]time.Time // when a job's chore of claiming or preparing last came back
	confirmed time.Time             // when YARN last took this master for the application's
}

func newMaster(app *application) *masterModel {
	name := fmt.Sprintf("master %d of %d", app.masters, app.report.ID.Sequence)
	m := &masterModel{process: app.newProcess(name), app: app, number: app.masters, workers: map[string]*workerModel{}, ended: map[ids.Job]bool{}, lastWork: map[ids.Job]time.Time{}}
	config := master.Config{Master: m.number, Patience: time.Minute}
	if m.number == 1 {
		config.Inside = []master.Inside{{ID: "inside", Node: "own:1", Host: "own"}}
	}
	config.Manager = master.Manager{HeartbeatInterval: time.Second, ManagerPatience: 20 * time.Second}
	if app.shared {
		config.Inbox = &master.Inbox{Folder: app.first.history(m.files), Open: func(id ids.Job) (master.Job, error) {
			m.sleep(m.latency)
			return m.job(id).forMaster(m.files), nil
		}}
	}
	m.state = master.New(config)
	m.workers["inside"] = newWorker(m, "inside", m.process, &node{host: "own", address: "own:1"})
	m.onDeath = func() {
		for _, c := range m.containers {
			if c.process != nil {
				m.world.within(time.Second, c.process.die)
			}
		}
		m.world.within(2*time.Second, func() { app.replaceMaster(m) })
	}
	m.tell(master.JobAdded{Job: app.first.forMaster(m.files)})
	return m
}

func (m *masterModel) tell(event master.Event) {
	for _, action := range m.state.Step(m.now, event) {
		m.carryOut(action)
	}
	if wake := m.state.Wake(); m.wakeAt.IsZero() || wake.Before(m.wakeAt) {
		m.must(wake.After(m.now) || m.dead, "%s wants to be woken at once", m.name)
		m.wakeAt = wake
		m.at(wake, func() {
			if m.wakeAt.Equal(wake) {
				m.wakeAt = time.Time{}
				m.tell(master.Tick{})
			}
		})
	}
}

func (m *masterModel) carryOut(action master.Action) {
	switch action := action.(type) {
	case master.Ask:
		m.world.within(m.latency, func() { m.heartbeat(action.Request) })
	case master.Launch:
		m.launch(m.containers[action.Container.ID.Number])
	case master.Send:
		m.must(!m.ended[action.Order.Job] || action.Order.Forget, "%s sent an order of %v after its end", m.name, action.Order.Job)
		w := m.workers[action.Worker]
		w.orders.send(w.process, func() { w.obey(action.Order) })
	case master.Drop:
		if w := m.workers[action.Worker]; w != nil {
			delete(m.workers, action.Worker)
			w.orders.send(w.process, w.die)
		}
	case master.Exit:
		m.logf("%s exits: %+v", m.name, action)
		if action.Err == nil && m.app.master == m {
			m.app.end(yarn.Finished, action.End.Result)
		}
		m.die()
	case master.Chore:
		m.doChore(action)
	}
}

func (m *masterModel) heartbeat(request yarn.Request) {
	if m.now.Before(m.cutOffUntil) {
		m.world.at(m.cutOffUntil, func() { m.heartbeat(request) })
		return
	}
	response, err := m.yarn.allocate(m, request)
	if err == nil {
		m.confirmed = m.now
	}
	m.within(m.latency, func() { m.tell(master.Allocated{Response: response, Err: err}) })
}

func (m *masterModel) doChore(chore master.Chore) {
	var job ids.Job
	if output := reflect.ValueOf(chore).FieldByName("Output"); output.IsValid() {
		job = output.Interface().(commit.Output).Job
	}
	if _, settles := chore.(master.Settle); settles {
		m.ended[job] = true
	}
	if _, decides := chore.(master.Decide); decides {
		m.must(!m.confirmed.Before(m.lastWork[job]), "%s decides on %v without a fresh heartbeat", m.name, job)
	}
	m.spawn(job, func() {
		removals := 0
		if job != (ids.Job{}) {
			removals = m.job(job).output.removals
		}
		done := chore.Do()
		switch chore.(type) {
		case master.Prepare:
			m.lastWork[job] = m.now
		case master.Claim:
			m.lastWork[job] = m.now
			if done.Err == nil && done.Verdict == nil {
				m.job(job).claimed(removals)
			}
		case master.Settle:
			if end, err := commit.Noted(done.End, done.Err); err == nil {
				m.job(job).reported(m.name, end)
			}
		}
		m.at(m.now, func() { m.tell(done) })
	})
}

func (m *masterModel) launch(c *container) {
	id := c.ID.String()
	if m.mishap("a container does not start", m.faults.failure/4) {
		m.within(time.Second, func() { m.tell(master.LaunchFailed{Worker: id, Err: errors.New("no NodeManager answers")}) })
		return
	}
	m.world.within(3*time.Second, func() {
		if c.ended || c.node.lost {
			return
		}
		c.process = m.newProcess(id)
		w := newWorker(m, id, c.process, c.node)
		c.process.onDeath = func() {
			if w.running != nil && !c.ended {
				w.running.job.blame(w.running.id.Task)
			}
			w.reports.send(m.process, func() { m.tell(master.HungUp{Worker: id}) })
			m.yarn.stop(c, 1)
		}
		w.reports.send(m.process, func() {
			m.workers[id] = w
			m.tell(master.Joined{Worker: id})
		})
		w.showLife()
	})
}
