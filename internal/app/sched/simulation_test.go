package sched

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"bobbin/job/ids"
)

var seeds = flag.Int("seeds", 1500, "how many random jobs to simulate")

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func scatter(r *rand.Rand, splits []Split, nodes int) {
	for i := range splits {
		splits[i].Bytes = r.Int64N(128 << 20)
		for range 3 {
			splits[i].Hosts = append(splits[i].Hosts, fmt.Sprint("n", r.IntN(nodes)))
		}
	}
}

func randomScenario(r *rand.Rand) scenario {
	sc := scenario{
		config: defaultConfig(r.IntN(40), oneOf(r, 0, 1, 3, 12)),
		nodes:  oneOf(r, 1, 2, 3, 8), slots: 1 + r.IntN(4),
		faults:  oneOf(r, 0, 0.02, 0.05, 0.1, 0.25),
		oneSize: r.IntN(2) == 0, lyingQueue: r.IntN(8) == 0,
	}
	c := &sc.config
	scatter(r, c.Maps, sc.nodes)
	for _, p := range []*Phase{&c.Map, &c.Reduce} {
		*p = Phase{oneOf(r, 1, 4, 4, 8), oneOf(r, 0, 0, 30, 100), oneOf(r, 0, 0, 1, 3), r.IntN(3) > 0}
	}
	c.SlowStart, c.ReduceShare = oneOf(r, 0, 0.05, 0.8, 1), oneOf(r, 0, 0.5, 0.5, 1)
	if c.Fixed = r.IntN(5) == 0; c.Fixed {
		sc.nodes = 1
	}
	if r.IntN(5) == 0 {
		c.FirstAttempt = 1000
		if c.Reduces > 0 {
			c.Recovered = []Recovered{{Attempt: ids.Attempt{Task: ids.Task{Kind: ids.Reduce, Index: r.IntN(c.Reduces)}}}}
		} else if len(c.Maps) > 0 {
			c.Recovered = []Recovered{{Attempt: ids.Attempt{Task: ids.Task{Kind: ids.Map, Index: r.IntN(len(c.Maps))}}}}
		}
	}
	return sc
}

func simulateSeed(t *testing.T, seed int) *simulation {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	return simulate(t, randomScenario(r), r)
}

func TestRandomFaults(t *testing.T) {
	ran, succeeded := 0, 0
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			ran++
			if simulateSeed(t, seed).finish.Success {
				succeeded++
			}
		})
	}
	t.Logf("%d of %d jobs succeeded", succeeded, ran)
	if ran > 100 && succeeded < ran*2/3 {
		t.Error("too few jobs survived for the checks on success to mean much")
	}
}

func TestSameEventsGiveSameActions(t *testing.T) {
	for seed := range 50 {
		a, b := simulateSeed(t, seed), simulateSeed(t, seed)
		if a.now != b.now || a.steps != b.steps || a.decisions != b.decisions {
			t.Errorf("seed %d ran in two ways", seed)
		}
	}
}

func simulateHugeJob(t testing.TB) *simulation {
	r := rand.New(rand.NewPCG(1, 0))
	sc := scenario{config: defaultConfig(100_000, 2_000), nodes: 250, slots: 8, faults: 0.005, oneSize: true}
	sc.config.Map.Speculative, sc.config.Reduce.Speculative = true, true
	scatter(r, sc.config.Maps, sc.nodes)
	s := simulate(t, sc, r)
	if !s.finish.Success {
		t.Fatal(s.finish.Reason)
	}
	return s
}

func TestHugeJob(t *testing.T) {
	s := simulateHugeJob(t)
	maps := s.state.Counts(ids.Map)
	t.Logf("took %v; maps %+v; reduces %+v", s.now.Sub(time.Unix(1e9, 0)), maps, s.state.Counts(ids.Reduce))
	if maps.DataLocal < maps.Launched*9/10 {
		t.Errorf("only %d of %d map attempts ran beside their data", maps.DataLocal, maps.Launched)
	}
	if containers := s.serial; containers > maps.Launched/10 {
		t.Errorf("%d containers for %d map attempts", containers, maps.Launched)
	}
}

// BenchmarkHugeJob runs 100,000 maps and 2,000 reducers on 2,000 workers. The
// rates count only the time in Step. The memory is the State's at the end,
// when it remembers every map's output.
func BenchmarkHugeJob(b *testing.B) {
	for b.Loop() {
		s := simulateHugeJob(b)
		b.ReportMetric(float64(s.steps)/s.inStep.Seconds(), "events/s")
		b.ReportMetric(float64(s.decisions)/s.inStep.Seconds(), "decisions/s")
		state := s.state
		*s = simulation{}
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		b.ReportMetric(float64(m.HeapAlloc)/1e6, "state-MB")
		runtime.KeepAlive(state)
	}
}
