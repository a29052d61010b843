package shuffle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"

	"bobbin/internal/sys/disks"
)

const (
	unfinished = ".tmp"
	// indexMode lets the NodeManager read the index through its group.
	indexMode = 0o640
)

// writeSize is how much is written at once. Only output that is smaller can go on a Shelf.
const writeSize = 256 << 10

var writeBuffers = sync.Pool{New: func() any { return new([writeSize]byte) }}

// Writer writes one map attempt's output: Begin, Write and End for every
// partition in order, empty ones included, and then Commit or Discard.
type Writer struct {
	dirs      disks.Set
	expect    int64
	shelf     *Shelf
	file      *disks.File // made by the first flush
	buf       []byte
	extents   []extent
	size      int64
	start     int64
	checksum  uint32
	committed bool
}

// Create starts map output of about that size in one of dirs, which is made unless the output goes on the shelf.
func Create(dirs disks.Set, size int64, shelf *Shelf) *Writer {
	return &Writer{dirs: dirs, expect: size, shelf: shelf, buf: writeBuffers.Get().(*[writeSize]byte)[:0]}
}

// Begin starts the next partition.
func (w *Writer) Begin() { w.start, w.checksum = w.size, 0 }

// Write adds to the current partition. The checksum is fastest on blocks of some kilobytes.
func (w *Writer) Write(p []byte) (int, error) {
	w.checksum = crc32.Update(w.checksum, crc32.IEEETable, p)
	if err := w.put(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *Writer) put(p []byte) error {
	w.size += int64(len(p))
	for {
		n := min(len(p), writeSize-len(w.buf))
		if w.buf, p = append(w.buf, p[:n]...), p[n:]; len(p) == 0 {
			return nil
		}
		if err := w.flush(); err != nil {
			return fmt.Errorf("writing map output: %w", err)
		}
	}
}

func (w *Writer) flush() (err error) {
	if w.file == nil {
		w.file, err = w.dirs.Create(dataName+unfinished, w.expect)
	}
	if err == nil {
		_, err = w.file.Write(w.buf)
		w.buf = w.buf[:0]
	}
	return err
}

// End finishes the current partition.
func (w *Writer) End() error {
	if len(w.extents) == maxPartitions {
		return fmt.Errorf("a job can have at most %d reducers; lower mapreduce.job.reduces", maxPartitions)
	}
	w.extents = append(w.extents, extent{w.start, w.size - w.start})
	var trailer [checksumSize]byte
	return w.put(binary.BigEndian.AppendUint32(trailer[:0], w.checksum))
}

// Retract hands back each partition that was written, and starts again from none.
func (w *Writer) Retract(take func(partition io.Reader) error) error {
	var written io.ReaderAt = bytes.NewReader(w.buf)
	if w.file != nil {
		if err := w.flush(); err != nil {
			return fmt.Errorf("writing map output: %w", err)
		}
		written = w.file
	}
	for _, e := range w.extents {
		if err := take(io.NewSectionReader(written, e.offset, e.size)); err != nil {
			return err
		}
	}
	if w.buf, w.extents, w.size = w.buf[:0], nil, 0; w.file == nil {
		return nil
	}
	return w.file.Truncate(0)
}

// Size returns the bytes written so far, checksums included.
func (w *Writer) Size() int64 { return w.size }

// Dir returns the folder of committed output. On the shelf it goes by the first.
func (w *Writer) Dir() string {
	if w.file == nil {
		return w.dirs[0]
	}
	return filepath.Dir(w.file.Path())
}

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
	if w.file == nil && w.shelf.put(w.Dir(), w.buf, w.extents) {
		return w.close()
	}
	if err := w.flush(); err != nil {
		return err
	}
	if err := errors.Join(w.writeIndex(), w.close()); err != nil {
		return err
	}
	data, index := filepath.Join(w.Dir(), dataName), filepath.Join(w.Dir(), indexName)
	if err := os.Rename(data+unfinished, data); err != nil {
		return err
	}
	return os.Rename(index+unfinished, index)
}

// writeIndex takes the data along if the index needs another disk, since local readers look in one folder.
func (w *Writer) writeIndex() error {
	for {
		path := filepath.Join(w.Dir(), indexName+unfinished)
		err := os.WriteFile(path, encodeIndex(w.extents), indexMode)
		if err == nil {
			return nil
		}
		_ = os.Remove(path)
		if err := w.file.Move(err); err != nil {
			return err
		}
	}
}

// Discard removes the output. After Commit it does nothing, so it can be deferred.
func (w *Writer) Discard() {
	if w.committed {
		return
	}
	_ = w.close()
	for _, dir := range w.dirs {
		for _, name := range []string{dataName + unfinished, indexName + unfinished, dataName} {
			_ = os.Remove(filepath.Join(dir, name))
		}
		_ = os.Remove(dir)
	}
}

func (w *Writer) close() error {
	if w.buf == nil {
		return nil
	}
	writeBuffers.Put((*[writeSize]byte)(w.buf[:writeSize]))
	if w.buf = nil; w.file == nil {
		return nil
	}
	return w.file.Close()
}
