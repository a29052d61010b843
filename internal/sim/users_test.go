package sim

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/master"
	"bobbin/internal/app/sched"
	"bobbin/internal/client"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// output is a folder that one job after another, or several at once, want to write.
type output struct {
	dir      string
	removals int // by its user
	jobs     []*job
}

// job is what the simulation knows of one.
type job struct {
	*world
	id        ids.Job
	output    *output
	app       *application // nil until it has been submitted
	settings  master.Settings
	splits    []hdfsio.Split
	sideFiles bool

	started  map[ids.Attempt]bool
	servedBy map[ids.Attempt]*node
	failures map[ids.Task]int

	holds    int  // the output's removals when its claim succeeded, plus one
	killed   bool // someone has tried to
	tampered bool // someone has taken files away during its life
	wasWhole bool
	end      *stat.Status
	watched  bool // a client has seen its end
}

func (w *world) job(id ids.Job) *job { return w.jobs[id.Sequence-1] }

func (w *world) newJob(o *output) *job {
	r := w.rand
	j := &job{
		world: w, id: ids.Job{Cluster: 1, Sequence: int32(len(w.jobs) + 1)}, output: o, sideFiles: !w.large && r.IntN(3) == 0,
		started: map[ids.Attempt]bool{}, servedBy: map[ids.Attempt]*node{}, failures: map[ids.Task]int{},
	}
	j.splits = make([]hdfsio.Split, w.maps)
	for i := range j.splits {
		j.splits[i] = hdfsio.Split{Parts: []hdfsio.Part{{Path: "in", Length: 1 + r.Int64N(1000)}}, Hosts: []string{fmt.Sprint("n", r.IntN(w.nodeCount))}}
	}
	s := defaultSettings()
	s.Schedule.Reduces, s.Schedule.SlowStart, s.Marker = w.reduces, oneOf(r, 0.05, 1), r.IntN(5) > 0
	s.RunsTasks, s.SmallBytes = r.IntN(3) > 0, oneOf[int64](r, 0, 1<<30)
	for kind, phase := range []*sched.Phase{&s.Schedule.Map, &s.Schedule.Reduce} {
		if !w.large {
			*phase = sched.Phase{MaxAttempts: oneOf(r, 1, 4, 4, 4), MaxFailedPercent: oneOf(r, 0, 0, 0, 50), Speculative: r.IntN(3) > 0}
			size := yarn.Size{MemoryMB: oneOf(r, 1024, 1024, 2048), Cores: 1}
			s.Phases[kind].Needs, s.Phases[kind].Container = size, size
		}
	}
	j.settings = s
	w.jobs, o.jobs = append(w.jobs, j), append(o.jobs, j)
	return j
}

var defaultSettings = sync.OnceValue(func() master.Settings {
	job, err := conf.ParseStreaming([]string{"-input", "in", "-output", "out", "-mapper", "cat"}, conf.New())
	if err != nil {
		panic(err)
	}
	return master.ReadSettings(job.Props.Read(), job)
})

func (j *job) history(files hdfsio.FS) history.Folder {
	return history.Folder{FS: files, Dir: "memory:/jobs/" + j.id.String()}
}

func (j *job) commit(files hdfsio.FS) commit.Output {
	return commit.Output{FS: files, Dir: j.output.dir, Job: j.id, History: j.history(files), Serial: true}
}

func (j *job) unstarted() stat.Status {
	return stat.Status{JobID: j.id, State: stat.Waiting, Output: j.output.dir, Maps: len(j.splits), Reduces: j.settings.Schedule.Reduces}
}

func (j *job) forMaster(files hdfsio.FS) master.Job {
	return master.Job{Status: j.unstarted(), Settings: j.settings, Splits: j.splits, Output: j.commit(files), Spec: []byte("spec")}
}

func (j *job) isFinal(task ids.Task) bool {
	return task.Kind == ids.Reduce || j.settings.Schedule.Reduces == 0
}

func (j *job) filesOf(task ids.Task) (names []string) {
	if j.isFinal(task) {
		names = append(names, fmt.Sprint("part-", task.Index))
	}
	if j.sideFiles && task.Index < 2 {
		names = append(names, "side/"+task.String())
	}
	return names
}

