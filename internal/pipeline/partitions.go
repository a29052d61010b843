package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"unicode/utf8"

	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
)

// A partition is the files directly in one folder of a table, so the keys a and a/b make two.
// This file finds which a job has written and whether they may be replaced, and exchange.go moves them.

// sampleDepth ends the search for a partition in a loop of links.
const sampleDepth = 32

// isPart reports whether a file holds records that a job or Hive has written.
func isPart(file hdfsio.Info) bool {
	name := hdfsio.Base(file.Path)
	return !file.Dir && !isHidden(name) && (partName.Get().MatchString(name) || otherToolsName.Get().MatchString(name))
}

// firstPart returns the name of a part file that is not empty, or "".
func (t tree) firstPart() string {
	for _, name := range t.files() {
		if t[name].Size > 0 && isPart(t[name]) {
			return name
		}
	}
	return ""
}

// inspectTable refuses an output that is not a table. It returns the top folder, its _SUCCESS and the
// way to one partition, whose rights stand for those of all. That is nil if there is no table yet.
func (r *run) inspectTable(s *step) (tree, error) {
	level, err := readFolder(r.FS, s.output)
	if level == nil || err != nil {
		return nil, err
	}
	if !level[""].Dir {
		return nil, &ExistsError{s.output, " and is a file; remove it or name another output"}
	} else if name := level.firstPart(); name != "" {
		return nil, &ExistsError{s.output, fmt.Sprintf(" and is not partitioned, since it has %s at its top; name another output, or set \"exists: replace\"", name)}
	}
	top := tree{"": level[""]}
	if marker, found := level[successMarker]; found {
		top[successMarker] = marker
	}
	if err := r.checkNotZoneRoot(s, top[""]); err != nil || s.slot.inBucket() {
		return top, err
	}
	sample, name := maps.Clone(top), ""
	for range sampleDepth {
		inner := slices.DeleteFunc(level.folders(), isHidden)
		if slices.ContainsFunc(inner, hdfsio.IsPartition) {
			inner = slices.DeleteFunc(inner, func(name string) bool { return !hdfsio.IsPartition(name) })
		}
		if len(inner) == 0 {
			break
		}
		name = path.Join(name, slices.Max(inner)) // of dates, the latest
		level, err = readFolder(r.FS, hdfsio.Join(s.output, name))
		if errors.Is(err, fs.ErrPermission) {
			break
		} else if err != nil {
			return nil, err
		}
		sample[name] = level[""]
		if part := level.firstPart(); part != "" {
			sample[path.Join(name, part)] = level[part]
			return sample, nil
		}
	}
	return top, nil
}

// byFolder cuts a tree into what readFolder would return for each folder, less the folders that lead to no file.
func (t tree) byFolder() map[string]tree {
	folders := map[string]tree{"": {"": t[""]}}
	for _, name := range t.files() {
		for known := false; !known; name = parent(name) {
			dir := parent(name)
			if _, known = folders[dir]; !known {
				folders[dir] = tree{"": t[dir]}
			}
			folders[dir][path.Base(name)] = t[name]
		}
	}
	return folders
}

// dated returns a partition as checkReplaceable and seal want an output: its newest file stands in for _SUCCESS.
func (t tree) dated() tree {
	dated := maps.Clone(t)
	for _, name := range t.files() {
		if marker, found := dated[successMarker]; !found || t[name].ModTime.After(marker.ModTime) {
			dated[successMarker] = t[name]
		}
	}
	return dated
}

// A move brings one folder of a job's data into the table.
type move struct {
	name  string
	fresh tree // the folder in the data
	old   tree // its namesake in the table, or nil
}

// A partitioning is the way of one job's data into a table.
type partitioning struct {
	*run
	s      *step
	table  tree            // see inspectTable
	fresh  map[string]tree // what is still in the slot
	shapes map[string]bool
	moves  []move          // a folder comes after those in it
	links  map[string]tree // folders that have been listed to find links
}

