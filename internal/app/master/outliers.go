package master

import (
	"cmp"
	"slices"
	"time"

	"bobbin/hdfsio"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	// A task stands out at this many times its peers' median, if that is enough to matter.
	standsOut     = 3
	notableTime   = 5 * time.Second // beyond the median
	notableVolume = 100_000         // records

	lookEvery = time.Second
	// recentPeers bounds the work of a look, which is otherwise a pass over the running attempts.
	recentPeers = 1024
	// idleCores is what a program may use and still be waiting, as one that polls does.
	idleCores = 0.25
	// maxPartitions bounds the sizes that a status lists.
	maxPartitions = 2000
)

// outliers finds the tasks that are far slower than their peers. causes.go says why they are.
type outliers struct {
	splits    []hdfsio.Split
	setsAside bool // bad records
	phases    [2]peers
	spread    spread
	running   map[ids.Task]figures // each task's oldest attempt, as of the last look
	beaten    []figures            // since then, by backups on other hosts

	lookedAt   time.Time
	mapsBusyAt time.Time // until when reducers have had to wait
	remarks    [causes]int
}

// peers are the tasks of one kind that have finished.
type peers struct {
	count   int
	recent  []figures
	slowest figures // it may have finished before there was anything to compare it with
}

// figures are the evidence on one attempt.
type figures struct {
	id             ids.Attempt
	host           string
	took, cpu      time.Duration
	bytes, records int64 // of its input

	phase    string // "" once it has finished
	progress float64
	waits    string // as in stat.Active, at the last look
	idle     int    // rises with each look that finds its program waiting, and falls otherwise
	backup   *figures
}

func newOutliers(job Job) outliers {
	return outliers{splits: job.Splits, setsAside: job.Settings.MaxRejected > 0}
}

func (o *outliers) figuresOf(id ids.Attempt, host string, started, now time.Time, set counters.Set) figures {
	f := figures{id: id, host: host, cpu: time.Duration(set.Get(counters.Task, counters.CPUMillis)) * time.Millisecond}
	if id.Task.Kind == ids.Map {
		f.took, f.bytes, f.records = now.Sub(started), o.splits[id.Task.Index].Length(), set.Get(counters.Task, counters.MapInputRecords)
		return f
	}
	f.took = max(0, min(now.Sub(started), now.Sub(cmp.Or(o.mapsBusyAt, started))))
	f.bytes, f.records = set.Get(counters.Task, counters.ReduceShuffleBytes), set.Get(counters.Task, counters.ReduceInputRecords)
	if o.spread.maps == len(o.splits) && o.spread.records != nil {
		f.records = o.spread.records[id.Task.Index]
	}
	return f
}

// add takes the one attempt that counts for its task.
func (o *outliers) add(attempt stat.Attempt) {
	task := attempt.ID.Task
	if task.Kind == ids.Map && attempt.Finished.After(o.mapsBusyAt) {
		o.mapsBusyAt = attempt.Finished
	}
	if attempt.Spread != nil {
		o.spread.add(attempt.Spread)
	}
	f, p := o.figuresOf(attempt.ID, attempt.Host, attempt.Started, attempt.Finished, attempt.Counters), &o.phases[task.Kind]
	if seen, ok := o.running[task]; ok && seen.id == f.id {
		f.waits, f.idle = seen.waits, seen.idle
	} else if ok && seen.host != f.host && lags(seen.took, f.took) {
		seen.backup = new(f)
		o.beaten = append(o.beaten, seen)
	}
	if p.count++; f.took > p.slowest.took {
		p.slowest = f
	}
	p.remember(f)
}

func (p *peers) remember(f figures) {
	p.recent = append(p.recent[max(0, len(p.recent)+1-recentPeers):], f)
}

func farSlower(took, usual time.Duration) bool {
	return took >= standsOut*usual && took >= usual+notableTime
}

// lags is enough to count against a node, since a backup ends most attempts before they are far slower.
func lags(took, usual time.Duration) bool { return took >= 2*usual && took >= usual+notableTime/2 }

// lookForOutliers is called on every tick.
func (j *job) lookForOutliers() {
	if o, now := &j.ledger.outliers, j.app.now; now.Sub(o.lookedAt) >= lookEvery {
		o.look(&j.ledger.status, now, j.active(), j.schedule.Counts(ids.Map).Done == len(j.Splits))
	}
}

