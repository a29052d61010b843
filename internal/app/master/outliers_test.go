package master

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/hdfsio"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// played is an attempt that starts, works and ends by the script.
type played struct {
	reduce      bool
	index       int
	number      int
	host        string
	start, took int // seconds
	cores       float64
	waits       string
	file        string
	bytes       int64
	spread      *stat.Spread
	killed      bool
}

func (p played) id() ids.Attempt {
	id := ids.Attempt{Task: ids.Task{Index: p.index}, Number: p.number}
	if p.reduce {
		id.Task.Kind = ids.Reduce
	}
	return id
}

// play returns the job's last status, and the second in which each remark came.
func play(status stat.Status, attempts []played) (_ stat.Status, seconds []int) {
	return playJob(Job{}, status, attempts)
}

func playJob(job Job, status stat.Status, attempts []played) (_ stat.Status, seconds []int) {
	end := 0
	for _, p := range attempts {
		if end = max(end, p.start+p.took); !p.reduce && p.index == len(job.Splits) {
			job.Splits = append(job.Splits, hdfsio.Split{Parts: []hdfsio.Part{{Path: "/in/" + p.file, Length: p.bytes}}})
		}
	}
	o := newOutliers(job)
	at := func(second int) time.Time { return time.Unix(int64(1000+second), 0) }
	for now := 0; now <= end; now++ {
		var active []stat.Active
		for _, p := range attempts {
			var set counters.Set
			set.Add(counters.Task, counters.CPUMillis, int64(1000*p.cores*float64(now-p.start)))
			set.Add(counters.Task, counters.ReduceShuffleBytes, p.bytes)
			if now == p.start+p.took && !p.killed {
				o.add(stat.Attempt{ID: p.id(), Host: p.host, Started: at(p.start), Finished: at(now), Counters: set, Spread: p.spread})
			} else if now >= p.start && now < p.start+p.took {
				active = append(active, stat.Active{ID: p.id(), Host: p.host, Started: at(p.start), Phase: "map", Cores: p.cores, Waits: p.waits, Counters: set})
			}
		}
		if o.look(&status, at(now), active, o.phases[ids.Map].count == len(job.Splits)); now == end {
			o.conclude(&status)
		}
		for len(seconds) < len(status.Remarks) {
			seconds = append(seconds, now)
		}
	}
	return status, seconds
}

// tasks returns n attempts that work for two seconds on hosts a and b in turn, as changed.
func tasks(n int, change func(i int, p *played)) (attempts []played) {
	for i := range n {
		p := played{index: i, host: string(rune('a' + i%2)), took: 2, cores: 1, bytes: 1e6}
		change(i, &p)
		attempts = append(attempts, p)
	}
	return attempts
}

func first(change func(*played)) func(int, *played) {
	return func(i int, p *played) {
		if i == 0 {
			p.took = 60
			change(p)
		}
	}
}

// shuffled returns two maps with the same spread, and four reducers that follow them.
func shuffled(spread stat.Spread, change func(int, *played)) []played {
	return append(tasks(2, func(_ int, p *played) { p.spread = &spread }), tasks(4, func(i int, p *played) {
		p.reduce, p.start = true, 2
		change(i, p)
	})...)
}

func hot(records int64) stat.Spread {
	return stat.Spread{Records: []int64{7 * records, records, records, records}, Keys: []stat.KeyCount{{Text: "the", Records: 6 * records}, {Sum: 1, Reducer: 1, Text: "of", Records: records}}}
}

