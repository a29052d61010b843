package hdfs

import (
	"errors"
	"io"
	"io/fs"

	"bobbin/hdfsio/driver"
	"bobbin/internal/wire/namenode"
)

// namedReader and namedWriter put the path in errors, as an *os.File does.
type namedReader struct {
	*namenode.Reader
	path string
}

func named(verb, path string, err error) error {
	if err == nil || errors.Is(err, io.EOF) && verb == "read" {
		return err
	}
	return &fs.PathError{Op: verb, Path: path, Err: err}
}

func (r namedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return n, named("read", r.path, err)
}

func (r namedReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(p, offset)
	return n, named("read", r.path, err)
}

// Info describes the file as it was opened.
func (r namedReader) Info() driver.Info { return describe("", r.Status()) }

type namedWriter struct {
	writer *namenode.Writer
	path   string
}

func (w namedWriter) Write(p []byte) (int, error) {
	n, err := w.writer.Write(p)
	return n, named("write", w.path, err)
}

func (w namedWriter) Close() error { return named("write", w.path, w.writer.Close()) }

type newFile struct {
	namedWriter
	remove func() error
}

func (w newFile) Abort() {
	w.writer.Abort()
	_ = w.remove()
}
