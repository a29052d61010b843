package shuffle

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
)

// The NodeManager reads map output through its group. Folders inherit that
// group by the setgid bit, which a chmod would clear, so modes are given only
// at creation.
const (
	dirMode  = 0o750
	fileMode = 0o640

	unfinished = ".tmp"
)

var writeBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 128<<10) }}

// Writer writes one map attempt's output: Begin, Write and End for every
// partition in order, empty ones included, and then Commit or Discard.
type Writer struct {
	dir       string
	file      *os.File
	buf       *bufio.Writer
	extents   []extent
	size      int64
	start     int64
	checksum  uint32
	committed bool
}

// Create starts map output in dir, which it makes if need be.
func Create(dir string) (*Writer, error) {
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return nil, fmt.Errorf("creating map output: %w", err)
	}
	file, err := os.OpenFile(filepath.Join(dir, dataName+unfinished), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return nil, fmt.Errorf("creating map output: %w", err)
	}
	buf := writeBuffers.Get().(*bufio.Writer)
	buf.Reset(file)
	return &Writer{dir: dir, file: file, buf: buf}, nil
}

// Begin starts the next partition.
func (w *Writer) Begin() { w.start, w.checksum = w.size, 0 }

// Write adds to the current partition. The checksum is fastest on blocks of some kilobytes.
func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.buf.Write(p)
	w.checksum = crc32.Update(w.checksum, crc32.IEEETable, p[:n])
	w.size += int64(n)
	return n, err
}

// End finishes the current partition.
func (w *Writer) End() error {
	if len(w.extents) == maxPartitions {
		return fmt.Errorf("a job can have at most %d reducers; lower mapreduce.job.reduces", maxPartitions)
	}
	w.extents = append(w.extents, extent{w.start, w.size - w.start})
	w.size += checksumSize
	_, err := w.buf.Write(binary.BigEndian.AppendUint32(w.buf.AvailableBuffer(), w.checksum))
	return err
}

// Size returns the bytes written so far, checksums included.
func (w *Writer) Size() int64 { return w.size }

// Commit publishes the output. If it fails, nothing is left behind.
func (w *Writer) Commit() error {
	if err := w.publish(); err != nil {
		w.Discard()
		return fmt.Errorf("writing map output: %w", err)
	}
	w.committed = true
	return nil
}

// publish names the index last, because the service caches what it finds.
func (w *Writer) publish() error {
	if err := errors.Join(w.buf.Flush(), w.close()); err != nil {
		return err
	}
	data, index := filepath.Join(w.dir, dataName), filepath.Join(w.dir, indexName)
	if err := os.WriteFile(index+unfinished, encodeIndex(w.extents), fileMode); err != nil {
		return err
	}
	if err := os.Rename(data+unfinished, data); err != nil {
		return err
	}
	return os.Rename(index+unfinished, index)
}

// Discard removes the output. After Commit it does nothing, so it can be deferred.
func (w *Writer) Discard() {
	if w.committed {
		return
	}
	_ = w.close()
	for _, name := range []string{dataName + unfinished, indexName + unfinished, dataName} {
		_ = os.Remove(filepath.Join(w.dir, name))
	}
	_ = os.Remove(w.dir)
}

func (w *Writer) close() error {
	if w.buf == nil {
		return nil
	}
	w.buf.Reset(nil)
	writeBuffers.Put(w.buf)
	w.buf = nil
	return w.file.Close()
}