// conclude adds what has come too late for a look.
func (o *outliers) conclude(status *stat.Status) {
	o.look(status, o.lookedAt, nil, o.phases[ids.Map].count == len(o.splits) || o.phases[ids.Reduce].count > 0)
	o.mentionHottest(status)
	if o.phases[ids.Reduce].count == status.Reduces {
		status.Partitions = nil // the reducers' counters have them
	}
}

// look adds to the status what there is to say now.
func (o *outliers) look(status *stat.Status, now time.Time, active []stat.Active, mapsDone bool) {
	if o.lookedAt = now; !mapsDone {
		o.mapsBusyAt = now
	}
	o.lookAtSpread(status, mapsDone)
	suspects := o.follow(now, active)
	for _, f := range o.beaten {
		// A retry is no backup.
		if !slices.ContainsFunc(status.Failures, func(failure stat.Attempt) bool { return failure.ID == f.id }) {
			o.phases[f.id.Task.Kind].remember(f)
			o.explain(status, f, &comparison{usual: *f.backup})
		}
	}
	o.beaten = nil
	for kind, running := range suspects {
		p := &o.phases[kind]
		if len(running) > 0 && running[0].took >= notableTime || p.slowest.took >= notableTime {
			o.judge(status, p, running)
		}
	}
}

// follow returns the running tasks of each kind, the oldest first.
func (o *outliers) follow(now time.Time, active []stat.Active) (byKind [2][]figures) {
	before := o.running
	o.running = make(map[ids.Task]figures, len(active))
	for _, a := range active {
		f := o.figuresOf(a.ID, a.Host, a.Started, now, a.Counters)
		f.phase, f.progress, f.waits = cmp.Or(a.Phase, "start"), a.Progress, a.Waits
		if last := before[a.ID.Task]; last.id == f.id {
			// Input that moves along briskly is only being outrun by its program.
			if a.Cores < idleCores && f.waits != "" && (f.waits != "input" || f.progress-last.progress < 0.01) {
				f.idle = min(last.idle+1, 6)
			} else {
				f.idle = max(last.idle-2, 0)
			}
		}
		if other, twin := o.running[a.ID.Task]; !twin || f.took > other.took {
			o.running[a.ID.Task] = f
		}
	}
	for task, f := range o.running {
		byKind[task.Kind] = append(byKind[task.Kind], f)
	}
	for _, running := range byKind {
		slices.SortFunc(running, func(a, b figures) int {
			return cmp.Or(cmp.Compare(b.took, a.took), cmp.Compare(a.id.Task.Index, b.id.Task.Index))
		})
	}
	return byKind
}

// judge compares nothing until half of the tasks that have started are finished, since the first to finish are the quickest.
func (o *outliers) judge(status *stat.Status, p *peers, running []figures) {
	middle := (p.count + len(running) - 1) / 2
	if middle >= p.count {
		return
	}
	c := compare(p.recent, running, middle*len(p.recent)/p.count)
	for _, f := range append(running, p.slowest) {
		if farSlower(f.took, c.usual.took) {
			o.explain(status, f, c)
		}
	}
}

// lookAtSpread warns of a reducer as soon as it is sure to have far more records than the others.
func (o *outliers) lookAtSpread(status *stat.Status, mapsDone bool) {
	s := &o.spread
	// A summary sorts the reducers, so it waits for a few percent more maps.
	if s.maps > s.summedUp+s.summedUp/32 || mapsDone && s.maps > s.summedUp {
		hot := s.sumUp()
		// A later master has not seen the maps of earlier ones, and the first few may be unlike the rest.
		if 2*s.maps > len(o.splits) {
			status.HotKeys = hot
		}
		if len(s.records) <= maxPartitions && s.maps == o.phases[ids.Map].count {
			status.Partitions = slices.Clone(s.records)
		}
	}
	if !mapsDone || s.warned || 2*s.maps <= len(o.splits) {
		return
	}
	s.warned = true
	var heavy []int
	for reducer, n := range s.records {
		if n >= max(notableVolume, standsOut*s.median) {
			heavy = append(heavy, reducer)
		}
	}
	slices.SortStableFunc(heavy, func(a, b int) int { return cmp.Compare(s.records[b], s.records[a]) })
	for _, reducer := range heavy[:min(len(heavy), remarksOfACause)] {
		task := ids.Task{Kind: ids.Reduce, Index: reducer}
		cause, why := o.reducerInput(status, figures{id: ids.Attempt{Task: task}, records: s.records[reducer]}, figures{records: s.median})
		o.say(status, cause, nameOf(task), "has far more to do than its peers: "+why)
	}
}
