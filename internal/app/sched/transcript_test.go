package sched

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/app/transcript"
	"bobbin/job/ids"
)

// m3.1 is the second attempt at map 3.
func TestTranscripts(t *testing.T) { transcript.Play(t, newPlayer) }

func newPlayer(t *testing.T) transcript.Player { return (&player{T: t, now: time.Unix(1e9, 0)}).run }

type player struct {
	*testing.T
	state *State
	now   time.Time
}

func (p *player) run(verb string, args []string) []string {
	switch verb {
	case "job":
		p.state = New(p.config(args))
		return p.step(Tick{})
	case "wait":
		var results []string
		for second := 1; second <= p.number(strings.TrimSuffix(args[0], "s")); second++ {
			p.now = p.now.Add(time.Second)
			for _, result := range p.step(Tick{}) {
				results = append(results, fmt.Sprintf("+%ds %s", second, result))
			}
		}
		return results
	case "report":
		maps, reduces := p.state.Progress()
		return []string{
			fmt.Sprintf("map %.0f%% %+v", 100*maps, p.state.Counts(ids.Map)),
			fmt.Sprintf("reduce %.0f%% %+v", 100*reduces, p.state.Counts(ids.Reduce)),
		}
	}
	return p.step(p.event(verb, args))
}

func (p *player) event(verb string, args []string) Event {
	has := func(word string) bool { return slices.Contains(args, word) }
	switch verb {
	case "up":
		e := WorkerUp{ID: args[0], Node: args[2], Host: args[2], Maps: !has("reduces-only"), Reduces: !has("maps-only"), InMaster: has("in-master")}
		if !e.Maps {
			e.AskedFor = ids.Reduce
		}
		return e
	case "crashed", "preempted":
		return WorkerLost{args[0], verb == "crashed"}
	case "retire":
		return Retire{args[0]}
	case "launch-failed":
		return LaunchFailed{args[0]}
	case "node-lost":
		return NodeLost{args[0]}
	case "progress":
		return Progressed{Attempt: p.attempt(args[0]), Fraction: float64(p.number(strings.TrimSuffix(args[1], "%"))) / 100}
	case "shuffled":
		return Progressed{Attempt: p.attempt(args[0]), Shuffled: true}
	case "succeeded":
		return AttemptEnded{Attempt: p.attempt(args[0]), Outcome: Succeeded}
	case "failed":
		return AttemptEnded{Attempt: p.attempt(args[0]), Outcome: Failed}
	case "bad-record":
		return AttemptEnded{Attempt: p.attempt(args[0]), Outcome: Failed, ByInput: true}
	case "too-many":
		return AttemptEnded{Attempt: p.attempt(args[0]), Outcome: Failed, Fatal: "too many"}
	case "killed":
		return AttemptEnded{Attempt: p.attempt(args[0]), Outcome: Killed}
	case "cannot-fetch":
		return FetchFailed{p.attempt(args[0]), p.attempt(args[1]), "refused"}
	case "cluster":
		var e Capacity
		fields := map[string]*int{"nodes": &e.Nodes, "room": &e.Headroom[ids.Map], "starting": &e.Starting[ids.Map]}
		for _, arg := range args {
			name, value, _ := strings.Cut(arg, "=")
			*fields[name] = p.number(value)
		}
		return e
	}
	p.Fatalf("unknown event %q", verb)
	return nil
}

func defaultConfig(maps, reduces int) Config {
	phase := conf.Phase{MaxAttempts: 4}
	return Config{Settings: ReadSettings(conf.New().Read(), &conf.Job{Reduces: reduces, Map: phase, Reduce: phase}), Maps: make([]Split, maps)}
}

func (p *player) config(args []string) Config {
	c := defaultConfig(0, 0)
	numbers := map[string]*int{
		"reduces": &c.Reduces, "attempts": &c.Map.MaxAttempts, "tolerate": &c.Map.MaxFailedPercent,
		"map-limit": &c.Map.RunningLimit, "reduce-limit": &c.Reduce.RunningLimit, "first": &c.FirstAttempt,
	}
	for _, arg := range args {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "maps":
			c.Maps = make([]Split, p.number(value))
		case "split": // BYTES@HOST,HOST
			bytes, hosts, _ := strings.Cut(value, "@")
			c.Maps = append(c.Maps, Split{strings.Split(hosts, ","), int64(p.number(bytes))})
		case "slowstart":
			c.SlowStart = float64(p.number(strings.TrimSuffix(value, "%"))) / 100
		case "recovered": // TASK@NODE
			task, node, _ := strings.Cut(value, "@")
			c.Recovered = append(c.Recovered, Recovered{p.attempt(task + ".0"), node})
		case "speculative":
			c.Map.Speculative, c.Reduce.Speculative = true, true
		case "fixed":
			c.Fixed = true
		default:
			*numbers[name] = p.number(value)
		}
	}
	return c
}

func (p *player) number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		p.Fatal(err)
	}
	return n
}

func (p *player) attempt(text string) ids.Attempt {
	index, number, _ := strings.Cut(text[1:], ".")
	return ids.Attempt{Task: ids.Task{Kind: ids.Kind(strings.IndexByte("mr", text[0])), Index: p.number(index)}, Number: p.number(number)}
}

func (p *player) step(e Event) []string {
	var results []string
	for _, action := range p.state.Step(p.now, e) {
		results = append(results, describe(action))
	}
	return results
}

func short(a ids.Attempt) string {
	return fmt.Sprintf("%c%d.%d", "mr"[a.Task.Kind], a.Task.Index, a.Number)
}

func describe(action Action) string {
	switch a := action.(type) {
	case Start:
		if a.Speculative {
			return fmt.Sprintf("start backup %s on %s", short(a.Attempt), a.Worker)
		}
		return fmt.Sprintf("start %s on %s", short(a.Attempt), a.Worker)
	case Kill:
		return fmt.Sprintf("kill %s: %s", short(a.Attempt), a.Reason)
	case Release:
		return "release " + a.Worker
	case Want:
		if len(a.Hosts) > 0 {
			return fmt.Sprintf("want maps=%d reduces=%d near %v", a.Maps, a.Reduces, a.Hosts)
		}
		return fmt.Sprintf("want maps=%d reduces=%d", a.Maps, a.Reduces)
	case Accept:
		return "accept " + short(a.Attempt)
	case MapLost:
		return fmt.Sprintf("withdraw %s: %s", short(a.Attempt), a.Reason)
	case AvoidNode:
		if a.Avoid {
			return "avoid " + a.Node
		}
		return "readmit " + a.Node
	case TaskAbandoned:
		return "abandon " + a.Last.Task.String()
	case Finish:
		if a.Success {
			return "job succeeded"
		}
		if a.Attempt != nil {
			return fmt.Sprintf("job failed with %s: %s", short(*a.Attempt), a.Reason)
		}
		return "job failed: " + a.Reason
	}
	return fmt.Sprintf("%#v", action)
}
