package master

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/control"
	"bobbin/internal/app/transcript"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// A worker is named by its container's number, and 1 is the master's own. An attempt is the job's number and
// then as in the scheduler's transcripts: 2/m3.1. A chore waits until it is told to `do` its work, on a
// store in memory, or to `fail`.
func TestTranscripts(t *testing.T) {
	transcript.Play(t, func(t *testing.T) transcript.Player {
		files := store.New(t.Context(), conf.New(), nil)
		files.Mount("memory:", memory.New())
		return (&player{T: t, files: files, now: time.Unix(1e9, 0), jobs: map[ids.Job]Job{}}).run
	})
}

type player struct {
	*testing.T
	files hdfsio.FS
	now   time.Time
	jobs  map[ids.Job]Job

	app     *App
	asked   yarn.Request
	chores  []Chore
	running map[ids.Attempt]string
}

func (p *player) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *player) number(text string) int {
	n, err := strconv.Atoi(text)
	p.must(err)
	return n
}

func (p *player) jobID(text string) ids.Job {
	return ids.Job{Cluster: 1, Sequence: int32(p.number(text))}
}

func (p *player) worker(text string) string { return p.container(text).String() }

func (p *player) container(text string) yarn.ContainerID {
	return yarn.ContainerID{Number: int64(p.number(text))}
}

func (p *player) first() Job { return p.jobs[p.jobID("1")] }

func (p *player) run(verb string, args []string) (actions []string) {
	switch verb {
	case "job": // NUMBER MAPS [ships=BYTES] PROPERTY...
		p.define(p.jobID(args[0]), p.number(args[1]), args[2:])
	case "master": // NUMBER [shared]
		config := Config{
			Master: p.number(args[0]), Patience: time.Minute, Queue: "q", Manager: p.first().Settings.Manager, Largest: yarn.Size{MemoryMB: 8192, Cores: 4},
			Inside: []Inside{{ID: p.worker("1"), Node: "own:1"}},
		}
		if len(args) > 1 {
			config.Inbox = &Inbox{p.first().Output.History, func(id ids.Job) (Job, error) { return p.jobs[id], nil }}
			config.Localized = p.first().Shipped
		}
		p.app, p.chores, p.running = New(config), nil, map[ids.Attempt]string{}
		return p.step(JobAdded{p.first()})
	case "post":
		_, _, err := p.first().Output.History.Post(0, history.Slot{Job: p.jobID(args[0])})
		p.must(err)
	case "kill":
		j := p.jobs[p.jobID(args[0])]
		_, err := j.Output.History.Decide(history.Verdict{Status: j.Status.Ended(stat.Killed, p.now, "killed")})
		p.must(err)
	case "status":
		status, err := p.jobs[p.jobID(args[0])].Output.History.Status()
		p.must(err)
		actions = slices.Concat([]string{strings.TrimSpace(fmt.Sprint(status.State, " ", status.Diagnostics, status.Waiting))}, status.Notices)
		for _, failure := range status.Failures {
			actions = append(actions, strings.Join(strings.Fields(fmt.Sprintln(short(failure.ID), failure.Outcome, failure.Ended, failure.Cause)), " "))
		}
	case "wait":
		wait, err := time.ParseDuration(args[0])
		p.must(err)
		for end := p.now.Add(wait); p.now.Before(end); {
			p.now = p.now.Add(tick)
			actions = append(actions, p.step(Tick{})...)
		}
	default:
		return p.step(p.event(verb, args))
	}
	return actions
}

func (p *player) define(id ids.Job, maps int, properties []string) {
	args := []string{"-D", "mapreduce.job.reduces=0"}
	for _, property := range properties {
		args = append(args, "-D", property)
	}
	job, err := conf.ParseStreaming(append(args, "-input", "in", "-output", "memory:/"+id.String(), "-mapper", "cat"), conf.New())
	p.must(err)
	spec := &staging.Spec{JobID: id, Record: "memory:/jobs/" + id.String(), Props: job.Props, Splits: slices.Repeat([]hdfsio.Split{{Hosts: []string{"data"}}}, maps)}
	spec.Binaries = []staging.Resource{{Size: 99e6}}
	if size := job.Props.Get("ships"); size != "" {
		spec.Shipped = []staging.Resource{{Path: size, Size: int64(p.number(size))}}
	}
	p.must(p.files.MkdirAll(spec.Record, 0))
	p.jobs[id], err = NewJob(spec, job, p.files)
	p.must(err)
}

func (p *player) event(verb string, args []string) Event {
	switch verb {
	case "beat":
		return Allocated{Response: p.news(args)}
	case "replaced":
		return Allocated{Err: yarn.ErrAttemptOver}
	case "refused": // [label]
		if len(args) > 0 {
			return Allocated{Err: yarn.ErrBadLabel}
		}
		return Allocated{Err: errors.New("too large")}
	case "node-away":
		return LaunchFailed{p.worker(args[0]), yarn.ErrNodeAway}
	case "joined":
		return Joined{p.worker(args[0])}
	case "hung-up":
		return HungUp{p.worker(args[0])}
	case "launch-failed":
		return LaunchFailed{p.worker(args[0]), errors.New("no answer")}
	case "succeeded", "failed", "killed":
		for id, worker := range p.running {
			if short(id) == args[0] {
				return Reported{worker, control.Report{Ended: &stat.Attempt{ID: id, Outcome: stat.Outcome(strings.ToUpper(verb)), Shuffle: "port"}}}
			}
		}
	case "do", "fail":
		at := slices.IndexFunc(p.chores, func(chore Chore) bool { return strings.HasPrefix(p.describe(chore), strings.Join(args, " ")) })
		if at < 0 {
			break
		}
		chore := p.chores[at]
		if p.chores = slices.Delete(p.chores, at, at+1); verb == "do" {
			return chore.Do()
		}
		return Done{Job: p.jobID(args[1]), Chore: chore, Err: errors.New("the store is away")}
	}
	p.Fatalf("%s %s cannot happen", verb, args)
	return nil
}

