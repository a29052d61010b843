package executor

import (
	"io"
	"path/filepath"

	"bobbin/internal/format"
	"bobbin/internal/task/builtin"
	"bobbin/internal/task/shuffle"
	"bobbin/internal/task/sorter"
	"bobbin/job/counters"
)

// writeMapOutput gives produce a sink that sorts, and leaves the result for
// the reducers.
func (r *run) writeMapOutput(k kinds, produce func(*sink) error) error {
	if err := r.plan.checkShuffled(k); err != nil {
		return err
	}
	job, err := r.sortJob()
	if err != nil {
		return err
	}
	buffer, err := sorter.NewBuffer(r.sortOptions(), job)
	if err != nil {
		return err
	}
	defer buffer.Close()
	out := &sink{write: buffer.Add, writeAll: buffer.AddAll, show: r.shownAs(counters.MapOutputRecords)}
	// A combiner that changes keys may make the one reducer's records of any others.
	if only := r.Shuffle.only; only != nil && (job.Combine == nil || job.CombineKeepsKeys) {
		out.writeAll, out.write = nil, func(key, value []byte) error {
			if partition, err := job.Partition(key, job.Partitions); err != nil || partition != *only {
				return err
			}
			return buffer.Add(key, value)
		}
	}
	if err = produce(out); err == nil {
		if job.Sketch != nil && job.Combine == nil {
			job.Sketch.Expected = out.records
		}
		err = r.finishMapOutput(buffer, job.Sketch)
	}
	stats := buffer.Stats()
	r.count(counters.MapOutputRecords, out.records)
	r.count(counters.MapOutputBytes, stats.AddedBytes)
	r.count(counters.MapMaterializedBytes, stats.OutputBytes)
	r.count(counters.SpilledRecords, stats.SpilledRecords)
	r.count(counters.CombineInputRecords, 0)
	r.count(counters.CombineOutputRecords, 0)
	return err
}

func (r *run) finishMapOutput(buffer *sorter.Buffer, sketch *sorter.Sketch) error {
	r.Progress.setPhase("sort")
	w := shuffle.Create(append([]string{r.MapOutputDir}, r.OtherMapOutputDirs...), buffer.Size(), r.Shuffle.fetcher.Shelf)
	defer w.Discard()
	var out sorter.Output = w
	if only := r.Shuffle.only; only != nil {
		out = &onePartition{Output: w, kept: *only}
	}
	if err := buffer.Finish(out); err != nil {
		return err
	}
	if err := r.alive(); err != nil {
		return err
	}
	if err := w.Commit(); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mapOutputDir = w.Dir(); sketch != nil {
		r.spread = r.plan.spreadOf(sketch)
	}
	return nil
}

// onePartition leaves all segments but one empty.
type onePartition struct {
	sorter.Output
	kept, ended int
}

func (o *onePartition) Write(p []byte) (int, error) {
	if o.ended != o.kept {
		return len(p), nil
	}
	return o.Output.Write(p)
}

func (o *onePartition) End() error {
	o.ended++
	return o.Output.End()
}

func (o *onePartition) Retract(take func(io.Reader) error) error {
	o.ended = 0
	return o.Output.Retract(take)
}

func (r *run) sortJob() (sorter.Job, error) {
	p := r.plan
	job := sorter.Job{Partitions: p.job.Reduces, Overhead: p.shuffled.prefixSize}
	partitioner, err := p.classes.NewPartitioner(p.shuffled.key, r.openPartitionFile)
	if err != nil {
		return job, err
	}
	if job.Partition = partitioner.Partition; job.Partitions > 1 && r.Shuffle.only == nil {
		job.Sketch = &sorter.Sketch{Group: builtin.PartitionFields(partitioner), Map: r.ID.Task.Index}
	}
	order, err := p.classes.NewOrder(p.shuffled.key)
	if order != nil {
		job.AppendSortKey = order.AppendSortKey
	}
	if p.combiner != nil {
		job.Combine, job.CombineKeepsKeys = r.combine, !p.combiner.isCommand() && builtin.KeepsKeys(p.combiner.name)
	}
	return job, err
}

// prefixSize returns the bytes that Hadoop's serialization adds to a record.
func (k kinds) prefixSize(keyLen, valueLen int) int {
	var prefixes [16]byte
	return len(k.value.AppendPrefix(k.key.AppendPrefix(prefixes[:0], keyLen), valueLen))
}

func (r *run) combine(records sorter.Iterator, emit emitFunc) error {
	in := &reduceInput{run: r, records: records}
	out := &sink{write: emit}
	err := in.reduce(r.plan.combiner, out)
	r.count(counters.CombineInputRecords, in.count)
	r.count(counters.CombineOutputRecords, out.records)
	return err
}

// openPartitionFile opens TotalOrderPartitioner's SequenceFile.
func (r *run) openPartitionFile(path string) (builtin.Records, error) {
	if path == builtin.DefaultPartitionFile {
		path = "file:" + filepath.Join(r.WorkDir, path)
	}
	info, err := r.FS.Stat(path)
	if err != nil {
		return nil, err
	}
	return format.OpenSequenceFile(r.FS, info, r.plan.input.Settings, false)
}
