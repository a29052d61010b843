// Package counters holds a job's counters and prints them as Hadoop does.
package counters

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Set maps a group's display name to its counters, also by display name. It
// travels as it is in JSON and gob. The zero Set is empty and ready to use. A
// Set is not safe for concurrent use.
type Set map[string]map[string]int64

// Add adds n to a counter, which appears even if n is 0.
func (s *Set) Add(group, name string, n int64) {
	if *s == nil {
		*s = Set{}
	}
	if (*s)[group] == nil {
		(*s)[group] = map[string]int64{}
	}
	(*s)[group][name] += n
}

// Merge adds every counter of other. Of a peak it keeps the larger value.
func (s *Set) Merge(other Set) {
	for group, names := range other {
		for name, n := range names {
			if group == Task && (name == PeakMapMemory || name == PeakReduceMemory) {
				n = max(0, n-s.Get(group, name))
			}
			s.Add(group, name, n)
		}
	}
}

// Get returns a counter's value, or 0 if there is no such counter.
func (s Set) Get(group, name string) int64 { return s[group][name] }

// Clone returns a copy that shares nothing with s.
func (s Set) Clone() Set {
	var c Set
	c.Merge(s)
	return c
}

// Len returns the number of counters in all groups.
func (s Set) Len() int {
	n := 0
	for _, names := range s {
		n += len(names)
	}
	return n
}

// Format returns the "Counters: N" block, without a final newline.
func (s Set) Format() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Counters: %d", s.Len())
	for _, group := range ordered(s, frameworkGroups, groupClasses) {
		b.WriteString("\n\t" + group)
		for _, name := range ordered(s[group], nameOrder[group], nil) {
			fmt.Fprintf(&b, "\n\t\t%s=%d", name, s[group][name])
		}
	}
	return b.String()
}

// ordered returns the keys of m: those in first as listed there, then the rest
// by name, or by what sortAs has in its place.
func ordered[V any](m map[string]V, first []string, sortAs map[string]string) []string {
	rank := func(key string) uint { return uint(slices.Index(first, key)) }
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(cmp.Or(sortAs[a], a), cmp.Or(sortAs[b], b)), strings.Compare(a, b))
	})
}
