package pipeline

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/bits"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
)

var (
	// partName is how a streaming job, or Spark, names a task's file.
	partName = lazy.Pattern{Text: `^part-(([mr]-)?\d+(-\d+)?(\.(avro|bz2|deflate|gz|lz4|lzo|parquet|snappy|zst))?|\d+-[\da-f-]{36}[\w.-]*)$`}
	// otherToolsName is what Hive, MultipleOutputs and other committers write, and a person might too.
	otherToolsName = lazy.Pattern{Text: `^(0\d{5}_\d+[\w.]*|[^/]+-[mr]-\d{5}[\w.]*|_(common_)?metadata|_(committed|started)_\d+|_logs/history/.*)$`}
	numbers        = lazy.Pattern{Text: `\d+`}
)

// isUsual reports whether a name in an output is one that jobs write without being asked to.
func (s *step) isUsual(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	base := path.Base(name)
	return name == successMarker || partName.Get().MatchString(top) || base == ".DS_Store" || base[0] == '.' && path.Ext(base) == ".crc" ||
		partName.Get().MatchString(base) && s.byKey
}

// sealTime is the time that a run gives the folders of a result in which tasks have written files of
// their own. Putting any file in a folder changes its time, so one that still has it holds no other.
func (t tree) sealTime() time.Time { return t[successMarker].ModTime.Add(-time.Second) }

func (t tree) isSealed(name string) bool {
	for name != "" {
		if name = parent(name); !t[name].ModTime.Equal(t.sealTime()) {
			return false
		}
	}
	return true
}

// checkReplaceable keeps a replacement from deleting what no job wrote. A file with an unusual name
// must be older than _SUCCESS, and either sealed or like one of the new result's, once there is one.
func (s *step) checkReplaceable(old, fresh tree) error {
	if fresh == nil {
		return s.checkFolder(s.output, old, nil)
	}
	shapes := map[string]bool{}
	for name := range fresh {
		shapes[shapeOf(name)] = true
	}
	return s.checkFolder(s.output, old, shapes)
}

func shapeOf(name string) string {
	return fmt.Sprint(strings.Count(name, "/"), numbers.Get().ReplaceAllString(path.Base(name), "0"))
}

func (s *step) checkFolder(dir string, old tree, shapes map[string]bool) error {
	marker, complete := old[successMarker]
	for _, name := range old.files() {
		switch {
		case s.isUsual(name):
		case !complete:
			return &ExistsError{dir, fmt.Sprintf(" and does not look like a job's output, since it has %s and no _SUCCESS; remove it yourself if it is to be replaced", name)}
		case old[name].ModTime.After(marker.ModTime),
			shapes != nil && !old.isSealed(name) && !shapes[shapeOf(name)] && !otherToolsName.Get().MatchString(name):
			return &ExistsError{dir, fmt.Sprintf(" and holds %s, which no job is known to have written; move that away, and the rest is replaced", name)}
		}
	}
	return nil
}

