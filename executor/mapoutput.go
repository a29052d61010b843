package executor

import (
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
	out := &sink{write: buffer.Add, writeAll: buffer.AddAll}
	if err = produce(out); err == nil {
		err = r.finishMapOutput(buffer)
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

func (r *run) finishMapOutput(buffer *sorter.Buffer) error {
	r.Progress.setPhase("sort")
	w := shuffle.Create(append([]string{r.MapOutputDir}, r.OtherMapOutputDirs...), buffer.Size(), r.Shuffle.fetcher.Shelf)
	defer w.Discard()
	if err := buffer.Finish(w); err != nil {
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
	r.mapOutputDir = w.Dir()
	return nil
}

func (r *run) sortJob() (sorter.Job, error) {
	p := r.plan
	job := sorter.Job{Partitions: p.job.Reduces, Overhead: p.shuffled.prefixSize}
	partitioner, err := p.classes.NewPartitioner(p.shuffled.key, r.openPartitionFile)
	if err != nil {
		return job, err
	}
	job.Partition = partitioner.Partition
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
