package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"time"

	"bobbin/conf"
	"bobbin/internal/hadoop/fspath"
)

var errMountTable = fmt.Errorf("%w: the viewfs mount table is read-only; use a path below one of its links", fs.ErrPermission)

// A mountTable maps viewfs paths to real ones. It is also the read-only volume
// that holds the folders above its links.
type mountTable struct {
	fs       *FS
	root     fspath.Path
	links    map[string]fspath.Path
	fallback *fspath.Path // where paths under no link go
	loaded   time.Time
}

func (f *FS) mountPrefix(authority string) string {
	name := cmp.Or(authority, f.cfg.Get("fs.viewfs.mounttable.default.name.key"), "default")
	return "fs.viewfs.mounttable." + name + "."
}

func (f *FS) mountTable(p fspath.Path) (*mountTable, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if t, ok := f.tables[p.Authority]; ok {
		return t, nil
	}
	t := &mountTable{fs: f, root: p, links: map[string]fspath.Path{}, loaded: time.Now()}
	t.root.Name = "/"
	prefix := f.mountPrefix(p.Authority)
	for name := range f.cfg.All() {
		entry, ok := strings.CutPrefix(name, prefix)
		if !ok || !strings.HasPrefix(entry, "link") {
			continue
		}
		kind, source, _ := strings.Cut(entry, ".")
		target := fspath.Parse(f.cfg.Get(name))
		switch {
		case kind != "link" && kind != "linkFallback" && kind != "linkMergeSlash":
			return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is in a mount table with a %s entry (%s)", p, kind, name)}
		case target.Scheme == "" || target.Scheme == "viewfs":
			return nil, fmt.Errorf("%s is %q; a mount's target is written like hdfs://nameservice/folder", name, f.cfg.Get(name))
		case kind == "link":
			t.links[path.Join("/", source)] = target
		default:
			t.fallback = &target
		}
	}
	if len(t.links) == 0 && t.fallback == nil {
		return nil, fmt.Errorf("%s has no mount table: no %slink.* property is set; check HADOOP_CONF_DIR", p, prefix)
	}
	f.tables[p.Authority] = t
	return t, nil
}

// resolve follows the longest link. The volume is set only if it is t itself.
func (t *mountTable) resolve(p fspath.Path) place {
	for dir := p.Name; ; dir = path.Dir(dir) {
		if target, ok := t.links[dir]; ok {
			rest, _ := fspath.Below(dir, p.Name)
			return place{asked: p, real: target.Join(rest), mountPoint: rest == ""}
		}
		if dir == "/" {
			break
		}
	}
	if t.fallback != nil && len(t.children(p.Name)) == 0 {
		return place{asked: p, real: t.fallback.Join(p.Name)}
	}
	return place{asked: p, real: p, volume: t}
}

// children are the names in dir that are links or lead to links.
func (t *mountTable) children(dir string) map[string]bool {
	names := map[string]bool{}
	for source := range t.links {
		if rest, ok := fspath.Below(dir, source); ok && rest != "" {
			name, _, _ := strings.Cut(rest, "/")
			names[name] = true
		}
	}
	return names
}

func (t *mountTable) stat(name string) (Info, error) {
	if len(t.children(name)) == 0 {
		return Info{}, fs.ErrNotExist
	}
	id, err := t.fs.identity()
	if err != nil {
		return Info{}, err
	}
	return Info{Path: name, Dir: true, Mode: 0o555, Owner: id.User(), Group: id.User(), ModTime: t.loaded}, nil
}

func (t *mountTable) list(dir string, located bool) ([]Info, error) {
	names := t.children(dir)
	if len(names) == 0 {
		return nil, fs.ErrNotExist
	}
	var entries []Info
	for name := range names {
		info, err := t.fs.Stat(t.root.Join(dir, name).String())
		if errors.Is(err, fs.ErrNotExist) {
			continue // a link whose target has not been made
		} else if err != nil {
			return nil, err
		}
		info.Path = path.Join(dir, name)
		entries = append(entries, info)
	}
	if t.fallback == nil {
		return entries, nil
	}
	others, err := t.fs.list(t.fallback.Join(dir).String(), located)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, info := range others {
		if name := path.Base(info.Path); !names[name] {
			info.Path = path.Join(dir, name)
			entries = append(entries, info)
		}
	}
	return entries, nil
}

func (t *mountTable) open(name string) (File, error) {
	_, err := t.stat(name)
	return nil, cmp.Or(err, error(syscall.EISDIR))
}

func (t *mountTable) mkdir(name string, _ fs.FileMode, parents bool) error {
	switch {
	case len(t.children(name)) == 0:
		return errMountTable
	case parents:
		return nil
	}
	return fs.ErrExist
}

func (t *mountTable) remove(name string, _ bool) error {
	_, err := t.stat(name)
	return cmp.Or(err, errMountTable)
}

func (*mountTable) access(_ string, bits uint32) error {
	if bits == mayWrite {
		return errMountTable
	}
	return nil
}

func (t *mountTable) summary(name string) (Summary, error) {
	if at := t.resolve(t.root.Join(name)); at.volume == nil {
		return t.fs.Summary(at.real.String())
	}
	info, err := t.stat(name)
	if err != nil {
		return Summary{}, err
	}
	return sumByListing(t, info)
}

func (*mountTable) create(string, CreateOptions) (io.WriteCloser, error) { return nil, errMountTable }
func (*mountTable) rename(string, string, bool) error                    { return errMountTable }
func (*mountTable) blocks(string, int64) ([]Block, bool, error)          { return nil, false, syscall.EISDIR }
func (*mountTable) setTimes(string, time.Time, time.Time) error          { return errMountTable }
func (*mountTable) chmod(string, fs.FileMode) error                      { return errMountTable }
func (*mountTable) chown(string, string, string) error                   { return errMountTable }
func (*mountTable) close() error                                         { return nil }