// news reads grant=WORKER[@NODE], recall=WORKER, draining=NODE, lost=NODE, room=MB, cores=FREE and
// WORKER=EXIT_STATUS. A worker is on the node of its own number, unless it says otherwise.
func (p *player) news(args []string) yarn.Response {
	news := yarn.Response{ClusterNodes: 2, Headroom: yarn.Size{MemoryMB: 4096}}
	for _, arg := range args {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "grant":
			ask := p.asked.Asks[0]
			worker, node, _ := strings.Cut(value, "@")
			news.Granted = append(news.Granted, yarn.Container{ID: p.container(worker), Node: cmp.Or(node, "node"+worker) + ":1", Size: ask.Size, Priority: ask.Priority})
		case "recall":
			news.Recalled = append(news.Recalled, p.container(value))
		case "draining":
			news.DrainingNodes = append(news.DrainingNodes, yarn.Node{Address: value + ":1"})
		case "lost":
			news.UnusableNodes = append(news.UnusableNodes, yarn.Node{Address: value + ":1", State: "LOST"})
		case "room":
			news.Headroom.MemoryMB = p.number(value)
		case "cores":
			news.CountsCores, news.Headroom.Cores = true, p.number(value)
		default:
			news.Completed = append(news.Completed, yarn.Completion{ID: p.container(name), ExitStatus: p.number(value)})
		}
	}
	return news
}

func (p *player) step(event Event) (actions []string) {
	for _, action := range p.app.Step(p.now, event) {
		switch action := action.(type) {
		case Chore:
			p.chores = append(p.chores, action)
		case Ask:
			p.asked = action.Request
		case Send:
			if action.Order.Relay != nil { // see live_test.go
				continue
			}
			if start := action.Order.Start; start != nil {
				p.running[start.Attempt] = action.Worker
			}
		}
		actions = append(actions, p.describe(action))
	}
	return actions
}

func short(id ids.Attempt) string {
	return fmt.Sprintf("%d/%c%d.%d", id.Job.Sequence, "mr"[id.Task.Kind], id.Task.Index, id.Number)
}

func (p *player) describe(action Action) string {
	number := func(worker string) int { return p.number(worker[strings.LastIndexByte(worker, '_')+1:]) }
	switch a := action.(type) {
	case Ask:
		text := "heartbeat"
		for _, ask := range a.Request.Asks {
			text += fmt.Sprintf(" ask=%dx%dMB", ask.Count, ask.Size.MemoryMB)
			if ask.Priority < 10_000 {
				text += " first"
			}
			if ask.NodeLabel != "" {
				text += fmt.Sprint(" label=", ask.NodeLabel, " near=", ask.Hosts)
			}
		}
		for _, id := range a.Request.Release {
			text += fmt.Sprint(" release=", id.Number)
		}
		return text
	case Launch:
		text := fmt.Sprint("launch ", a.Container.ID.Number)
		for _, resource := range a.Shipped {
			text += " ships=" + resource.Path
		}
		return text
	case Send:
		return fmt.Sprintf("tell %d: %s", number(a.Worker), describeOrder(a.Order))
	case Drop:
		return fmt.Sprint("drop ", number(a.Worker))
	case Exit:
		if a.Err != nil {
			return "exit and leave all as it is: " + a.Err.Error()
		}
		return fmt.Sprint("exit ", a.End.Result)
	case ReadInbox:
		return map[bool]string{false: "read", true: "close"}[a.Close] + fmt.Sprint(" inbox ", a.Slot)
	}
	chore := reflect.ValueOf(action)
	text := fmt.Sprint(strings.ToLower(chore.Type().Name()), " ", chore.FieldByName("Output").FieldByName("Job").FieldByName("Sequence"))
	switch a := action.(type) {
	case Decide:
		text += " " + string(a.Proposed.Status.State)
	case Settle:
		text += " " + string(a.Verdict.Status.State)
	}
	return text
}

func describeOrder(order control.Order) string {
	switch {
	case order.Start != nil:
		return "start " + short(order.Start.Attempt)
	case order.Kill != nil:
		return "kill " + short(*order.Kill)
	case order.MapOutputs != nil:
		return fmt.Sprint(len(order.MapOutputs), " map output(s)")
	case order.Key != nil:
		return fmt.Sprint("learn job ", order.Job.Sequence, " and its key")
	case order.Forget:
		return fmt.Sprint("forget job ", order.Job.Sequence)
	}
	return fmt.Sprint("learn job ", order.Job.Sequence)
}
