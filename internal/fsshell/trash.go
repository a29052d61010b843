package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/fspath"
)

// moveToTrash follows TrashPolicyDefault. It reports false if the trash is off,
// or if the item is already there.
func (s *shell) moveToTrash(it item) (bool, error) {
	if on, err := s.trashIsOn(it.Path); !on {
		return false, err
	}
	source, err := s.fs.Resolve(it.Path)
	if err != nil {
		return false, err
	}
	trash, err := s.trashFor(source, it.Encrypted)
	if err != nil {
		return false, err
	}
	if _, inTrash := fspath.Below(trash, source); inTrash {
		return false, nil
	}
	if _, holdsTrash := fspath.Below(source, trash); holdsTrash {
		return false, fmt.Errorf("Cannot move %q to the trash, as it contains the trash", source) //nolint:staticcheck // Hadoop's words
	}
	folder, err := s.makeTrashFolder(hdfsio.Join(trash, "Current"), fspath.Parse(source).Dir().Name)
	if err != nil {
		return false, err
	}
	target := hdfsio.Join(folder, hdfsio.Base(source))
	// Renaming the path as given keeps the target of a mount point from being moved.
	for err = s.fs.Rename(it.Path, target); errors.Is(err, fs.ErrExist); err = s.fs.Rename(it.Path, target) {
		target = hdfsio.Join(folder, hdfsio.Base(source)+timeSuffix())
	}
	if err != nil {
		return false, err
	}
	fmt.Fprintf(s.stderr, "%s INFO fs.TrashPolicyDefault: Moved: '%s' to trash at: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), source, target)
	return true, nil
}

// trashIsOn asks the NameNode, whose setting outranks the client's.
func (s *shell) trashIsOn(path string) (bool, error) {
	if interval, err := s.fs.TrashInterval(path); err != nil || interval > 0 {
		return err == nil, err
	}
	r := s.cfg.Read()
	return r.Float("fs.trash.interval", 0) > 0, r.Err()
}

// trashFor is in the user's home, or at the top of an encryption zone, which no
// file may leave.
func (s *shell) trashFor(path string, encrypted bool) (string, error) {
	home, err := s.fs.HomeOn(path)
	zone := ""
	for dir := path; err == nil && encrypted && dir != hdfsio.Dir(dir); {
		dir = hdfsio.Dir(dir)
		var info hdfsio.Info
		if info, err = s.fs.Stat(dir); info.Encrypted {
			zone = dir
		}
	}
	if zone != "" {
		return hdfsio.Join(zone, ".Trash", hdfsio.Base(home)), err
	}
	return hdfsio.Join(home, ".Trash"), err
}

// makeTrashFolder mirrors dir below current. A file trashed earlier may hold one
// of its names, which then gets a suffix.
func (s *shell) makeTrashFolder(current, dir string) (string, error) {
	if folder := hdfsio.Join(current, dir); s.fs.MkdirAll(folder, 0o700) == nil {
		return folder, nil
	}
	for name := range strings.SplitSeq(dir, "/") {
		plain := hdfsio.Join(current, name)
		for current = plain; s.isFile(current); {
			current = plain + timeSuffix()
		}
	}
	return current, s.fs.MkdirAll(current, 0o700)
}

func (s *shell) isFile(path string) bool {
	info, err := s.fs.Stat(path)
	return err == nil && !info.Dir
}

func timeSuffix() string { return strconv.FormatInt(time.Now().UnixMilli(), 10) }
