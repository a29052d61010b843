package master

import (
	"math/bits"
	"slices"
	"time"

	"bobbin/internal/app/control"
	"bobbin/internal/outcome/history"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	// A watched job has a snapshot each showEvery, or showPerWorker for each worker if that is longer.
	showEvery     = time.Second
	showPerWorker = time.Millisecond
	// saveEvery is how many such gaps a job that nobody watches leaves at least.
	saveEvery = 5
	// mostUnjournalled is how many ended attempts a snapshot has. With more, a watched job's journal is due.
	mostUnjournalled = 100

	// relayAtFirst is how long a new job's workers send stderr in case of a follower whose mark is yet to be seen.
	relayAtFirst = 2 * time.Second
	// One report of each worker has at most relayBudget of stderr together, and mostRelayed alone.
	relayBudget, mostRelayed = 16 << 20, 1 << 20
	// frameBudget is the most stderr that goes with one snapshot.
	frameBudget   = 4 << 20
	chunkOverhead = 100
)

// audience is what a job does for those who watch it, whom it knows only by their marks in its record.
type audience struct {
	since                       time.Time // the job has run
	watchedUntil, followedUntil time.Time
	relay                       int // as the workers have been told

	stderr      []stat.Chunk // since the last snapshot
	stderrBytes int
	frames      int
	shownAt     time.Time
	unsaved     bool // a running attempt has written to stderr since
}

// marked takes what a poll has found.
func (j *job) marked(marks history.Marks) {
	until := j.app.now.Add(history.MarkLasts)
	if marks.Watched {
		j.audience.watchedUntil = until
	}
	if marks.Followed {
		j.audience.followedUntil = until
	}
	j.serveAudience()
}

func (j *job) isWatched() bool  { return j.app.now.Before(j.audience.watchedUntil) }
func (j *job) isFollowed() bool { return j.app.now.Before(j.audience.followedUntil) }

// relay is how many bytes of stderr a worker's report may have just now.
func (j *job) relay() int {
	if !j.isFollowed() && j.app.now.Sub(j.audience.since) >= relayAtFirst {
		return 0
	}
	// It changes only when the number of workers has doubled, since each has to be told.
	return min(max(relayBudget>>bits.Len(uint(len(j.app.all))), stat.StderrTailBytes), mostRelayed)
}

// hear takes the stderr of a report, and puts back the end that a worker leaves out while that stays the same.
func (j *job) hear(w *peer, report control.Report) {
	if p, last := report.Progress, w.running.last; p != nil && p.Attempt == w.running.id {
		if p.StderrBytes == last.StderrBytes && p.Stderr == "" {
			p.Stderr = last.Stderr
		} else {
			j.audience.unsaved = true
		}
	}
	if chunk := report.Stderr; chunk != nil && j.audience.relay > 0 { // what is dropped here is sent again after a relay of 0
		j.audience.keep(*chunk)
	}
}

func (a *audience) keep(chunks ...stat.Chunk) {
	for _, chunk := range chunks {
		a.stderr, a.stderrBytes = append(a.stderr, chunk), a.stderrBytes+len(chunk.Bytes)+chunkOverhead
	}
	if a.stderrBytes > 2*frameBudget {
		a.trim()
	}
}

// trim drops the oldest stderr of the attempts that have the most. A follower sees the gap.
func (a *audience) trim() {
	share := fairShare(frameBudget, a.stderr, func(c stat.Chunk) (ids.Attempt, int) { return c.Attempt, len(c.Bytes) + chunkOverhead })
	var kept []stat.Chunk
	used := map[ids.Attempt]int{}
	a.stderrBytes = 0
	for _, chunk := range slices.Backward(a.stderr) {
		n := min(len(chunk.Bytes), share-used[chunk.Attempt]-chunkOverhead)
		if n <= 0 {
			continue
		}
		if cut := len(chunk.Bytes) - n; cut > 0 {
			chunk.Offset, chunk.Bytes = chunk.Offset+int64(cut), slices.Clone(chunk.Bytes[cut:])
		}
		used[chunk.Attempt] += n + chunkOverhead
		kept, a.stderrBytes = append(kept, chunk), a.stderrBytes+n+chunkOverhead
	}
	slices.Reverse(kept)
	a.stderr = kept
}

