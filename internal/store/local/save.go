package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"bobbin/hdfsio/driver"
	"bobbin/internal/hadoop/fspath"
)

// Save writes a private file that the user has named, whole or not at all. It replaces only a plain file.
func Save(ctx context.Context, path string, fill func(io.Writer) error) error {
	whole, err := filepath.Abs(path)
	if info, statErr := os.Lstat(path); statErr == nil && !info.Mode().IsRegular() {
		err = errors.New("it is there, and is not a plain file; choose another name")
	} else if _, name := filepath.Split(path); name == "" {
		err = errors.New("that names a folder; add a file's name")
	} else if err == nil {
		err = Driver{}.Put(ctx, fspath.Parse(whole).Name, driver.PutOptions{Perm: 0o600}, fill)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
