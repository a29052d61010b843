package staging

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
)

// Resource is a file, folder or archive that is brought to where tasks run.
type Resource struct {
	Link    string    `json:"link,omitempty"` // its name in a task's working folder
	Path    string    `json:"path"`           // qualified
	Size    int64     `json:"size"`
	ModTime time.Time `json:"modified"`
	Folder  bool      `json:"folder,omitempty"`
	Unpack  bool      `json:"unpack,omitempty"`
	Public  bool      `json:"public,omitempty"` // everyone may read it, so all users share a node's copy
	// Fingerprint, if set, stands for the content of a file of this Size, which then need not be read to be found in a Cache.
	Fingerprint string `json:"-"`
}

// A Source is the same for resources of which one copy serves both, whatever their links.
type Source struct {
	path   string
	unpack bool
}

// Source says what r is a copy of.
func (r Resource) Source() Source { return Source{r.Path, r.Unpack} }

// CopyName is a file name for a copy of r. It is the same in every job that ships this version of that source.
func (r Resource) CopyName() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %t %d %d", r.Path, r.Unpack, r.Size, r.ModTime.UnixMilli()))
	return fmt.Sprintf("shipped-%x", sum[:10])
}

// Find checks that everything a job ships exists and has a name of its own.
func Find(files hdfsio.FS, plain, archives []conf.Shipped) (found []Resource, warnings []string, err error) {
	byLink := map[string]Resource{}
	for i, shipped := range slices.Concat(plain, archives) {
		matches, err := match(files, shipped)
		if err != nil {
			return nil, nil, err
		}
		for _, resource := range matches {
			if i >= len(plain) && !resource.Folder {
				resource.Unpack = unpackerFor(resource.Path) != nil
				if !resource.Unpack {
					warnings = append(warnings, fmt.Sprintf("%s is shipped as a plain file: as in Hadoop, only "+
						"archives named .tar, .tar.gz, .tgz, .zip or .jar are unpacked", shipped.Path))
				}
			}
			switch earlier, taken := byLink[resource.Link]; {
			case resource.Link == "." && !resource.Unpack && !resource.Folder:
				return nil, nil, fmt.Errorf("cannot ship %s as \".\": only a folder, or an archive in -archives, can be spread over the task's folder", shipped.Path)
			case resource.Link == ".":
				found = append(found, resource)
			case !taken:
				byLink[resource.Link] = resource
				found = append(found, resource)
			case earlier.Source() != resource.Source():
				return nil, nil, fmt.Errorf("%s and %s would both be named %q in the task's folder: "+
					"give one of them another name with #name", earlier.Path, resource.Path, resource.Link)
			}
		}
	}
	for _, resource := range found {
		for dir := path.Dir(resource.Link); dir != "."; dir = path.Dir(dir) {
			if outer, taken := byLink[dir]; taken {
				return nil, nil, fmt.Errorf("#%s would lie inside %s, which is read-only: give it another name", resource.Link, outer.Path)
			}
		}
	}
	return found, warnings, nil
}

// match expands a wildcard, as GenericOptionsParser does for DIR/*.
func match(files hdfsio.FS, shipped conf.Shipped) ([]Resource, error) {
	source, err := Qualify(".", shipped.Path)
	if err != nil {
		return nil, err
	}
	if hdfsio.Base(source) == "*" {
		entries, err := files.List(hdfsio.Dir(source))
		if err != nil {
			return nil, cannotShip(shipped.Path, err)
		}
		resources := make([]Resource, len(entries))
		for i, entry := range entries {
			resources[i] = describe(entry, hdfsio.Base(entry.Path))
		}
		return resources, nil
	}
	info, err := files.Stat(source)
	if err != nil {
		return nil, cannotShip(shipped.Path, err)
	}
	link := path.Clean(shipped.Link)
	if !filepath.IsLocal(link) {
		return nil, fmt.Errorf("cannot ship %s as %q: the name after # must lie inside the task's folder", shipped.Path, shipped.Link)
	}
	return []Resource{describe(info, link)}, nil
}

// Qualify makes a path without a scheme local, whatever fs.defaultFS is, as GenericOptionsParser does.
// A relative one starts at dir.
func Qualify(dir, source string) (string, error) {
	if strings.HasPrefix(source, "file:~/") {
		return source, nil
	} else if name, local := strings.CutPrefix(source, "file:"); local && !strings.HasPrefix(name, "/") {
		source = name
	} else if scheme, _, ok := strings.Cut(source, ":/"); ok && len(scheme) > 1 && !strings.Contains(scheme, "/") {
		return source, nil
	}
	if !fspath.Parse(source).IsAbs() {
		source = filepath.Join(dir, source)
	}
	absolute, err := filepath.Abs(source)
	return "file:/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), err
}

func cannotShip(source string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		dir, _ := os.Getwd()
		return fmt.Errorf("cannot ship %s: it does not exist (a path without hdfs:// is looked for on this machine, from %s)", source, dir)
	}
	return fmt.Errorf("cannot ship %s: %w", source, err)
}

func describe(info hdfsio.Info, link string) Resource {
	return Resource{Link: link, Path: info.Path, Size: info.Size, ModTime: info.ModTime, Folder: info.Dir}
}
