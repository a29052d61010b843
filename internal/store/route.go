package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"bobbin/conf"
	"bobbin/internal/hadoop/fspath"
)

// A place is where a path leads.
type place struct {
	asked      fspath.Path // qualified, as the caller knows it
	real       fspath.Path // the same, past any mount table
	volume     volume
	mountPoint bool
}

// defaultRoot is fs.defaultFS, with the old spellings of FileSystem.fixName.
func (f *FS) defaultRoot() fspath.Path {
	name := f.cfg.Get("fs.defaultFS")
	switch {
	case name == "" || name == "local":
		name = "file:/"
	case !strings.Contains(name, "/"):
		name = "hdfs://" + name
	}
	root := fspath.Parse(name)
	root.Name = "/"
	return root
}

// Qualify gives path its scheme, authority and working folder.
func (f *FS) Qualify(path string) (string, error) {
	p, err := f.qualify(path)
	return p.String(), err
}

func (f *FS) qualify(path string) (fspath.Path, error) {
	if path == "" {
		return fspath.Path{}, errors.New("a path is empty; check for an unset variable")
	}
	p := fspath.Parse(path)
	if !p.IsAbs() {
		dir, err := f.workingDir()
		return dir.Join(p.Name), err
	}
	if root := f.defaultRoot(); p.Authority == "" && (p.Scheme == "" || p.Scheme == root.Scheme) {
		p.Scheme, p.Authority = root.Scheme, root.Authority
	}
	switch {
	case p.Scheme == "":
		return p, fmt.Errorf("fs.defaultFS is %q, which has no scheme; write it like hdfs://namenode:8020", f.cfg.Get("fs.defaultFS"))
	case p.Scheme == "file" && p.Authority != "":
		return p, fmt.Errorf("%s names a host, %q; a local path has three slashes, as in file:///data", path, p.Authority)
	case p.Scheme == "hdfs" && p.Authority == "":
		return p, fmt.Errorf("%s names no NameNode and fs.defaultFS is not HDFS; set HADOOP_CONF_DIR, or write hdfs://namenode:8020%s", path, p.Name)
	}
	return p, nil
}

func (f *FS) workingDir() (fspath.Path, error) {
	if dir := f.cfg.Get("mapreduce.job.working.dir"); fspath.Parse(dir).IsAbs() {
		return f.qualify(dir)
	}
	root := f.defaultRoot()
	if root.Scheme != "file" {
		return f.homeOn(root)
	}
	dir, err := os.Getwd()
	return root.Join(fspath.Parse(dir).Name), err
}

// Home is the user's folder on the default file system.
func (f *FS) Home() (string, error) {
	p, err := f.qualify("/")
	if err != nil {
		return "", err
	}
	home, err := f.homeOn(p)
	return home.String(), err
}

func (f *FS) homeOn(p fspath.Path) (fspath.Path, error) {
	p.Name = "/"
	if p.Scheme == "file" {
		dir, err := os.UserHomeDir()
		return p.Join(fspath.Parse(dir).Name), err
	}
	id, err := f.identity()
	if err != nil {
		return p, err
	}
	prefix := f.cfg.Get("dfs.user.home.dir.prefix")
	if p.Scheme == "viewfs" {
		prefix = f.cfg.Get(f.mountPrefix(p.Authority) + "homedir")
	}
	return p.Join(cmp.Or(prefix, "/user"), id.User()), nil
}

// Resolve qualifies path and follows it through any viewfs mount table.
func (f *FS) Resolve(path string) (string, error) {
	p, err := f.qualify(path)
	if err != nil || p.Scheme != "viewfs" {
		return p.String(), err
	}
	at, err := f.locate(path)
	return at.real.String(), err
}

func (f *FS) locate(path string) (place, error) {
	asked, err := f.qualify(path)
	if err != nil {
		return place{}, err
	}
	at := place{asked: asked, real: asked}
	if asked.Scheme == "viewfs" {
		table, err := f.mountTable(asked)
		if err != nil {
			return at, err
		}
		if at = table.resolve(asked); at.volume != nil {
			return at, nil
		}
	}
	at.volume, err = f.volume(at.real)
	return at, err
}

func (f *FS) volume(p fspath.Path) (volume, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := strings.ToLower(p.Root())
	if p.Scheme == "hdfs" {
		key = strings.TrimSuffix(key, ":8020") // the default port
	}
	if v, ok := f.volumes[key]; ok {
		return v, nil
	}
	v, err := f.connect(p)
	if err == nil {
		f.volumes[key] = v
	}
	return v, err
}

func (f *FS) connect(p fspath.Path) (volume, error) {
	switch p.Scheme {
	case "file":
		return newLocal(f.cfg)
	case "hdfs":
		if class := f.cfg.Get("fs.hdfs.impl"); class != "" && !strings.HasSuffix(class, ".DistributedFileSystem") {
			return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is served by the class %s (fs.hdfs.impl)", p, class)}
		}
		id, err := f.identity()
		if err != nil {
			return nil, err
		}
		return newHDFS(f.ctx, f.cfg, id, p)
	}
	return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s has the scheme %s, and bobbin itself reads only hdfs, viewfs and file", p, p.Scheme)}
}
