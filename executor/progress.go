package executor

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"bobbin/job/counters"
	"bobbin/job/stat"
)

const (
	stderrTailBytes = stat.StderrTailBytes
	// stderrKeptBytes is how much of a program's stderr can wait for Relay.
	stderrKeptBytes = 1 << 20
)

// Progress lets another goroutine watch one attempt. The zero value is ready.
type Progress struct {
	ticks    atomic.Int64  // rises with every sign of life
	fraction atomic.Uint64 // a float64's bits
	peakRSS  atomic.Int64

	mu       sync.Mutex
	phase    string
	status   string
	measured Measures
	partial  map[string]int64 // counters of the framework that are added only when their step ends

	stderr      []byte // its end
	stderrBytes int64
	relayed     int64
}

// Snapshot is the state of an attempt at one moment.
type Snapshot struct {
	Fraction    float64 // 0 to 1
	Phase       string  // "map", "sort", "shuffle" or "reduce"
	Status      string  // from the last reporter:status line
	PeakRSS     int64   // of the program and its descendants, in bytes
	StderrTail  string
	StderrBytes int64 // in all, less reporter lines
	Measures
}

// Measures are taken five times a second. A built-in mapper or reducer has only Counters.
type Measures struct {
	CPU      time.Duration // of the attempt's programs so far
	Cores    float64       // how many they have kept busy in the last seconds
	RSS      int64
	Waits    string       // as in [stat.Active]
	Counters counters.Set // not to be changed
}

// Snapshot returns the attempt's state now.
func (p *Progress) Snapshot() Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Snapshot{
		Fraction:    math.Float64frombits(p.fraction.Load()),
		Phase:       p.phase,
		Status:      p.status,
		PeakRSS:     p.peakRSS.Load(),
		StderrTail:  string(p.stderr[max(0, len(p.stderr)-stderrTailBytes):]),
		StderrBytes: p.stderrBytes,
		Measures:    p.measured,
	}
}

// Relay returns the stderr that no earlier call has, or the last limit bytes of that, and its offset in the
// whole. Only the last MiB is kept for it. After a limit of 0 it starts over.
func (p *Progress) Relay(limit int) (offset int64, text []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if limit == 0 {
		p.relayed = 0
		return 0, nil
	}
	n := min(p.stderrBytes-p.relayed, int64(min(limit, len(p.stderr), stderrKeptBytes)))
	p.relayed = p.stderrBytes
	return p.stderrBytes - n, append(text, p.stderr[len(p.stderr)-int(n):]...)
}

func (p *Progress) tick() { p.ticks.Add(1) }

func (p *Progress) setFraction(f float64) {
	p.fraction.Store(math.Float64bits(min(max(f, 0), 1)))
}

// soFar shows how far a counter of the framework has come before it is counted.
func (p *Progress) soFar(name string, n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.partial == nil {
		p.partial = map[string]int64{}
	}
	p.partial[name] = n
}

// note takes over the Counters that it is given.
func (p *Progress) note(m Measures) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, n := range p.partial {
		m.Counters.Add(counters.Task, name, max(0, n-m.Counters.Get(counters.Task, name)))
	}
	p.measured = m
	p.peakRSS.Store(max(m.RSS, p.peakRSS.Load()))
}

func (p *Progress) setPhase(phase string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.phase = phase
}

func (p *Progress) setStatus(status string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = status
}

func (p *Progress) appendStderr(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.stderr) > stderrKeptBytes*3/2 {
		p.stderr = p.stderr[:copy(p.stderr, p.stderr[len(p.stderr)-stderrKeptBytes:])]
	}
	p.stderr = append(p.stderr, text...)
	p.stderrBytes += int64(len(text))
}
