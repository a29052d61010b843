package dfs

import (
	"errors"
	"io/fs"

	"bobbin/conf"
)

// CheckReadable returns a *conf.NeedsJavaError for a file whose bytes bobbin
// cannot decode. Open refuses the same files.
func CheckReadable(file Info) error {
	switch {
	case file.Dir || file.Size == 0:
		return nil
	case file.Encrypted:
		return errEncrypted(file.Path)
	case file.ErasureCoded:
		return errStriped(file.Path)
	}
	return nil
}

// CheckWritable returns a *conf.NeedsJavaError if files at or below path, which
// need not exist, could be written only by Hadoop's own client.
func (f *FS) CheckWritable(path string) error {
	p, err := f.qualify(path)
	if err != nil {
		return err
	}
	for dir := p; ; dir = dir.Dir() {
		info, err := f.Stat(dir.String())
		switch {
		case errors.Is(err, fs.ErrNotExist) && dir.Name != "/":
			continue
		case err == nil && info.Encrypted:
			return errEncrypted(p.String())
		}
		return err
	}
}

func errEncrypted(path string) error {
	return &conf.NeedsJavaError{Reason: path + " is in an HDFS encryption zone"}
}

func errStriped(path string) error {
	return &conf.NeedsJavaError{Reason: path + " is erasure-coded"}
}
