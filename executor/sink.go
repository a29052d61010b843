package executor

import (
	"bufio"
	"io"

	"bobbin/internal/format"
	"bobbin/internal/format/fields"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/typedbytes"
	"bobbin/job/counters"
)

// sink is where a step's records go.
type sink struct {
	write emitFunc
	// writeAll, if set, is a faster way to write several records.
	writeAll func(text []byte, lines []fields.Span) error
	// lines, if set, takes a command's text output in blocks instead.
	lines   stream.BlockWriter
	records int64
	// show, if set, is told the number of records now and then.
	show func(records int64)
}

// shownAs lets watchers see the sink's records under the counter that they will be added to.
func (r *run) shownAs(counter string) func(int64) {
	return func(records int64) { r.Progress.soFar(counter, records) }
}

func (s *sink) emit(key, value []byte) error {
	if s.records++; s.records%recordsPerTick == 0 && s.show != nil {
		s.show(s.records)
	}
	return s.write(key, value)
}

func (s *sink) writeBatch(text []byte, lines []fields.Span) error {
	if s.writeAll != nil {
		return s.writeAll(text, lines)
	}
	for _, line := range lines {
		if err := s.write(line.Key(text), line.Value(text)); err != nil {
			return err
		}
	}
	return nil
}

// drain returns the function that moves a command's output into the sink.
func (s *sink) drain(from *step, limit int64) func(io.Reader) error {
	return func(stdout io.Reader) error {
		switch from.output {
		case rawBytes:
			raw := &rawReader{src: bufio.NewReaderSize(stdout, rawBufferSize), limit: limit}
			defer raw.pair.Free()
			return from.readPairs(raw.next, "raw bytes", s.emit)
		case typedBytes:
			typed := typedbytes.NewReader(stdout, limit)
			defer typed.Close()
			return from.readPairs(typed.Next, "typed bytes", s.emit)
		}
		separator := from.outputSeparator
		if from.output == keyOnlyText {
			separator = nil
		}
		return from.readLines(stdout, limit, func(block []byte, lines int) error {
			if s.records += int64(lines); s.show != nil {
				s.show(s.records)
			}
			if s.lines != nil && from.output == text {
				return s.lines.WriteLines(block, separator, from.keyFields)
			}
			return fields.CutAll(block, separator, from.keyFields, s.writeBatch)
		})
	}
}

// writeOutput gives produce a sink to the attempt's part of the job's output.
func (r *run) writeOutput(k kinds, recordCounter string, produce func(*sink) error) error {
	target := format.Target{Dir: r.OutputDir, FinalDir: r.FinalDir, Partition: r.ID.Task.Index, Key: k.key, Value: k.value}
	if r.phase.isMap && len(r.Split.Parts) == 1 {
		target.InputPath = r.Split.Parts[0].Path
	}
	w, err := r.plan.output.Open(r.FS, target)
	if err != nil {
		return err
	}
	out := &sink{write: w.Write, show: r.shownAs(recordCounter)}
	out.lines, _ = w.(stream.BlockWriter)
	err = produce(out)
	if closeErr := w.Close(); err == nil {
		err = closeErr
	}
	r.written = w.BytesWritten()
	r.count(recordCounter, out.records)
	r.countIn(counters.FileOutput, counters.BytesWritten, w.BytesWritten())
	return err
}
