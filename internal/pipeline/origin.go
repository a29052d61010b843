package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
)

// originDir is a folder, since `hadoop fs -cat` and -getmerge would take a file of any name for data.
const originDir = ".bobbin"

// An origin is stored with an output, and says what that was made from.
type origin struct {
	Version int       `json:"version"`
	Job     string    `json:"job"`
	Steps   []makings `json:"steps"` // those of its lineage
	Feeds   [][]int   `json:"feeds"` // for each of those, the others that it reads
	Result  string    `json:"result,omitempty"`
	// Partitions stand in for a table's Result. Their digests have times in them, since another run may replace them and leave the origin.
	Partitions map[string]string `json:"partitions,omitempty"`
}

// keepsOrigin reports whether a step writes an origin, and is skipped if that still holds. A backfill has no
// other memory of what it has done.
func (s *step) keepsOrigin() bool {
	return s.output != "" && !s.contested && (s.Exists == conf.ExistsRefresh || s.run.isBackfill() && s.Exists != conf.ExistsSkip)
}

// feedsOrigin reports whether a step's makings go into an origin, its own or a later step's.
func (s *step) feedsOrigin() bool {
	return slices.ContainsFunc(s.run.steps, func(last *step) bool { return last.keepsOrigin() && slices.Contains(last.lineage(), s) })
}

// lineage returns a step, and the intermediate ones that feed it.
func (s *step) lineage() []*step {
	line := []*step{s}
	for i := 0; i < len(line); i++ {
		for _, source := range line[i].sources {
			if source.output == "" && !slices.Contains(line, source) {
				line = append(line, source)
			}
		}
	}
	return line
}

func (s *step) feeds() [][]int {
	line := s.lineage()
	feeds := make([][]int, len(line))
	for i, part := range line {
		for _, source := range part.sources {
			if at := slices.Index(line, source); at >= 0 {
				feeds[i] = append(feeds[i], at)
			}
		}
	}
	return feeds
}

// originPath has a name for each run that writes some of a table's partitions. The file is hidden too, since
// FileInputFormat looks only at the last name of what a glob such as OUTPUT/*/* matches.
func (s *step) originPath(dir string) string {
	if s.Exists == conf.ExistsReplacePartitions {
		return hdfsio.Join(dir, originDir, "_origin-"+shortDigest(s.run.label()+" "+s.Name)+".json")
	}
	return hdfsio.Join(dir, originDir, "_origin.json")
}

// madeFrom is for a step that has begun.
func (s *step) madeFrom() (all []makings) {
	for _, part := range s.lineage() {
		all = append(all, part.made)
	}
	return all
}

// writeOrigin is for the folder that has the step's result.
func (r *run) writeOrigin(s *step, dir string) error {
	own, err := s.slot.load()
	if err != nil {
		return err
	}
	o := origin{Version: originVersion, Job: own.Job, Steps: s.madeFrom(), Feeds: s.feeds(), Partitions: map[string]string{}}
	if s.Exists != conf.ExistsReplacePartitions {
		o.Result, err = r.resultDigest(s, dir)
	}
	for _, name := range own.Partitions {
		if o.Partitions[name] = ""; err == nil && s.ceded[name] == nil {
			o.Partitions[name], err = s.slot.partitionDigest(name)
		}
	}
	if err != nil {
		return err
	}
	if err := s.slot.fence(); err != nil {
		return err
	}
	if err := r.FS.MkdirAll(hdfsio.Join(dir, originDir), 0); err != nil {
		return err
	}
	left, err := r.FS.List(hdfsio.Join(dir, originDir))
	for _, file := range left {
		if err == nil && strings.HasPrefix(hdfsio.Base(file.Path), driver.DraftPrefix) { // of a run that died just here
			err = r.FS.Remove(file.Path)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := writeState(r.FS, s.originPath(dir), hdfsio.PutOptions{}, o); err != nil {
		return err
	}
	return s.slot.save(own) // fails for an ousted run, which has just made its data's folder again
}

// resultDigest changes when a job's file is lost or cut, but not when the output is copied or a README is added.
func (r *run) resultDigest(s *step, dir string) (string, error) {
	result, err := readTree(r.FS, dir)
	var listing []byte
	for _, name := range result.files() {
		if s.isUsual(name) && (!isHidden(name) || name == successMarker) {
			listing = fmt.Appendf(listing, "%q %d\n", name, result[name].Size)
		}
	}
	return shortDigest(string(listing)), err
}

// readOrigin returns the zero origin if there is none.
func (r *run) readOrigin(s *step) (o origin, err error) {
	if err = readState(r.FS, s.originPath(s.output), originVersion, &o); errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	return o, err
}

// compareWithOrigin says how the makings of a step's lineage differ from those of its output, or returns "".
func (r *run) compareWithOrigin(s *step, now []makings) (string, error) {
	then, err := r.readOrigin(s)
	switch {
	case err != nil:
		return "", err
	case len(then.Steps) == 0:
		return "nothing says what the output was made from", nil
	case len(then.Steps) != len(now), !slices.EqualFunc(then.Feeds, s.feeds(), slices.Equal):
		return "other steps feed it now", nil
	}
	var all []string
	for i := range now {
		all = append(all, s.differences(then.Steps[i], now[i])...)
	}
	if all != nil {
		return summary(all), nil
	}
	if s.Exists == conf.ExistsReplacePartitions {
		return r.changedPartition(s, then)
	}
	if result, err := r.resultDigest(s, s.output); result == then.Result || err != nil {
		return "", err
	}
	return "the output's own files have changed", nil
}
