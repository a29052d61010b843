package storetest

import (
	"context"
	"io"
	"io/fs"

	"bobbin/hdfsio/driver"
)

// A Call is one call to a driver, or the Close of a file that it created.
type Call struct {
	Op, Name string
	To       string // of Promote and Rename
	Tree     bool   // of Remove
}

// Around decides whether and when a call is made, and what comes of it.
type Around func(call Call, do func() error) error

// Watch returns a driver that passes each call to d through around, to pause it or make it fail. Of
// d's capabilities it keeps only folders.
func Watch(d driver.Driver, around Around) driver.Driver {
	w := &watched{d, around}
	if folders, ok := d.(driver.Folders); ok {
		return watchedFolders{w, folders}
	}
	return w
}

type watched struct {
	d      driver.Driver
	around Around
}

func ask[T any](w *watched, call Call, do func() (T, error)) (result T, err error) {
	if err = w.around(call, func() (err error) { result, err = do(); return err }); err != nil {
		var none T
		return none, err
	}
	return result, nil
}

func (w *watched) Stat(ctx context.Context, name string) (driver.Info, error) {
	return ask(w, Call{Op: "Stat", Name: name}, func() (driver.Info, error) { return w.d.Stat(ctx, name) })
}

func (w *watched) List(ctx context.Context, dir string) ([]driver.Info, error) {
	return ask(w, Call{Op: "List", Name: dir}, func() ([]driver.Info, error) { return w.d.List(ctx, dir) })
}

func (w *watched) Open(ctx context.Context, name string) (driver.File, error) {
	return ask(w, Call{Op: "Open", Name: name}, func() (driver.File, error) { return w.d.Open(ctx, name) })
}

func (w *watched) Create(ctx context.Context, name string, opts driver.CreateOptions) (driver.Writer, error) {
	return ask(w, Call{Op: "Create", Name: name}, func() (driver.Writer, error) {
		file, err := w.d.Create(ctx, name, opts)
		return watchedWriter{file, name, w.around}, err
	})
}

type watchedWriter struct {
	driver.Writer
	name   string
	around Around
}

func (w watchedWriter) Close() error {
	return w.around(Call{Op: "Close", Name: w.name}, w.Writer.Close)
}

func (w *watched) Put(ctx context.Context, name string, opts driver.PutOptions, fill func(io.Writer) error) error {
	return w.around(Call{Op: "Put", Name: name}, func() error { return w.d.Put(ctx, name, opts, fill) })
}

func (w *watched) Promote(ctx context.Context, from, to string) error {
	return w.around(Call{Op: "Promote", Name: from, To: to}, func() error { return w.d.Promote(ctx, from, to) })
}

func (w *watched) Remove(ctx context.Context, name string, tree bool) error {
	return w.around(Call{Op: "Remove", Name: name, Tree: tree}, func() error { return w.d.Remove(ctx, name, tree) })
}

type watchedFolders struct {
	*watched
	folders driver.Folders
}

func (w watchedFolders) Mkdir(ctx context.Context, name string, perm fs.FileMode, parents bool) error {
	return w.around(Call{Op: "Mkdir", Name: name}, func() error { return w.folders.Mkdir(ctx, name, perm, parents) })
}

func (w watchedFolders) Rename(ctx context.Context, from, to string, overwrite bool) error {
	return w.around(Call{Op: "Rename", Name: from, To: to}, func() error { return w.folders.Rename(ctx, from, to, overwrite) })
}
