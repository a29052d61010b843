package executor

import (
	"math"
	"sync"
	"sync/atomic"
)

// stderrTailBytes is how much of the end of a program's stderr is kept.
const stderrTailBytes = 4096

// Progress lets another goroutine watch one attempt. The zero value is ready.
type Progress struct {
	ticks    atomic.Int64  // rises with every sign of life
	fraction atomic.Uint64 // a float64's bits
	peakRSS  atomic.Int64

	mu     sync.Mutex
	phase  string
	status string
	tail   []byte
}

// Snapshot is the state of an attempt at one moment.
type Snapshot struct {
	Fraction   float64 // 0 to 1
	Phase      string  // "map", "sort", "shuffle" or "reduce"
	Status     string  // from the last reporter:status line
	PeakRSS    int64   // of the program and its descendants, in bytes
	StderrTail string
}

// Snapshot returns the attempt's state now.
func (p *Progress) Snapshot() Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Snapshot{
		Fraction:   math.Float64frombits(p.fraction.Load()),
		Phase:      p.phase,
		Status:     p.status,
		PeakRSS:    p.peakRSS.Load(),
		StderrTail: string(p.tail),
	}
}

func (p *Progress) tick() { p.ticks.Add(1) }

func (p *Progress) setFraction(f float64) {
	p.fraction.Store(math.Float64bits(min(max(f, 0), 1)))
}

func (p *Progress) notePeak(rss int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.peakRSS.Store(max(rss, p.peakRSS.Load()))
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
	text = text[max(0, len(text)-stderrTailBytes):]
	drop := max(0, len(p.tail)+len(text)-stderrTailBytes)
	p.tail = append(p.tail[:copy(p.tail, p.tail[drop:])], text...)
}