// publishPartitions is publish for a table. It takes up an unfinished exchange where that stopped.
func (r *run) publishPartitions(s *step) error {
	if err := s.slot.fence(); err != nil {
		return err
	}
	if err := s.slot.settleExchange(); err != nil { // another slot's may have failed
		return err
	}
	own, err := s.slot.load()
	if err == nil && own.Result != "" {
		err = s.slot.fileRejected(own)
	}
	if err != nil {
		return err
	}
	fresh, err := readTree(r.FS, s.slot.data())
	if err != nil {
		return err
	} else if own.Result == "" || fresh == nil {
		return fmt.Errorf("the job's result in %s has gone; run again", s.slot.root)
	}
	p := &partitioning{run: r, s: s, fresh: fresh.byFolder(), shapes: map[string]bool{}, links: map[string]tree{}}
	for _, name := range fresh.files() {
		p.shapes[shapeOf(path.Base(name))] = true
	}
	if s.ceded, err = r.claim(s, p.names()); err != nil {
		return err
	}
	if err := p.prepare(); err != nil {
		return err
	}
	if own.Partitions == nil {
		if err := p.record(&own); err != nil {
			return err
		}
	}
	if err := p.exchange(own); errors.Is(err, driver.ErrCrossFS) {
		return fmt.Errorf("%w: a link or a mount leads away from the disk of %s; name the folder that it leads to as the output", err, s.slot.root)
	} else if err != nil {
		return err
	}
	if own.Exchanging = false; s.slot.inBucket() { // where a copy has a time of its own
		if own.Result, err = partitionsDigest(own.Partitions, true, s.slot.published); err != nil {
			return err
		}
	}
	if err := s.slot.save(own); err != nil {
		return err
	}
	return r.FS.RemoveAll(s.slot.data())
}

// fileRejected puts a job's bad records in a folder of their own, so that they replace no other job's.
func (s slot) fileRejected(own receipt) error {
	dir := hdfsio.Join(s.data(), executor.RejectedFolder)
	rejected, err := readFolder(s.fs, dir)
	if err != nil || len(rejected.files()) == 0 {
		return err
	}
	if err := s.fs.MkdirAll(hdfsio.Join(dir, own.Job), 0); err != nil {
		return err
	}
	if err := eachFile(rejected, func(name string) error { return s.fs.Move(rejected[name].Path, hdfsio.Join(dir, own.Job, name)) }); err != nil {
		return err
	}
	return s.finish(own)
}

// prepare finds the moves and all that speaks against them. It changes nothing in the table.
func (p *partitioning) prepare() (err error) {
	top := p.fresh[""]
	for _, name := range top.files() {
		if !p.s.isUsual(name) || top[name].Size > 0 && isPart(top[name]) {
			return fmt.Errorf("the job wrote %s at the top of its output, where it belongs to no partition, so %s is kept as it is; "+
				"write such a file into a partition's folder", name, p.s.output)
		}
	}
	if p.table, err = p.inspectTable(p.s); err != nil {
		return err
	}
	for _, name := range top.folders() {
		if err := p.visit(name, p.table[""]); err != nil {
			return err
		}
	}
	if marker, found := top[successMarker]; found && !p.s.slot.inBucket() {
		if err := p.inherit(p.table, tree{successMarker: marker}, nil); err != nil {
			return err
		}
	}
	return p.checkNotInput()
}

// visit adds the moves for a folder of the data. above is the table's folder that is to hold it, or zero if that is new.
func (p *partitioning) visit(name string, above hdfsio.Info) (err error) {
	m := move{name: name, fresh: p.fresh[name]}
	if !utf8.ValidString(name) {
		return fmt.Errorf("the job wrote the folder %q, whose name is not UTF-8; give it another", name)
	}
	if above.Dir {
		if m.old, err = p.readOld(m, above); err != nil {
			return err
		}
	}
	for _, inner := range m.fresh.folders() {
		if err := p.visit(path.Join(name, inner), m.old[""]); err != nil {
			return err
		}
	}
	isPartition := len(m.fresh.files()) > 0 && (m.old == nil || p.s.ceded[name] == nil)
	if p.s.slot.inBucket() {
		if isPartition {
			p.moves = append(p.moves, m)
		}
		return nil
	}
	if m.old != nil && !isPartition {
		return nil
	}
	if above.Dir { // or else it comes with the new folder above it
		p.moves = append(p.moves, m)
	}
	fresh := m.fresh.withoutFolders()
	if err := p.seal(p.s, fresh.dated()); err != nil || p.table == nil {
		return err
	}
	return p.inherit(m.old.withoutFolders(), fresh, p.table)
}

