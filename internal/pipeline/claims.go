package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"bobbin/hdfsio"
)

// Runs of a backfill may write the same partition, which then has the last one's records. Without claims
// each would find its partition changed by the other, and they would replace it in turns for ever.

// claims name the last step that has written each partition, by table. They start from the table's origins.
type claims struct {
	mu     sync.Mutex
	tables map[string]map[string]*step
}

// A step's standing is settled once, by its own look at its partitions or by an earlier run that wants one of them.
const (
	intact    = iota + 1 // they are up to date, and earlier runs leave them alone
	overtaken            // an earlier run replaces one, so the step is due
)

func (s *step) settleStanding(proposed int32) int32 {
	s.standing.CompareAndSwap(0, proposed)
	return s.standing.Load()
}

func (r *run) comesBefore(other *run) bool {
	return slices.Index(r.runs, r) < slices.Index(r.runs, other)
}

// rivals returns the steps of other runs that were the last to write some of these partitions.
func (r *run) rivals(s *step, partitions []string) (map[string]*step, error) {
	if len(r.runs) < 2 {
		return nil, nil
	}
	r.claims.mu.Lock()
	defer r.claims.mu.Unlock()
	if r.claims.tables[s.output] == nil {
		read, err := r.readClaims(s.output)
		if err != nil {
			return nil, err
		}
		if r.claims.tables == nil {
			r.claims.tables = map[string]map[string]*step{}
		}
		r.claims.tables[s.output] = read
	}
	last, rivals := r.claims.tables[s.output], map[string]*step{}
	for _, name := range partitions {
		if other := last[name]; other != nil && other != s {
			rivals[name] = other
		}
		if rivals[name] == nil || rivals[name].run.comesBefore(r) {
			last[name] = s
		}
	}
	return rivals, nil
}

func (r *run) readClaims(table string) (map[string]*step, error) {
	last := map[string]*step{}
	stored, err := readFolder(r.FS, hdfsio.Join(table, originDir))
	for _, other := range r.runs {
		for _, s := range other.steps {
			if s.output != table || s.standIn != nil || stored[hdfsio.Base(s.originPath(table))].Path == "" {
				continue
			}
			then, err := r.readOrigin(s)
			if err != nil {
				return nil, err
			}
			for name := range then.Partitions {
				last[name] = s
			}
		}
	}
	return last, err
}

// superseded returns those of an origin's partitions that later runs have written too.
func (r *run) superseded(s *step, then origin) (map[string]*step, error) {
	rivals, err := r.rivals(s, slices.Collect(maps.Keys(then.Partitions)))
	maps.DeleteFunc(rivals, func(_ string, other *step) bool { return other.run.comesBefore(r) })
	return rivals, err
}

// judgeRivals finds out early which later runs are up to date, so that a step need not put them out of date.
func (r *run) judgeRivals(s *step) error {
	then, err := r.readOrigin(s)
	if err != nil {
		return err
	}
	superseded, err := r.superseded(s, then)
	for _, later := range superseded {
		later.judge()
	}
	return err
}

// claim returns the partitions that a step is to leave as they are, since a later run that is up to date has them.
func (r *run) claim(s *step, partitions []string) (ceded map[string]*step, err error) {
	rivals, err := r.rivals(s, partitions)
	if len(rivals) > 0 { // the job may have been meant to add to it
		name := slices.Min(slices.Collect(maps.Keys(rivals)))
		text := s.secrets.Mask(fmt.Sprintf("the runs for %s and %s both write %s, which holds the records of only one; if it needs both, let one run read all its input",
			rivals[name].run.label(), r.label(), hdfsio.Join(s.output, name)))
		s.report.Warnings = append(s.report.Warnings, text)
		r.Warn(text)
	}
	maps.DeleteFunc(rivals, func(_ string, other *step) bool {
		return other.run.comesBefore(r) || other.settleStanding(overtaken) != intact
	})
	return rivals, err
}

// changedPartition says which partition is neither as a step has left it nor a later run's, or returns "".
func (r *run) changedPartition(s *step, then origin) (string, error) {
	superseded, err := r.superseded(s, then)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(then.Partitions)) {
		if superseded[name] != nil {
			continue
		}
		if now, err := s.slot.partitionDigest(name); err != nil || now != then.Partitions[name] {
			return "its partition " + name + " has changed", err
		}
	}
	if s.settleStanding(intact) == overtaken {
		return "an earlier run writes one of its partitions", nil
	}
	return "", nil
}
