package conf

import (
	"maps"
	"slices"
	"strings"
)

// javaArgs writes the options as Hadoop's jar needs them: the generic ones first, lists joined,
// and classes by their full names.
func (o options) javaArgs(c *Config) []string {
	var args []string
	for _, table := range []map[string]arity{genericOptions, streamingOptions} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			values := o[name]
			if len(values) > 1 && (name == "files" || name == "archives" || name == "libjars") {
				values = []string{strings.Join(values, ",")}
			}
			for _, value := range values {
				if args = append(args, "-"+name); table[name] != flag {
					args = append(args, withFullClassName(c, name, value))
				}
			}
		}
	}
	return args
}

func withFullClassName(c *Config, option, value string) string {
	switch option {
	case "inputformat", "outputformat", "partitioner":
		return fullClassName(value)
	case "mapper", "combiner", "reducer":
		if class, ok := asClass(c, value); ok {
			return class
		}
	case "D", "jobconf":
		if name, class, ok := strings.Cut(value, "="); ok && slices.Contains(classProperties, canonical(name)) {
			return name + "=" + fullClassName(class)
		}
	}
	return value
}
