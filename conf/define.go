package conf

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"bobbin/internal/hadoop/javafmt"
)

// definer applies name=value settings from the command line.
type definer struct {
	config, before *Config
	forJob         bool
	knowsOldNames  bool                    // whether Hadoop would by now
	typed          map[string][]definition // by current name: the last value under each name, weakest first
	count          int
}

type definition struct {
	option, name, value string
	rank                int
}

// earlyOldNames are those that Configuration knows from the start.
var earlyOldNames = []string{
	"dfs.umaskmode", "fs.default.name", "hadoop.configured.node.mapping",
	"topology.node.switch.mapping.impl", "topology.script.file.name", "topology.script.number.args",
}

// propertiesTableSize is the number of buckets in a job's java.util.Properties, as seen with Hadoop 3.4
// on Java 17.
const propertiesTableSize = 8192

// rank says which of a property's names wins. Configuration learns most old names only after it has
// read the command line, and so keeps both values. The client goes by the new name. job.xml lists both
// in the order of a hash table, and the master and tasks take the later.
func (d *definer) rank(typed string) int {
	name := canonical(typed)
	switch d.count++; {
	case d.knowsOldNames || slices.ContainsFunc(oldNames()[name], func(old string) bool { return slices.Contains(earlyOldNames, old) }):
		return propertiesTableSize + d.count
	case d.forJob && !onlyClientReads(name):
		return int(javafmt.Bucket(typed, propertiesTableSize))
	case typed == name:
		return 1
	}
	return 0
}

func (d *definer) define(option, setting string) {
	c := d.config
	typed, value, hasValue := strings.Cut(setting, "=")
	typed = trim(typed)
	name := canonical(typed)
	if right := misspelt(typed); right != "" {
		c.warn("%s %s: no such property is known; did you mean %s?", option, typed, right)
	}
	if !hasValue || name == "" {
		c.warn("%s %s is ignored, as in Hadoop; write it as name=value", option, setting)
		return
	}
	latest := definition{option, typed, value, d.rank(typed)}
	rivals := slices.DeleteFunc(d.typed[name], func(other definition) bool {
		return other.name == typed || value == "" && latest.rank > propertiesTableSize
	})
	if value == "" {
		// An empty value does not survive Hadoop's job.xml, so tasks see what the files say.
		c.warn("%s %s has an empty value, which leaves the property as it was, as in Hadoop", option, typed)
	} else {
		rivals = append(rivals, latest)
	}
	slices.SortStableFunc(rivals, func(a, b definition) int { return cmp.Compare(a.rank, b.rank) })
	d.typed[name] = rivals
	if len(rivals) > 0 {
		c.Set(name, rivals[len(rivals)-1].value, rivals[len(rivals)-1].option)
	} else if p, ok := d.before.props[name]; ok {
		c.props[name] = p
	} else {
		c.Unset(name)
	}
}

func (d *definer) warnOfRivals() {
	for _, name := range slices.Sorted(maps.Keys(d.typed)) {
		rivals := d.typed[name]
		for _, loser := range rivals {
			if winner := rivals[len(rivals)-1]; loser.value != winner.value {
				d.config.warn("%s %s is ignored, as in Hadoop, because %s %s is the same property; give only one of them",
					loser.option, loser.name, winner.option, winner.name)
			}
		}
	}
}
