package pipeline

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"bobbin/hdfsio"
)

// walk is hdfsio.Walk without working folders and origins.
func walk(fsys hdfsio.FS, top hdfsio.Info, visit func(name string, info hdfsio.Info)) error {
	return hdfsio.Walk(fsys, top, func(name string, info hdfsio.Info) error {
		if base := path.Base(name); info.Dir && (strings.HasPrefix(base, "_bobbin") || base == originDir || base == "_temporary") {
			return fs.SkipDir
		}
		visit(name, info)
		return nil
	})
}

// A tree is a folder, under the name "", and all that it holds, by relative path.
type tree map[string]hdfsio.Info

// readTop returns a tree of dir alone, or nil if there is no such thing.
func readTop(fsys hdfsio.FS, dir string) (tree, error) {
	top, err := fsys.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return tree{"": top}, nil
}

// readTree returns nil if there is no such folder.
func readTree(fsys hdfsio.FS, dir string) (tree, error) {
	t, err := readTop(fsys, dir)
	if t == nil {
		return nil, err
	}
	return t, walk(fsys, t[""], func(name string, info hdfsio.Info) { t[strings.TrimPrefix(name, "/")] = info })
}

// readFolder is readTree for one level, and passes over nothing.
func readFolder(fsys hdfsio.FS, dir string) (tree, error) {
	t, err := readTop(fsys, dir)
	if !t[""].Dir {
		return t, err
	}
	entries, err := fsys.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		t[hdfsio.Base(entry.Path)] = entry
	}
	return t, err
}

func (t tree) files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool { return t[name].Dir })
}

// folders returns those below the top.
func (t tree) folders() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool { return name == "" || !t[name].Dir })
}

func (t tree) withoutFolders() tree {
	flat := maps.Clone(t)
	maps.DeleteFunc(flat, func(name string, info hdfsio.Info) bool { return name != "" && info.Dir })
	return flat
}

// parent is path.Dir for a name in a tree.
func parent(name string) string { return name[:max(0, strings.LastIndexByte(name, '/'))] }

func isHidden(name string) bool {
	return strings.Contains("/"+name, "/_") || strings.Contains("/"+name, "/.")
}

func (t tree) hasData() bool {
	return slices.ContainsFunc(t.files(), func(name string) bool { return t[name].Size > 0 && !isHidden(name) })
}