// serveAudience tells the workers how much stderr is wanted, and stores a snapshot if one is due.
func (j *job) serveAudience() {
	a, audience := j.app, &j.audience
	if j.schedule == nil || j.phase >= settling {
		return
	}
	if relay := j.relay(); relay != audience.relay {
		if audience.relay = relay; relay == 0 {
			audience.stderr, audience.stderrBytes = nil, 0
		}
		for _, w := range j.busy() {
			a.emit(Send{w.ID, control.Order{Job: j.id, Relay: &relay}})
		}
	}
	gap := max(showEvery, time.Duration(len(a.all))*showPerWorker)
	if !j.isWatched() { // only in case the master is killed too quickly for its Parting
		gap = min(max(a.now.Sub(audience.since)/20, saveEvery*gap), time.Minute)
	}
	wanted := j.isWatched() || audience.unsaved && j.phase == running && a.now.Sub(audience.since) >= gap
	if wanted && j.show.chore == nil && a.now.Sub(audience.shownAt) >= gap {
		a.begin(&j.show, j.snapshot(mostUnjournalled))
	}
}

// showLast reports whether followers have all the stderr of a job whose attempts have ended. If nobody is known
// to follow, it looks for a mark only when the journal has less.
func (j *job) showLast() bool {
	audience := &j.audience
	beyondTail := func(c stat.Chunk) bool { return c.Offset+int64(len(c.Bytes)) > stat.StderrTailBytes }
	if j.show.chore == nil && len(audience.stderr) > 0 && (j.isFollowed() || slices.ContainsFunc(audience.stderr, beyondTail)) {
		unsure := !j.isFollowed()
		audience.followedUntil = j.app.now.Add(history.MarkLasts)
		show := j.snapshot(mostUnjournalled)
		show.IfMarked = unsure
		j.app.begin(&j.show, show)
	}
	return j.show.chore == nil
}

// snapshot has at most so many of the ended attempts that the journal lacks: the latest.
func (j *job) snapshot(mostEnded int) Show {
	audience, running := &j.audience, j.active()
	show := Show{onRecord: j.record, Snapshot: history.Snapshot{
		Master: j.app.config.Master, At: j.app.now, Batches: j.ledger.batches, Counters: j.liveCounters(running),
	}}
	s := &show.Snapshot
	if underWay, ok := j.journal.chore.(Journal); ok {
		s.Batches, s.Ended = s.Batches-1, underWay.Attempts
	}
	s.Ended = slices.Concat(s.Ended, j.ledger.unwritten)
	s.Ended = s.Ended[max(0, len(s.Ended)-mostEnded):]

	relayed := map[ids.Attempt]bool{}
	if j.isFollowed() {
		for _, w := range j.busy() {
			relayed[w.running.id] = w.running.last.Relayed
		}
		if audience.trim(); len(audience.stderr) > 0 {
			audience.frames++
		}
		show.Stderr, audience.stderr, audience.stderrBytes = audience.stderr, nil, 0
	}
	for _, active := range running {
		s.Running = append(s.Running, history.Running{Active: active, Relayed: relayed[active.ID]})
	}
	s.Frames, audience.shownAt, audience.unsaved = audience.frames, j.app.now, false
	return show
}

// shown leaves the stderr of a snapshot that could not be stored to the next, while the job runs.
func (j *job) shown(show Show, err error) {
	audience := &j.audience
	if j.show = (lane{}); err == nil || j.phase != running {
		return
	}
	if audience.unsaved = true; len(show.Stderr) > 0 {
		chunks := slices.Concat(show.Stderr, audience.stderr)
		audience.frames, audience.stderr, audience.stderrBytes = audience.frames-1, nil, 0
		audience.keep(chunks...)
	}
}
