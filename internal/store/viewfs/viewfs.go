// Package viewfs is the driver of a mount table. The router follows its links, so what is left to
// the driver is the read-only folders above them.
package viewfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio/driver"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/wire/login"
)

// ErrReadOnly is the refusal to change a link, or a folder above one.
var ErrReadOnly = fmt.Errorf("%w: the viewfs mount table is read-only; use a path below one of its links", fs.ErrPermission)

// Opener returns the driver of a link's target.
type Opener func(context.Context, fspath.Path) (driver.Driver, error)

// Table is one mount table.
type Table struct {
	links    map[string]fspath.Path
	fallback *fspath.Path // where paths under no link go
	loaded   time.Time
	identity login.Source
	open     Opener
}

func prefix(cfg *conf.Config, authority string) string {
	name := cmp.Or(authority, cfg.Get("fs.viewfs.mounttable.default.name.key"), "default")
	return "fs.viewfs.mounttable." + name + "."
}

// HomePrefix is the folder of a table's home folders, or "" if it names none.
func HomePrefix(cfg *conf.Config, authority string) string {
	return cfg.Get(prefix(cfg, authority) + "homedir")
}

// Open reads the table that p is in.
func Open(cfg *conf.Config, identity login.Source, p fspath.Path, open Opener) (driver.Driver, error) {
	t := &Table{links: map[string]fspath.Path{}, loaded: time.Now(), identity: identity, open: open}
	prefix := prefix(cfg, p.Authority)
	for name := range cfg.All() {
		entry, ok := strings.CutPrefix(name, prefix)
		if !ok || !strings.HasPrefix(entry, "link") {
			continue
		}
		kind, source, _ := strings.Cut(entry, ".")
		target := fspath.Parse(cfg.Get(name))
		switch {
		case kind != "link" && kind != "linkFallback" && kind != "linkMergeSlash":
			return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is in a mount table with a %s entry (%s)", p, kind, name)}
		case target.Scheme == "" || target.Scheme == "viewfs":
			return nil, fmt.Errorf("%s is %q; a mount's target is written like hdfs://nameservice/folder", name, cfg.Get(name))
		case kind == "link":
			t.links[path.Join("/", source)] = target
		default:
			t.fallback = &target
		}
	}
	if len(t.links) == 0 && t.fallback == nil {
		return nil, fmt.Errorf("%s has no mount table: no %slink.* property is set; check HADOOP_CONF_DIR", p, prefix)
	}
	return t, nil
}

// linkOver takes the longest link.
func (t *Table) linkOver(name string) (source string, linked bool) {
	for source = name; ; source = path.Dir(source) {
		if _, linked = t.links[source]; linked || source == "/" {
			return source, linked
		}
	}
}

func (t *Table) Follow(name string) (target fspath.Path, mountPoint, leads bool) {
	if source, linked := t.linkOver(name); linked {
		rest, _ := fspath.Below(source, name)
		return t.links[source].Join(rest), rest == "", true
	}
	if t.fallback != nil && len(t.children(name)) == 0 {
		return t.fallback.Join(name), false, true
	}
	return target, false, false
}

func (t *Table) Targets(name string) (targets []fspath.Path) {
	if target, _, leads := t.Follow(name); leads {
		targets = append(targets, target)
	} else if t.fallback != nil {
		targets = append(targets, *t.fallback)
	}
	for _, source := range slices.Sorted(maps.Keys(t.links)) {
		if rest, ok := fspath.Below(name, source); ok && rest != "" {
			targets = append(targets, t.links[source])
		}
	}
	return targets
}

// Links returns the one that a name lies under or, for a name that this table answers for itself, all.
// A name that goes to the fallback has that as its link, at the root.
func (t *Table) Links(name string) map[string]fspath.Path {
	if source, linked := t.linkOver(name); linked {
		return map[string]fspath.Path{source: t.links[source]}
	}
	if _, _, leads := t.Follow(name); leads {
		return map[string]fspath.Path{"/": *t.fallback}
	}
	return maps.Clone(t.links)
}