func TestEachCauseIsNamedOnceWhileItLasts(t *testing.T) {
	asleep := func(p *played) { p.cores, p.waits = 0, "other" }
	byFields := hot(100)
	byFields.ByFields = true
	for name, test := range map[string]struct {
		attempts []played
		want     string
		by       int // second
	}{
		"a larger input":    {tasks(4, first(func(p *played) { p.bytes = 30e6 })), `^map 0 .* On a it has run for 7s, against a median of 2s: its input is larger, 30.0 MB against 1.0 MB.*mapreduce.job.maps`, 7},
		"a gzip file":       {tasks(2, first(func(p *played) { p.bytes, p.file = 30e6, "x.gz" })), `^map 0 .*/in/x.gz cannot be split.*\.bz2`, 7},
		"large and dozing":  {tasks(4, first(func(p *played) { p.bytes, p.cores, p.waits = 30e6, 0, "other" })), `^map 0 .*its input is larger`, 7},
		"a waiting program": {tasks(4, first(asleep)), `^map 0 .*waiting, not working.*a network call`, 7},
		"a slow store":      {tasks(4, first(func(p *played) { p.cores, p.waits = 0, "input" })), `^map 0 .*its input is slow to come`, 7},
		"costly records":    {tasks(4, first(func(*played) {})), `^map 0 .*has computed for 12s, against 2s.*--save-input`, 12},
		"a slow node": {tasks(9, func(i int, p *played) {
			if p.host == "b" {
				p.took = 60
			}
		}), `^node b is slow: 4 of its 4 map task`, 7},
		"a node that fills up slowly": {tasks(9, func(i int, p *played) {
			if p.host == "b" {
				p.start, p.took, p.cores, p.waits = min(i-1, 4), 60, 0, "other"
			}
		}), `^node b is slow: 4 of its 4 .*mounts`, 9},
		"an overloaded node": {tasks(4, first(func(p *played) { p.host, p.cores = "c", 0.05 })), `^node c is slow: 1 of its 1 map`, 7},
		"a backup wins": {append(tasks(4, first(func(p *played) { p.took, p.killed = 10, true })), played{number: 1, host: "b", start: 8, took: 2, cores: 1}),
			`^node a seems slow: map 0 had run there for 9s when its backup on b did the same work in 2s`, 10},
		"a backup wins early":  {append(tasks(4, first(func(p *played) { p.took, p.killed = 7, true })), played{number: 1, host: "b", start: 5, took: 2, cores: 1}), `^node a seems slow`, 7},
		"a hot key":            {shuffled(hot(100), first(func(*played) {})), `^reducer 0 .*1400 records against 200, because of the hot key "the" \(60% of all records\)\. Add a combiner`, 9},
		"a hot key, foreseen":  {shuffled(hot(1e6), first(func(*played) {})), `^reducer 0 has far more to do .*"the" \(60%`, 2},
		"a quick hot key":      {shuffled(hot(100), func(int, *played) {}), `^reducer 0 has more records than its peers, because of the hot key "the" \(60% of all records\)$`, 4},
		"hot partition fields": {shuffled(byFields, first(func(*played) {})), `^reducer 0 .*"the".*partition on more`, 9},
		"a poor partitioner":   {shuffled(stat.Spread{Records: hot(1e6).Records}, first(func(*played) {})), `^reducer 0 .*no one key stands out`, 2},
		"large values":         {shuffled(stat.Spread{Records: []int64{99, 99, 99, 99}}, first(func(p *played) { p.bytes = 50e6 })), `^reducer 0 .*50.0 MB against 1.0 MB, since some keys have large values`, 9},
		"a waiting reducer":    {shuffled(stat.Spread{Records: []int64{99, 99, 99, 99}}, first(asleep)), `^reducer 0 .*waiting, not working`, 9},
		"peers come later": {tasks(3, func(i int, p *played) {
			if p.host, p.start = "a", 58+2*i; i == 0 {
				p.start, p.took, p.cores, p.waits = 0, 60, 0, "other"
			}
		}), `^map 0 .* it took 1m0s.*waiting, not working`, 64},
	} {
		status, seconds := play(stat.Status{}, test.attempts)
		if len(status.Remarks) != 1 || !regexp.MustCompile(test.want).MatchString(status.Remarks[0]) || seconds[0] != test.by {
			t.Errorf("%s: after %v seconds, %q", name, seconds, status.Remarks)
			continue
		}
		if again, _ := play(stat.Status{Remarks: status.Remarks}, test.attempts); len(again.Remarks) != 1 {
			t.Errorf("%s: a later master says %q", name, again.Remarks)
		}
	}
}

func TestNoFalseAlarm(t *testing.T) {
	for name, attempts := range map[string][]played{
		"a short job":      tasks(4, first(func(p *played) { p.took, p.bytes = 6, 1e9 })),
		"one task":         tasks(1, first(func(p *played) { p.cores, p.waits = 0, "other" })),
		"all wait":         tasks(4, func(i int, p *played) { p.took, p.cores, p.waits = 50+i, 0, "other" }),
		"a few are empty":  tasks(8, func(i int, p *played) { p.took, p.bytes = 60*min(i/3, 1), int64(min(i/3, 1))*1e6 }),
		"a built-in class": tasks(4, first(func(p *played) { p.host, p.cores = "c", 0 })),
		"a busy machine": tasks(8, func(i int, p *played) {
			if p.host = "a"; i > 5 {
				p.took, p.cores = 60, 0.03
			}
		}),
		"a busy cluster": tasks(12, func(i int, p *played) {
			if i > 7 {
				p.took, p.cores = 60, 0.03
			}
		}),
		"reducers wait for maps": append(tasks(2, func(_ int, p *played) { p.took = 60 }), tasks(4, func(i int, p *played) {
			if p.reduce, p.start = true, 60; i == 0 {
				p.start, p.took, p.cores, p.waits = 0, 62, 0, "other"
			}
		})...),
		"a hot key among a few records": shuffled(hot(4), func(int, *played) {}),
	} {
		if status, _ := play(stat.Status{}, attempts); status.Remarks != nil {
			t.Errorf("%s: %q", name, status.Remarks)
		}
	}
}