func (j *job) blame(task ids.Task) { j.failures[task]++ }

// submit stands for the client's submission, which is not simulated but for the inbox.
func (j *job) submit() {
	record := j.history(j.files)
	j.must(cmp.Or(j.files.MkdirAll(record.Dir, 0), record.SetProgress(j.unstarted())) == nil, "the record cannot be made")
	shared := j.pool
	if shared == nil {
		j.startAlone()
		return
	}
	submitter := j.newProcess("the submitter of " + j.id.String())
	submitter.onDeath = func() { // its receipt has the ID, by which the next run kills it
		j.app = shared
		j.kill()
		j.watch()
	}
	submitter.spawn(ids.Job{}, func() {
		at, slot, err := shared.first.history(submitter.files).Ticket(j.id).Post(shared.nextSlot)
		switch shared.nextSlot = at; {
		case err != nil:
			submitter.die()
		case slot.Closed:
			j.startAlone()
		default:
			j.seen["a job joins an application"]++
			j.app = shared
			j.watch()
		}
	})
}

func (j *job) startAlone() {
	if j.app = j.yarn.submit(j, j.sharing); j.sharing {
		j.pool = j.app
	}
	j.watch()
}

func (j *job) client(p *process) *client.Job {
	return &client.Job{ID: j.id, App: j.app.report.ID, Shared: j.app.shared, Record: j.history(nil).Dir, FS: p.files, Cluster: j.yarn, Serial: true}
}

// watch is a client that waits, and is started again if it dies.
func (j *job) watch() {
	p := j.newProcess("a watcher of " + j.id.String())
	p.onDeath = func() { j.within(5*time.Second, j.watch) }
	p.spawn(j.id, func() {
		for watching := j.client(p); ; j.sleep(max(j.taskTime, 2*time.Second)) {
			if status, err := watching.Status(context.Background()); err == nil && status.State.Final() {
				j.reported(p.name, status)
				j.sawEnd()
				return
			}
		}
	})
}

func (j *job) kill() {
	j.killed = true
	p := j.newProcess("a killer of " + j.id.String())
	p.spawn(j.id, func() {
		if status, err := j.client(p).Kill(context.Background()); err == nil {
			j.reported(p.name, status)
			j.must(status.State.Final(), "a kill returned %s", status.State)
			j.sawEnd()
		}
	})
}

// sawEnd may have the user run the job again, having removed the output or not.
func (j *job) sawEnd() {
	first := !j.watched
	if j.watched = true; first && len(j.jobs) < j.maxJobs && j.rand.IntN(3) > 0 {
		j.within(time.Second, func() {
			if j.end.State == stat.Succeeded || j.rand.IntN(2) == 0 {
				j.removeOutput(j.output)
			}
			j.newJob(j.output).submit()
		})
	}
}

func (w *world) removeOutput(o *output) {
	w.logf("the user removes %s", o.dir)
	for _, j := range o.jobs {
		j.wasWhole = j.wasWhole || j.flawOfOutput(nil) == ""
		j.tampered = true
	}
	o.removals++
	_ = w.files.RemoveAll(o.dir)
}

// meddle is what users and their sweepers do in one second. They are drawn to a commit.
func (w *world) meddle(eagerness float64) {
	j := oneOf(w.rand, w.jobs...)
	if j.app != nil && w.mishap("a kill comes", eagerness*w.faults.kill) {
		j.kill()
	}
	if len(w.jobs) < w.maxJobs && w.mishap("the user removes the output and runs again", eagerness*w.faults.rerun) {
		w.removeOutput(j.output)
		w.newJob(j.output).submit()
	}
	if w.mishap("a sweeper takes a file", eagerness*w.faults.rerun) {
		if attempts, _ := w.files.List(hdfsio.Dir(j.commit(nil).AttemptDir(ids.Attempt{}))); len(attempts) > 0 {
			j.tampered = true
			_ = w.files.RemoveAll(oneOf(w.rand, attempts...).Path)
		}
	}
}

func (w *world) meddleEachSecond() {
	if w.meddle(1); w.now.Before(w.calm) {
		w.at(w.now.Add(time.Second), w.meddleEachSecond)
	}
}
