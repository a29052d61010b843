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

// readTree returns nil if there is no such folder.
func readTree(fsys hdfsio.FS, dir string) (tree, error) {
	top, err := fsys.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	t := tree{}
	return t, walk(fsys, top, func(name string, info hdfsio.Info) { t[strings.TrimPrefix(name, "/")] = info })
}

func (t tree) files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool { return t[name].Dir })
}

func isHidden(name string) bool {
	return strings.Contains("/"+name, "/_") || strings.Contains("/"+name, "/.")
}

func (t tree) hasData() bool {
	return slices.ContainsFunc(t.files(), func(name string) bool { return t[name].Size > 0 && !isHidden(name) })
}
