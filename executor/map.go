package executor

import (
	"context"
	"fmt"
	"math"

	"bobbin/internal/format"
	"bobbin/job/counters"
)

// recordsPerTick is how many records a loop of ours handles between signs of life.
const recordsPerTick = 1024

// RunMap runs a map attempt. Its output goes to a.MapOutputDir, or to
// a.OutputDir if the job has no reducers. The error is a *Failure, or the
// cause of ctx if that ended first.
func (p *Plan) RunMap(ctx context.Context, a Attempt) (Result, error) {
	return p.execute(ctx, a, &p.mapper, func(r *run) error {
		err := r.runMapper(func(k kinds, produce func(*sink) error) error {
			if p.job.Reduces == 0 {
				return r.writeOutput(k, counters.MapOutputRecords, produce)
			}
			return r.writeMapOutput(k, produce)
		})
		if err != nil || len(a.rejected) == 0 {
			return err
		}
		if err := r.writeRejected(); err != nil {
			return fmt.Errorf("cannot write the bad records to %s: %w", RejectedFolder, err)
		}
		return nil
	})
}

// mapInput is an open split.
type mapInput struct {
	format.Reader
	run     *run
	records int64
	unit    int64 // the index of the last record, counting those that are left out
}

// runMapper opens the split and has deliver call produce, which runs the
// mapper into a sink for records of the given kinds.
func (r *run) runMapper(deliver func(k kinds, produce func(*sink) error) error) error {
	r.Progress.setPhase("map")
	reader, err := r.plan.input.Open(r.FS, r.Split)
	if err != nil {
		return err
	}
	defer reader.Close()
	in := &mapInput{Reader: reader, run: r, unit: -1}
	r.inputKinds = kindsOf(in.Kinds())
	defer in.report()

	s := r.phase.step
	if s.isCommand() {
		return deliver(s.output.kinds(), func(out *sink) error {
			x := exchange{step: s, feed: in.feed, drain: out.drain(s, r.plan.recordLimit)}
			x.intake = r.newIntake(counters.MapInputRecords, 0, func() mark { return mark{fraction: in.Progress(), records: in.records} })
			if enough := r.plan.enoughRecords; enough < math.MaxInt64 {
				x.printedEnough = func() bool { return out.records >= enough }
			}
			return r.pipe(x)
		})
	}
	mapper, err := r.plan.classes.NewMapper(s.name, r.inputKinds.key, r.inputKinds.value)
	if err != nil {
		return err
	}
	return deliver(kindsOf(mapper.Kinds()), func(out *sink) error {
		emit := out.emit
		return in.each(func(key, value []byte) error { return mapper.Map(key, value, emit) })
	})
}

func (in *mapInput) feed(w *stdinWriter) error {
	f := in.run.phase.inputFraming(in.run.inputKinds)
	if pacer := w.intake.pacer; pacer != nil {
		return in.each(func(key, value []byte) error { return pacer.give(w, f, in.unit, true, key, value, 1) })
	}
	blocks, ok := in.Reader.(format.BlockReader)
	if !ok || !f.ignoreKey || !f.asIs || in.run.Split.Records > 0 || len(in.run.Without) > 0 {
		return in.each(func(key, value []byte) error { return w.writeRecord(f, key, value, 1) })
	}
	for {
		block, records, err := blocks.NextLines()
		if err != nil {
			return format.UnlessEOF(err)
		}
		in.records += int64(records)
		file, end := blocks.Origin()
		if err := w.writeFrom(file, end, block); err != nil {
			return err
		}
	}
}

func (in *mapInput) each(take emitFunc) error {
	for without := in.run.Without; in.run.Split.Records <= 0 || in.unit+1 < in.run.Split.Records; {
		key, value, err := in.Next()
		if err != nil {
			return format.UnlessEOF(err)
		}
		if in.unit++; len(without) > 0 && without[0] == in.unit {
			without = without[1:]
			continue
		}
		if in.records++; in.records%recordsPerTick == 0 || len(key)+len(value) > stdinBufferSize {
			if !in.run.phase.isCommand() {
				in.run.Progress.setFraction(in.Progress())
				in.run.Progress.soFar(counters.MapInputRecords, in.records)
			}
			if err := in.run.alive(); err != nil {
				return err
			}
		}
		if err := take(key, value); err != nil {
			return err
		}
	}
	return nil
}

func (in *mapInput) report() {
	in.run.count(counters.MapInputRecords, in.records)
	in.run.countIn(counters.FileInput, counters.BytesRead, in.BytesRead())
	if n := in.Skipped(); n > 0 {
		in.run.notice("%s", in.run.plan.input.SkipNotice(n))
	}
}
