package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"bobbin/hdfsio"
)

// partitionsDigest is listingDigest for some partitions, wherever read finds each.
func partitionsDigest(names []string, withTimes bool, read func(name string) (tree, error)) (string, error) {
	digest := sha256.New()
	for _, name := range names {
		folder, err := read(name)
		if err != nil {
			return "", err
		}
		for _, file := range folder.files() {
			if fmt.Fprintf(digest, "%q %q %d\n", name, file, folder[file].Size); withTimes {
				fmt.Fprintln(digest, folder[file].ModTime.UnixNano())
			}
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

func (w *workspace) partitionDigest(name string) (string, error) {
	digest, err := partitionsDigest([]string{name}, true, w.published)
	return shortDigest(digest), err
}

func (w *workspace) published(name string) (tree, error) {
	return readFolder(w.fs, hdfsio.Join(w.output, name))
}

// holdsPartitions is holds once an exchange has begun. The slot holds the result until all of it has left.
func (s slot) holdsPartitions(r receipt, dir string) (bool, error) {
	unfinished, err := hdfsio.Exists(s.fs, s.data())
	if unfinished = unfinished && r.Exchanging; err != nil || unfinished != (dir == s.data()) {
		return false, err
	}
	if there, err := hdfsio.Exists(s.fs, dir); !there {
		return false, err
	}
	read := s.published
	if unfinished {
		note, _, err := s.readNote()
		if err != nil {
			return false, err
		}
		read = func(name string) (tree, error) {
			waiting, err := readFolder(s.fs, hdfsio.Join(s.data(), name))
			if n := len(waiting.files()); err != nil || n > 0 && (note.Slot != s.name || note.Partition != name || n >= note.Files) {
				return waiting, err
			}
			return s.published(name)
		}
	}
	digest, err := partitionsDigest(r.Partitions, !r.Exchanging || !s.inBucket(), read)
	return digest == r.Result, err
}
