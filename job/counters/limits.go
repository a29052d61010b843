package counters

import (
	"fmt"
	"slices"
	"unicode/utf16"
)

// Limits bounds the counters that users' programs make. The framework's own
// do not count.
type Limits struct {
	Counters, Groups      int
	NameLength, GroupName int // in UTF-16 units
}

// ReadLimits takes the limits from a job's properties; intOf is typically a
// conf.Reader's Int.
func ReadLimits(intOf func(name string, fallback int) int) Limits {
	return Limits{
		Counters:   intOf("mapreduce.job.counters.max", 120),
		Groups:     intOf("mapreduce.job.counters.groups.max", 50),
		NameLength: intOf("mapreduce.job.counters.counter.name.max", 64),
		GroupName:  intOf("mapreduce.job.counters.group.name.max", 128),
	}
}

// Shorten cuts names that are too long.
func (l Limits) Shorten(group, name string) (string, string) {
	return shorten(group, l.GroupName), shorten(name, l.NameLength)
}

// As in Hadoop's Limits, a name over the limit is cut to one less than it.
func shorten(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	units := utf16.Encode([]rune(name))
	if len(units) <= limit {
		return name
	}
	return string(utf16.Decode(units[:max(limit-1, 0)]))
}

// Check returns an error that names the setting to raise if s is over a limit.
func (l Limits) Check(s Set) error {
	groups, total := 0, 0
	for group, names := range s {
		if !slices.Contains(frameworkGroups, group) && groupClasses[group] == "" {
			groups++
			total += len(names)
		}
	}
	if total > l.Counters {
		return fmt.Errorf("too many counters: %d, and the limit is %d; use fewer names or raise mapreduce.job.counters.max", total, l.Counters)
	}
	if groups > l.Groups {
		return fmt.Errorf("too many counter groups: %d, and the limit is %d; use fewer groups or raise mapreduce.job.counters.groups.max", groups, l.Groups)
	}
	return nil
}
