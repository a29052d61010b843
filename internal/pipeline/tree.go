package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"bobbin/hdfsio"
)

// maxDepth stops a walk that symbolic links have turned into a loop.
const maxDepth = 32

// walk visits a file, or a folder and what it holds but for working folders, in order of name. The
// name that it gives is "" for the top, and starts with a slash otherwise.
func walk(fsys hdfsio.FS, info hdfsio.Info, name string, visit func(name string, info hdfsio.Info)) error {
	if visit(name, info); !info.Dir {
		return nil
	}
	if strings.Count(name, "/") > maxDepth {
		return fmt.Errorf("%s is more than %d folders deep; is there a loop of symbolic links?", info.Path, maxDepth)
	}
	entries, err := fsys.List(info.Path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		base := hdfsio.Base(entry.Path)
		if entry.Dir && (strings.HasPrefix(base, "_bobbin") || base == "_temporary") {
			continue
		}
		if err := walk(fsys, entry, name+"/"+base, visit); err != nil {
			return err
		}
	}
	return nil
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
	return t, walk(fsys, top, "", func(name string, info hdfsio.Info) { t[strings.TrimPrefix(name, "/")] = info })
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
