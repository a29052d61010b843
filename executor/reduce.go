package executor

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"

	"bobbin/internal/sys/vector"
	"bobbin/internal/task/builtin"
	"bobbin/internal/task/sorter"
	"bobbin/job/counters"
)

const (
	// shuffleShare is the part of a reduce attempt's progress that its fetch makes.
	shuffleShare = 1.0 / 3
	// A key longer than longKey is remembered by its digest, to save a copy.
	longKey = 1 << 20
)

// RunReduce runs a reduce attempt, whose output goes to a.OutputDir. The error
// is a *Failure, or the cause of ctx if that ended first.
func (p *Plan) RunReduce(ctx context.Context, a Attempt) (Result, error) {
	if p.job.Reduces == 0 {
		return Result{}, errors.New("the job has no reduce tasks")
	}
	return p.execute(ctx, a, &p.reducer, (*run).runReducer)
}

func (r *run) runReducer() error {
	inbox, err := sorter.NewInbox(r.sortOptions())
	if err != nil {
		return err
	}
	defer inbox.Close()
	if err := r.fetch(inbox); err != nil {
		return err
	}
	r.Progress.setPhase("sort")
	merge, err := inbox.Merge()
	if err != nil {
		return err
	}
	defer merge.Close()
	r.count(counters.SpilledRecords, merge.Spilled())

	r.Progress.setPhase("reduce")
	k, err := r.plan.reducedKinds(r.phase.step)
	if err != nil {
		return err
	}
	in := &reduceInput{run: r, records: merge, fraction: merge.Fraction}
	segments, _ := inbox.Received()
	err = r.writeOutput(k, counters.ReduceOutputRecords, func(out *sink) error {
		if segments == 0 && r.phase.isCommand() {
			return r.runIdle(r.phase.step)
		}
		return in.reduce(r.phase.step, out)
	})
	r.count(counters.ReduceInputGroups, in.groups)
	r.count(counters.ReduceInputRecords, in.count)
	return err
}

func (r *run) fetch(inbox *sorter.Inbox) error {
	r.Progress.setPhase("shuffle")
	r.fetching.Store(true)
	defer r.fetching.Store(false)
	source := &watchedSource{run: r, known: map[int]bool{}}
	var err error
	if r.Maps > 0 {
		err = r.Shuffle.fetcher.Fetch(r.ctx, r.ID.Task.Index, r.Maps, source, inbox)
	}
	segments, size := inbox.Received()
	r.count(counters.ReduceShuffleBytes, size)
	r.count(counters.ShuffledMaps, int64(r.Maps))
	r.count(counters.MergedMapOutputs, int64(segments))
	r.count(counters.FailedShuffles, source.failures.Load())
	if err == nil {
		r.Progress.setFraction(shuffleShare)
	}
	return err
}

// runIdle runs a reducer that has no input. PipeMapRed gives it no collector
// and no reporter, so only its exit status counts.
func (r *run) runIdle(s *step) error {
	dropped := &sink{write: func(_, _ []byte) error { return nil }}
	err := r.pipe(exchange{
		step: s, muted: true, feed: func(*stdinWriter) error { return nil }, drain: dropped.drain(s, r.plan.recordLimit),
	})
	if err == nil && dropped.records > 0 {
		r.notice("a reducer had no input, so what it printed was dropped, as in Hadoop: %d record(s)", dropped.records)
	}
	return err
}

// reduceInput is the sorted records that a reducer or a combiner gets.
type reduceInput struct {
	run      *run
	records  sorter.Iterator
	fraction func() float64 // nil for a combiner

	key           []byte // of the current group
	keyLen        int
	digest        [sha256.Size]byte
	count, groups int64
	untilTick     int
}

func (in *reduceInput) reduce(s *step, out *sink) error {
	in.key = make([]byte, 0, 64)
	if s.isCommand() {
		f := s.inputFraming(in.run.plan.shuffled)
		x := exchange{step: s, feed: func(w *stdinWriter) error { return in.feed(w, f) }, drain: out.drain(s, in.run.plan.recordLimit)}
		if in.fraction != nil {
			x.intake = in.run.newIntake(counters.ReduceInputRecords, shuffleShare, in.here)
		}
		return in.run.pipe(x)
	}
	reducer, err := in.run.plan.newReducer(s)
	if err != nil {
		return err
	}
	return in.push(reducer, out.emit)
}

// next returns the next record, and whether it starts a group. Hadoop's
// ValuesIterator groups by the whole key, whatever the comparator.
func (in *reduceInput) next() (record *sorter.Record, first bool, err error) {
	if record, err = in.records.Next(); record == nil {
		return nil, false, err
	}
	in.count += record.Count
	key := record.Key
	if len(key) > longKey {
		in.digest = sha256.Sum256(key)
		key = in.digest[:]
	}
	if first = in.groups == 0 || len(record.Key) != in.keyLen || !bytes.Equal(key, in.key); first {
		in.key, in.keyLen = vector.Append(in.key[:0], key), len(record.Key)
		in.groups++
	}
	return record, first, in.step()
}

func (in *reduceInput) step() error {
	if in.untilTick--; in.untilTick > 0 {
		return nil
	}
	return in.tick()
}

func (in *reduceInput) tick() error {
	in.untilTick = recordsPerTick
	if in.fraction != nil && !in.run.phase.isCommand() {
		in.run.Progress.setFraction(in.progress())
		in.run.Progress.soFar(counters.ReduceInputRecords, in.count)
	}
	return in.run.alive()
}

func (in *reduceInput) progress() float64 { return shuffleShare + (1-shuffleShare)*in.fraction() }

func (in *reduceInput) here() mark {
	here := mark{fraction: in.progress(), records: in.count, unit: max(in.groups-1, 0)}
	if in.groups > 0 && in.keyLen <= shownStart {
		here.key = bytes.Clone(in.key)
	}
	return here
}

func (in *reduceInput) feed(w *stdinWriter, f *inputFraming) error {
	for {
		record, first, err := in.next()
		if record == nil || err != nil {
			return err
		}
		if pacer, unit := w.intake.pacer, in.groups-1; pacer == nil {
			err = w.writeRecord(f, record.Key, record.Value, record.Count)
		} else {
			if first && pacer.paces(unit) {
				pacer.keys[unit] = in.run.shownKey(record.Key)
			}
			err = pacer.give(w, f, unit, first, record.Key, record.Value, record.Count)
		}
		if err != nil {
			return err
		}
	}
}

func (in *reduceInput) push(reducer builtin.Reducer, emit emitFunc) error {
	add := in.adder(reducer)
	for {
		inGroup := in.groups > 0
		record, first, err := in.next()
		if err == nil && inGroup && (first || record == nil) {
			err = reducer.End(emit)
		}
		if err == nil && first {
			err = reducer.Begin(record.Key)
		}
		if record == nil || err != nil {
			return err
		}
		if err := add(record.Value, record.Count, emit); err != nil {
			return err
		}
	}
}

// adder returns the function that gives a reducer n equal values.
func (in *reduceInput) adder(reducer builtin.Reducer) func(value []byte, n int64, emit emitFunc) error {
	if repeater, ok := reducer.(builtin.RepeatReducer); ok {
		return repeater.AddRepeated
	}
	return func(value []byte, n int64, emit emitFunc) (err error) {
		for ; n > 0 && err == nil; n-- {
			if err = reducer.Add(value, emit); err == nil {
				err = in.step()
			}
		}
		return err
	}
}