func (r *run) seal(s *step, fresh tree) error {
	if _, marked := fresh[successMarker]; !marked || !slices.ContainsFunc(fresh.files(), func(name string) bool { return !s.isUsual(name) }) {
		return nil
	}
	for _, info := range fresh {
		if info.Dir {
			if err := r.FS.SetTimes(info.Path, fresh.sealTime(), time.Time{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// inspectOutput reads the output of a step that is due, and refuses one that may not be replaced. It changes nothing.
func (r *run) inspectOutput(s *step) (err error) {
	if s.Exists == conf.ExistsReplacePartitions {
		if s.old, err = r.inspectTable(s); err != nil || len(r.runs) < 2 {
			return err
		}
		return r.judgeRivals(s)
	}
	if s.old, err = readTree(r.FS, s.output); err != nil || s.old == nil || !s.replaces() {
		return err
	}
	return cmp.Or(r.checkNotZoneRoot(s, s.old[""]), s.checkReplaceable(s.old, nil))
}

// publish gives a step's finished data the output's name.
func (r *run) publish(s *step) error {
	if s.Exists == conf.ExistsReplacePartitions {
		return r.publishPartitions(s)
	}
	if s.replaces() {
		if err := r.prepareReplacement(s); err != nil {
			return err
		}
	}
	return s.slot.publish(s.replaces())
}

// shield keeps the workspace as private as the output that is to be replaced, from before any job
// writes there. The job's files inherit that output's group and default ACL from it.
func (r *run) shield(s *step) error {
	if s.old == nil || !s.replaces() || s.slot.inBucket() {
		return nil
	}
	rights, err := r.FS.Rights(s.old[""])
	if err != nil {
		return err
	}
	for _, dir := range []bool{false, s.Exists == conf.ExistsReplacePartitions} {
		least, found := s.old.narrowest(dir)
		for _, class := range []fs.FileMode{0o070, 0o007} {
			if found && least.Mode&class == 0 {
				rights.Mode &^= class
			}
		}
	}
	rights.Owner, rights.Mode = "", rights.Mode|0o700
	workspace, err := r.FS.Stat(s.slot.dir())
	if err != nil {
		return err
	}
	return r.FS.SetRights(workspace, rights)
}

// prepareReplacement makes sure that the old output, as it is by now, may go, and gives the new one its rights.
func (r *run) prepareReplacement(s *step) error {
	old, err := readTree(r.FS, s.output)
	if err != nil {
		return err
	}
	fresh, err := readTree(r.FS, s.slot.data())
	if err != nil {
		return err
	}
	if err := s.checkReplaceable(old, fresh); err != nil || s.slot.inBucket() { // which has no times or rights to set
		return err
	}
	if err := r.seal(s, fresh); err != nil || old == nil {
		return err
	}
	origin, err := readTree(r.FS, hdfsio.Join(s.slot.data(), originDir))
	if err != nil {
		return err
	}
	for name, info := range origin {
		fresh[path.Join(originDir, name)] = info
	}
	return r.inherit(old, fresh, nil)
}

// inherit gives each part of fresh the rights of its namesake in old, or else the narrowest of its kind
// there, or else in others.
func (r *run) inherit(old, fresh, others tree) error {
	models := map[bool]hdfsio.Info{}
	for _, dir := range []bool{false, true} {
		var found bool
		if models[dir], found = old.narrowest(dir); !found {
			models[dir], _ = others.narrowest(dir)
		}
	}
	// A folder comes after what it holds, which its new mode may put out of reach.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(fresh))) {
		model, found := old[name]
		if !found || model.Dir != fresh[name].Dir {
			model = models[fresh[name].Dir]
		}
		if parent(name) == originDir { // which may have been made private
			model.Mode &= fresh[name].Mode
		}
		if err := cmp.Or(syncLocal(fresh[name]), r.copyRights(model, fresh[name])); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) copyRights(from, to hdfsio.Info) error {
	if from.Path == "" {
		return nil
	}
	rights, err := r.FS.Rights(from)
	if err != nil {
		return err
	}
	return r.FS.SetRights(to, rights)
}

// syncLocal keeps a power cut from finding the old output deleted and the new one still in memory.
func syncLocal(file hdfsio.Info) error {
	if file.Dir || file.Size == 0 || !hdfsio.IsLocal(file.Path) {
		return nil
	}
	access := os.O_RDONLY
	if fspath.OnWindows { // which flushes only what is open for writing
		access = os.O_WRONLY
	}
	f, err := os.OpenFile(hdfsio.LocalPath(file.Path), access, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// narrowest returns the file, or the folder, that the fewest may use.
func (t tree) narrowest(dir bool) (least hdfsio.Info, found bool) {
	width := func(info hdfsio.Info) int { return bits.OnesCount32(uint32(info.Mode.Perm())) }
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if info := t[name]; info.Dir == dir && !isHidden(name) && (!found || width(info) < width(least)) {
			least, found = info, true
		}
	}
	return least, found
}
