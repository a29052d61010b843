package jhist

import (
	"maps"
	"slices"

	"bobbin/conf"
	"bobbin/job/counters"
)

// Counters are a counters.Set in a history file.
type Counters struct {
	Name   string  `avro:"name"`
	Groups []group `avro:"groups"`
}

type group struct {
	Name        string  `avro:"name"`
	DisplayName string  `avro:"displayName"`
	Counts      []count `avro:"counts"`
}

type count struct {
	Name        string `avro:"name"`
	DisplayName string `avro:"displayName"`
	Value       int64  `avro:"value"`
}

// Set returns them by the names that are shown.
func (c Counters) Set() (set counters.Set) {
	for _, group := range c.Groups {
		for _, count := range group.Counts {
			set.Add(group.DisplayName, count.DisplayName, count.Value)
		}
	}
	return set
}

type counterName struct{ group, name string }

// A namer gives counters Java's names. The server refuses a whole job that has more counters than its own
// limits allow, so those that come after that many are left out, of all tasks alike.
type namer struct {
	java             map[counterName]counterName // zero for one that is left out
	groups           map[string]bool
	room, groupsRoom int
}

func newNamer(props *conf.Config) *namer {
	// The server has the site's limits, which are unknown if the job has its own.
	limits := counters.ReadLimits(func(name string, byDefault int) int {
		if limit := props.Read().Int(name, byDefault); props.FromSite(name) || limit < byDefault {
			return limit
		}
		return byDefault
	})
	// Limits counts the two formats' counters among the user's.
	n := &namer{groups: map[string]bool{}, room: limits.Counters - 2, groupsRoom: limits.Groups - 2, java: map[counterName]counterName{
		{counters.FileInput, counters.BytesRead}:     {InputGroup, "BYTES_READ"},
		{counters.FileOutput, counters.BytesWritten}: {OutputGroup, "BYTES_WRITTEN"},
	}}
	for class, enum := range EnumGroups {
		for constant, shown := range enum.Shared {
			n.java[counterName{enum.Heading, shown}] = counterName{class, constant}
		}
	}
	return n
}

func (n *namer) name(shown counterName) counterName {
	java, seen := n.java[shown]
	if seen {
		return java
	}
	// A user's group under one of these names would replace the framework's.
	taken := slices.Contains([]string{TaskGroup, JobGroup, FileSystemGroup, InputGroup, OutputGroup}, shown.group)
	if !taken && n.room > 0 && (n.groups[shown.group] || len(n.groups) < n.groupsRoom) {
		java, n.groups[shown.group], n.room = shown, true, n.room-1
	}
	n.java[shown] = java
	return java
}

func (n *namer) convert(set counters.Set) Counters {
	c := Counters{Name: "COUNTERS"}
	for _, heading := range slices.Sorted(maps.Keys(set)) {
		for _, shown := range slices.Sorted(maps.Keys(set[heading])) {
			java := n.name(counterName{heading, shown})
			if java == (counterName{}) {
				continue
			}
			at := slices.IndexFunc(c.Groups, func(g group) bool { return g.Name == java.group })
			if at < 0 {
				at, c.Groups = len(c.Groups), append(c.Groups, group{java.group, heading, make([]count, 0, len(set[heading]))})
			}
			c.Groups[at].Counts = append(c.Groups[at].Counts, count{java.name, shown, set[heading][shown]})
		}
	}
	return c
}
