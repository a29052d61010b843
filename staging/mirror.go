package staging

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/internal/sys/disks"
)

// The limits on what a local job's tasks get of the folder where it was started.
const (
	// MaxMirrored is how many of that folder's names they see, beyond those that are wanted.
	MaxMirrored = 10_000
	maxAbove    = 1_000 // the same, for each folder above it
	// Their own copies hold this much. The rest is linked.
	maxPrivateEntries = 256
	maxPrivateBytes   = 8 << 20
)

// A Mirror shows tasks the folder where a local job was started, in which LocalJobRunner runs them one
// after another. Here they run side by side, so each has its own copy of what it might write to.
type Mirror struct {
	Dir    string          // absolute, with no link in it
	Wanted []string        // names that are shown however full their folder is
	Linked map[string]bool // files that are never copied, such as the job's input
}

// Show adds the folder's entries to l, under the names that are still free. It reports whether it
// showed all.
func (m *Mirror) Show(l *Layout) (whole bool) {
	top, err := os.Stat(m.Dir)
	if err != nil {
		return true // and so there is nothing to find in it
	}
	type level struct {
		*Layout
		dir   string
		names []string
	}
	names, whole := m.list(m.Dir, MaxMirrored)
	entries, bytes := maxPrivateEntries, int64(maxPrivateBytes)
	for queue := []level{{l, m.Dir, names}}; len(queue) > 0; queue = queue[1:] {
		for _, name := range queue[0].names {
			source, entry := filepath.Join(queue[0].dir, name), queue[0].entries[name]
			if entry != nil {
				if names, _ := m.list(source, MaxMirrored); len(names) > 0 && entry.open() {
					queue = append(queue, level{entry, source, names})
				}
				continue
			}
			entry = &Layout{source: source}
			queue[0].entries[name] = entry
			// Hidden files are settings and credentials, and another disk may be /proc or far away.
			if entries <= 0 || m.Linked[source] || strings.HasPrefix(name, ".") {
				continue
			}
			switch info, err := os.Lstat(source); {
			case err != nil || !disks.Same(info, top):
			case info.Mode().IsRegular() && info.Size() <= bytes:
				entry.copied, entries, bytes = info, entries-1, bytes-info.Size()
			case info.IsDir():
				if names, whole := m.list(source, entries/2); whole {
					*entry, entries = *newFolder(), entries-1-len(names)
					queue = append(queue, level{entry, source, names})
				}
			}
		}
	}
	return whole
}

// Above lays out the folders above that one, for paths that start with "..". parent is the path within
// the layout of the nearest, where working folders belong.
func (m *Mirror) Above() (top *Layout, parent string) {
	top = newFolder()
	folder, dir := top, filepath.VolumeName(m.Dir)+string(filepath.Separator)
	steps := strings.Split(strings.TrimPrefix(m.Dir, dir), string(filepath.Separator))
	for i, step := range steps {
		names, _ := m.list(dir, maxAbove)
		for _, name := range names {
			folder.entries[name] = &Layout{source: filepath.Join(dir, name)}
		}
		if i < len(steps)-1 {
			delete(folder.entries, step)
			folder, dir, parent = folder.Folder(step), filepath.Join(dir, step), filepath.Join(parent, step)
		}
	}
	return top, parent
}

// list returns up to limit of a folder's names, and the wanted ones among the rest.
func (m *Mirror) list(dir string, limit int) (names []string, whole bool) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() { // opening a pipe would wait
		return nil, false
	}
	folder, err := os.Open(dir)
	if err == nil {
		defer folder.Close()
		names, _ = folder.Readdirnames(limit + 1)
	}
	if whole = err == nil && len(names) <= limit; !whole {
		for _, name := range m.Wanted {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && fs.ValidPath(name) && name != "." {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), whole
}