// readOld returns the table's namesake of a folder, and refuses one that stands in the way.
func (p *partitioning) readOld(m move, above hdfsio.Info) (old tree, err error) {
	dir, isPartition := hdfsio.Join(p.s.output, m.name), len(m.fresh.files()) > 0
	hasColumns := p.hasColumns(m.name)
	if isPartition || hasColumns {
		old, err = readFolder(p.FS, dir)
	} else {
		old, err = readTop(p.FS, dir)
	}
	switch {
	case old == nil || err != nil:
		return nil, err
	case !old[""].Dir:
		return nil, &ExistsError{dir, " and is a file, where the job has written a folder; move it away, and the finished result is used"}
	case !above.Encrypted:
		if err := p.checkNotZoneRoot(p.s, old[""]); err != nil {
			return nil, err
		}
	}
	// Keeping both depths would make a table that no reader takes.
	if hasColumns && (isPartition && slices.ContainsFunc(old.folders(), hdfsio.IsPartition) || !isPartition && old.firstPart() != "") {
		return nil, &ExistsError{dir, " and is partitioned by other columns than the job's keys; name another output, or set \"exists: replace\""}
	}
	if !isPartition {
		return old, nil
	}
	for _, name := range m.fresh.files() {
		if old[name].Dir {
			return nil, &ExistsError{old[name].Path, " and is a folder, where the job has written a file; move it away, and the finished result is used"}
		}
	}
	if len(old.folders())+len(m.fresh.folders()) > 0 {
		if err := p.checkNotLink(dir); err != nil {
			return nil, err
		}
	}
	return old, p.s.checkFolder(dir, old.dated(), p.shapes)
}

// hasColumns reports whether a folder of the data leads to Parquet or Avro files.
func (p *partitioning) hasColumns(name string) bool {
	if part := p.fresh[name].firstPart(); part != "" {
		return path.Ext(part) == ".parquet" || path.Ext(part) == ".avro"
	}
	return slices.ContainsFunc(p.fresh[name].folders(), func(inner string) bool { return p.hasColumns(path.Join(name, inner)) })
}

// checkNotLink is for a partition with others in it, which would leave the table with the link.
func (p *partitioning) checkNotLink(dir string) (err error) {
	above := hdfsio.Dir(dir)
	if !hdfsio.IsLocal(dir) {
		return nil
	} else if p.links[above] == nil {
		p.links[above], err = readFolder(p.FS, above)
	}
	if p.links[above][hdfsio.Base(dir)].Link {
		return &ExistsError{dir, " and is a link, with other partitions in it; put a folder in its place, and the finished result is used"}
	}
	return err
}

// checkNotInput is checkNotOutput for the partitions that are to go, which were not known before the job.
func (p *partitioning) checkNotInput() error {
	going := map[string]bool{}
	for _, m := range p.moves {
		for _, name := range m.old.files() {
			going[m.old[name].Version()] = true
		}
	}
	if len(going) == 0 || len(p.s.inputs) == 0 {
		return nil
	}
	files, _, _ := hdfsio.ListInputs(p.FS, p.s.listing, p.s.inputs) // the job has read them, and they may have gone since
	for _, file := range files {
		if file.Inode != 0 && going[file.Version()] {
			return p.s.holdsInput(p.s, file.Path)
		}
	}
	return nil
}

// names returns those of the partitions that are still in the slot, and never nil.
func (p *partitioning) names() []string {
	names := []string{}
	for _, name := range slices.Sorted(maps.Keys(p.fresh)) {
		if name != "" && !isHidden(name) && len(p.fresh[name].files()) > 0 {
			names = append(names, name)
		}
	}
	return names
}

// record names the partitions in the receipt, by which they are found from now on, in the slot or in the table.
func (p *partitioning) record(own *receipt) error {
	own.Partitions, own.Exchanging = p.names(), true
	if names, err := json.Marshal(own.Partitions); err != nil || len(names) > maxStateBytes/2 {
		return cmp.Or(err, fmt.Errorf("the names of the job's %d partitions take over %d bytes; use a coarser key, or write fewer in one run", len(own.Partitions), maxStateBytes/2))
	}
	own.Result, _ = partitionsDigest(own.Partitions, !p.s.slot.inBucket(), func(name string) (tree, error) { return p.fresh[name], nil })
	return p.s.slot.save(*own)
}
