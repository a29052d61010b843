package staging

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/internal/sys/disks"
)

const (
	// MaxMirrored is how many names of the folder tasks see, beyond those that the job names.
	MaxMirrored = 10_000
	maxAbove    = 1_000 // the same, for each folder above it
	// maxScriptBytes is the size of the largest file in which names are looked for.
	maxScriptBytes = 256 << 10
)

// A budget bounds what each working folder holds copies of. The rest is linked.
type budget struct {
	entries int // of subfolders
	bytes   int64
}

var (
	forNamed  = budget{10_000, 40 << 20}
	forOthers = budget{64, 1 << 20}
)

// A Mirror shows tasks the folder where a local job was started, in which LocalJobRunner runs them one
// after another. Here they run side by side, so each has its own copy of what it might write to: above
// all, of what the job's commands and scripts name.
type Mirror struct {
	Dir    string          // absolute, with no link in it
	Inputs map[string]bool // files that are never copied
	// Shared is set by Show: the files that the job names, and that all tasks have a link to.
	Shared []string

	named map[string]bool
	disk  fs.FileInfo
}

// pathsIn cuts a command or a script at whatever a shell or a program would put around a path.
func pathsIn(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\t\n\f\r \"'`;|&()<>=,{}", c) })
}

// Name notes the names in the job's commands, in the files that those name, and in what it ships.
func (m *Mirror) Name(commands string, shipped []Placed) {
	m.named = map[string]bool{}
	m.note(commands)
	scripts := pathsIn(commands)
	for _, placed := range shipped {
		scripts = append(scripts, placed.Path)
	}
	for _, script := range scripts {
		if !filepath.IsAbs(script) {
			script = filepath.Join(m.Dir, script)
		}
		if info, err := os.Stat(script); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= maxScriptBytes {
			text, _ := os.ReadFile(script) // then no task can read it either
			m.note(string(text))
		}
	}
}

func (m *Mirror) note(text string) {
	for _, path := range pathsIn(text) {
		for name := range strings.SplitSeq(path, "/") {
			if name != "" && name != "." && name != ".." {
				m.named[name] = true
			}
		}
	}
}

// A level is a folder whose entries are still to be shown.
type level struct {
	*Layout
	dir   string
	names []string
	named bool // or within one that is
}

// Show adds the folder's entries to l, nearest first, under the names that are still free. It reports
// whether it showed all.
func (m *Mirror) Show(l *Layout) (whole bool) {
	var err error
	if m.disk, err = os.Stat(m.Dir); err != nil {
		return true // and so there is nothing to find in it
	}
	names, whole := m.listWithNamed(m.Dir, MaxMirrored)
	named, others := forNamed, forOthers
	for queue := []level{{l, m.Dir, names, false}}; len(queue) > 0; queue = queue[1:] {
		folder := queue[0]
		// What is named itself comes before what only lies in a named folder.
		names := slices.Concat(slices.DeleteFunc(slices.Clone(folder.names), func(name string) bool { return !m.named[name] }),
			slices.DeleteFunc(folder.names, func(name string) bool { return m.named[name] }))
		for _, name := range names {
			next, left := level{folder.entries[name], filepath.Join(folder.dir, name), nil, folder.named || m.named[name]}, &others
			if next.named {
				left = &named
			}
			if next.Layout != nil {
				next.besideShipped(&named)
			} else {
				next.Layout = &Layout{source: next.dir}
				folder.entries[name] = next.Layout
				// Hidden files are mostly settings and credentials.
				if !m.Inputs[next.dir] && (m.named[name] || !strings.HasPrefix(name, ".")) {
					m.makePrivate(&next, left)
				}
			}
			if next.names != nil {
				queue = append(queue, next)
			}
		}
	}
	return whole
}

// besideShipped deals with a name that both the folder and something shipped have.
func (entry *level) besideShipped(left *budget) {
	if names, _ := list(entry.dir, MaxMirrored); len(names) > 0 && entry.open() {
		entry.names = names
	} else if info, err := os.Lstat(entry.source); err == nil && left.takes(info) {
		entry.copied = info // Python looks for a script's imports where the link to it leads
	}
}

// makePrivate turns a link into a copy, or into a folder whose names are to be shown, if it can.
func (m *Mirror) makePrivate(entry *level, left *budget) {
	switch info, err := os.Lstat(entry.dir); {
	case err != nil || !disks.Same(info, m.disk): // which may be /proc, or far away
	case left.takes(info):
		entry.copied = info
		return
	case info.IsDir():
		if names, whole := list(entry.dir, left.entries); whole {
			*entry.Layout, entry.names = *newFolder(), names
			left.entries -= len(names)
		}
	}
	if !m.named[filepath.Base(entry.dir)] {
		return
	}
	if info, err := os.Stat(entry.dir); err == nil && info.Mode().IsRegular() {
		m.Shared = append(m.Shared, entry.dir)
	}
}

func (b *budget) takes(file fs.FileInfo) bool {
	const block = 4 << 10 // what even an empty copy costs
	if !file.Mode().IsRegular() || max(file.Size(), block) > b.bytes {
		return false
	}
	b.bytes -= max(file.Size(), block)
	return true
}

// Above lays out the folders above that one, for paths that start with "..". parent is the path within
// the layout of the nearest, where working folders belong.
func (m *Mirror) Above() (top *Layout, parent string) {
	top = newFolder()
	folder, dir := top, filepath.VolumeName(m.Dir)+string(filepath.Separator)
	steps := strings.Split(strings.TrimPrefix(m.Dir, dir), string(filepath.Separator))
	for i, step := range steps {
		names, _ := m.listWithNamed(dir, maxAbove)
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

// list returns up to limit of a folder's names, and whether that is all.
func list(dir string, limit int) (names []string, whole bool) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() { // opening a pipe would wait
		return nil, false
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, false
	}
	defer folder.Close()
	names, _ = folder.Readdirnames(limit + 1)
	slices.Sort(names)
	return names, len(names) <= limit
}

// listWithNamed is list, with the names that the job has among the rest.
func (m *Mirror) listWithNamed(dir string, limit int) (names []string, whole bool) {
	if names, whole = list(dir, limit); whole {
		return names, true
	}
	for name := range m.named {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), false
}