// children are the names in dir that are links or lead to links.
func (t *Table) children(dir string) map[string]bool {
	names := map[string]bool{}
	for source := range t.links {
		if rest, ok := fspath.Below(dir, source); ok && rest != "" {
			name, _, _ := strings.Cut(rest, "/")
			names[name] = true
		}
	}
	return names
}

func (t *Table) Stat(ctx context.Context, name string) (driver.Info, error) {
	if target, _, leads := t.Follow(name); leads {
		d, err := t.open(ctx, target)
		if err != nil {
			return driver.Info{}, err
		}
		info, err := d.Stat(ctx, target.Name)
		info.Path = name
		return info, err
	}
	if len(t.children(name)) == 0 {
		return driver.Info{}, fs.ErrNotExist
	}
	id, err := t.identity(ctx)
	if err != nil {
		return driver.Info{}, err
	}
	return driver.Info{Path: name, Dir: true, Mode: 0o555, Owner: id.User(), Group: id.User(), ModTime: t.loaded}, nil
}

func (t *Table) List(ctx context.Context, dir string) ([]driver.Info, error) {
	entries, err := t.ListLocated(ctx, dir)
	return slices.DeleteFunc(entries, func(entry driver.Info) bool { return entry.Flaw == driver.Dangling }), err
}

func (*Table) Blocks(context.Context, string, int64) ([]driver.Block, bool, error) {
	return nil, false, syscall.EISDIR
}

func (t *Table) ListLocated(ctx context.Context, dir string) ([]driver.Info, error) {
	names := t.children(dir)
	if len(names) == 0 {
		return nil, fs.ErrNotExist
	}
	entries, err := t.listFallback(ctx, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry driver.Info) bool { return names[path.Base(entry.Path)] })
	for i, entry := range entries {
		entries[i].Path = path.Join(dir, path.Base(entry.Path))
	}
	for name := range names {
		// A link's target may not have been made.
		if info, err := t.Stat(ctx, path.Join(dir, name)); err == nil {
			entries = append(entries, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return entries, nil
}

func (t *Table) listFallback(ctx context.Context, dir string) ([]driver.Info, error) {
	if t.fallback == nil {
		return nil, nil
	}
	d, err := t.open(ctx, *t.fallback)
	if err != nil {
		return nil, err
	}
	if locator, ok := d.(driver.Locator); ok {
		return locator.ListLocated(ctx, t.fallback.Join(dir).Name)
	}
	return d.List(ctx, t.fallback.Join(dir).Name)
}

func (t *Table) Open(ctx context.Context, name string) (driver.File, error) {
	_, err := t.Stat(ctx, name)
	return nil, cmp.Or(err, error(syscall.EISDIR))
}

func (t *Table) Mkdir(_ context.Context, name string, _ fs.FileMode, parents bool) error {
	switch {
	case len(t.children(name)) == 0:
		return ErrReadOnly
	case parents:
		return nil
	}
	return fs.ErrExist
}

func (t *Table) Remove(ctx context.Context, name string, _ bool) error {
	_, err := t.Stat(ctx, name)
	return cmp.Or(err, ErrReadOnly)
}

func (*Table) Access(_ context.Context, _ string, bits uint32) error {
	if bits == driver.MayWrite {
		return ErrReadOnly
	}
	return nil
}

func (*Table) Create(context.Context, string, driver.CreateOptions) (driver.Writer, error) {
	return nil, ErrReadOnly
}

func (*Table) Put(context.Context, string, driver.PutOptions, func(io.Writer) error) error {
	return ErrReadOnly
}

func (*Table) Promote(context.Context, string, string) error                { return ErrReadOnly }
func (*Table) Rename(context.Context, string, string, bool) error           { return ErrReadOnly }
func (*Table) SetTimes(context.Context, string, time.Time, time.Time) error { return ErrReadOnly }
func (*Table) Chmod(context.Context, string, fs.FileMode) error             { return ErrReadOnly }
func (*Table) Chown(context.Context, string, string, string) error          { return ErrReadOnly }