func TestASearchForBadRecordsIsNotTakenForWaiting(t *testing.T) {
	var setsAside Job
	setsAside.Settings.MaxRejected = 1
	failed := func(index int) stat.Status {
		return stat.Status{Failures: []stat.Attempt{{ID: played{index: index}.id(), BadRecord: new(stat.BadRecord)}}}
	}
	for name, test := range map[string]struct {
		job    Job
		status stat.Status
		want   bool
	}{"records are set aside": {job: setsAside, want: true}, "a retry": {status: failed(0), want: true}, "another task's retry": {status: failed(1)}} {
		status, _ := playJob(test.job, test.status, tasks(4, first(func(p *played) { p.cores, p.waits = 0, "input" })))
		if len(status.Remarks) != 1 || strings.Contains(status.Remarks[0], "search for bad records") != test.want {
			t.Errorf("%s: %q", name, status.Remarks)
		}
	}
}

func TestRemarksAreFew(t *testing.T) {
	status, _ := play(stat.Status{}, tasks(300, func(i int, p *played) {
		if i%3 == 0 {
			p.took, p.cores, p.waits = 60, 0, "other"
		}
	}))
	if len(status.Remarks) != remarksOfACause {
		t.Errorf("%d remarks:\n%s", len(status.Remarks), strings.Join(status.Remarks, "\n"))
	}
}

func TestAStatusHasHotKeysAndPartitions(t *testing.T) {
	attempts := shuffled(hot(100), func(int, *played) {})
	status, _ := play(stat.Status{Reduces: 4}, attempts[:3])
	if !slices.Equal(status.HotKeys, []stat.HotKey{{Key: "the", Share: 0.6}}) || !slices.Equal(status.Partitions, []int64{1400, 200, 200, 200}) {
		t.Errorf("hot keys %v, partitions %v", status.HotKeys, status.Partitions)
	}
	if status, _ = play(stat.Status{Reduces: 4}, attempts); len(status.HotKeys) != 1 || status.Partitions != nil {
		t.Errorf("at the end: hot keys %v, partitions %v", status.HotKeys, status.Partitions)
	}
}

func TestALateKeyOutlastsTheEarlyOnes(t *testing.T) {
	var s spread
	for m := range 20_000 {
		one := &stat.Spread{Records: []int64{100, 100}}
		for k := range 15 {
			one.Keys = append(one.Keys, stat.KeyCount{Sum: uint64(1 + (15*m+k)%(900+m/10_000*1e9)), Records: 10})
		}
		if m >= 10_000 {
			one.Records[1], one.Keys = 500, append(one.Keys, stat.KeyCount{Reducer: 1, Text: "late", Records: 400})
		}
		if s.add(one); len(s.keys) > 2*keptKeys {
			t.Fatalf("%d keys are kept", len(s.keys))
		}
	}
	if got := s.sumUp(); len(got) != 1 || fmt.Sprintf("%s %.2f", got[0].Key, got[0].Share) != "late 0.50" {
		t.Errorf("got %v", got)
	}
}

// BenchmarkLook is one second of a job of 100,000 maps and 2,000 reducers on 2,000 workers, with 20 maps ending.
func BenchmarkLook(b *testing.B) {
	o, now := newOutliers(Job{Splits: slices.Repeat([]hdfsio.Split{{Parts: []hdfsio.Part{{Length: 1}}}}, 100_000)}), time.Unix(1000, 0)
	one, active := &stat.Spread{Records: make([]int64, 2000)}, make([]stat.Active, 2000)
	for i := range active {
		active[i] = stat.Active{ID: played{index: i}.id(), Host: fmt.Sprint(i / 10), Started: now.Add(-time.Duration(i) * time.Second / 20), Phase: "map"}
	}
	finish := func(n int) {
		for range n {
			o.add(stat.Attempt{ID: played{index: 9999}.id(), Started: now.Add(-30 * time.Second), Finished: now, Spread: one})
		}
	}
	finish(50_000)
	var status stat.Status
	for b.Loop() {
		finish(20)
		o.look(&status, now, active, false)
	}
}
