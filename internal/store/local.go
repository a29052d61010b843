package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"bobbin/conf"
	"bobbin/internal/hadoop/fspath"
)

// local is this machine's file system. Symbolic links are followed.
type local struct {
	blockSize int64
	umask     fs.FileMode
}

func newLocal(cfg *conf.Config) (volume, error) {
	r := cfg.Read()
	l := &local{blockSize: r.Int64("fs.local.block.size", 32<<20)}
	var err error
	l.umask, err = readUmask(cfg)
	return l, errors.Join(r.Err(), err)
}

func osName(name string) string { return fspath.Path{Name: name}.Local() }

func (l *local) stat(name string) (Info, error) {
	fi, err := os.Stat(osName(name))
	if errors.Is(err, syscall.ENOTDIR) {
		return Info{}, fs.ErrNotExist
	} else if err != nil {
		return Info{}, err
	}
	return l.describe(name, fi), nil
}

func (l *local) describe(name string, fi fs.FileInfo) Info {
	info := Info{
		Path: name, Size: fi.Size(), BlockSize: l.blockSize, Dir: fi.IsDir(), Replication: 1,
		ModTime: fi.ModTime(), Mode: fi.Mode() & (fs.ModePerm | fs.ModeSticky | fs.ModeSetgid),
	}
	addSystemFields(&info, fi)
	if !fi.IsDir() && !fi.Mode().IsRegular() {
		if null, err := os.Stat(os.DevNull); err != nil || !os.SameFile(fi, null) {
			info.Flaw = Special
		}
	}
	return info
}

func (l *local) list(dir string, located bool) ([]Info, error) {
	entries, err := os.ReadDir(osName(dir))
	if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(entries))
	for _, entry := range entries {
		info, err := l.stat(path.Join(dir, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) && located && entry.Type() == fs.ModeSymlink {
			info = Info{Path: path.Join(dir, entry.Name()), Flaw: Dangling}
		} else if errors.Is(err, fs.ErrNotExist) {
			continue // just removed, or a dangling link: RawLocalFileSystem skips both
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), errors.Unwrap(err))
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (l *local) open(name string) (File, error) {
	file, err := os.Open(osName(name))
	if err != nil {
		return nil, err
	}
	if fi, err := file.Stat(); err == nil && fi.IsDir() {
		file.Close()
		return nil, syscall.EISDIR
	}
	return file, nil
}

// mode picks the mode of a new entry. It is exact, overriding the process's own
// umask, only if the caller or the configuration asked for something particular.
func (l *local) mode(perm, widest fs.FileMode) (mode fs.FileMode, exact bool) {
	switch {
	case perm != 0:
		return perm, true
	case l.umask != defaultUmask:
		return widest &^ l.umask, true
	}
	return widest, false
}

func (l *local) create(name string, opts CreateOptions) (io.WriteCloser, error) {
	mode, exact := l.mode(opts.Perm, 0o666)
	file, err := os.OpenFile(osName(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	if exact {
		if err := file.Chmod(mode); err != nil {
			return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
		}
	}
	return file, nil
}

func (l *local) mkdir(name string, perm fs.FileMode, parents bool) error {
	mode, exact := l.mode(perm, 0o777)
	err := os.Mkdir(osName(name), mode)
	if parents && errors.Is(err, fs.ErrNotExist) && name != "/" {
		if err := l.mkdir(path.Dir(name), perm, true); err != nil {
			return err
		}
		err = os.Mkdir(osName(name), mode)
	}
	if err == nil && exact {
		return os.Chmod(osName(name), mode)
	}
	if err != nil && parents {
		if info, statErr := l.stat(name); statErr == nil && info.Dir {
			return nil
		}
	}
	return err
}

func (l *local) rename(from, to string, overwrite bool) error {
	rename := renameExclusive
	if overwrite {
		rename = os.Rename
	}
	err := rename(osName(from), osName(to))
	if errors.Is(err, syscall.EXDEV) {
		return ErrCrossFS
	}
	return err
}

func (l *local) remove(name string, recursive bool) error {
	if recursive {
		return os.RemoveAll(osName(name))
	}
	return os.Remove(osName(name))
}

func (l *local) blocks(_ string, size int64) ([]Block, bool, error) {
	return []Block{{Length: size, Hosts: []string{"localhost"}}}, false, nil
}

func (l *local) setTimes(name string, modified, accessed time.Time) error {
	return os.Chtimes(osName(name), accessed, modified)
}

func (l *local) chmod(name string, perm fs.FileMode) error { return os.Chmod(osName(name), perm) }

func (l *local) chown(name, owner, group string) error {
	return chownByName(osName(name), owner, group)
}

func (l *local) summary(name string) (Summary, error) {
	info, err := l.stat(name)
	if err != nil {
		return Summary{}, err
	}
	return sumByListing(l, info)
}

func (l *local) close() error { return nil }
