package builtin

import (
	"fmt"
	"regexp"

	"bobbin/conf"
	"bobbin/internal/task/keyfield"
)

func (s *Settings) warnings(r *conf.Reader) (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	comparator, partitioner := s.comparator, s.partitioner

	for _, o := range []struct{ property, class, role, how string }{
		{comparatorOptionsProperty, comparator, "Comparator", "-D " + comparatorProperty + "="},
		{partitionerOptionsProperty, partitioner, "Partitioner", "-partitioner "},
		{partitionFieldsProperty, partitioner, "Partitioner", "-partitioner "},
	} {
		options := r.String(o.property, "")
		switch {
		case options == "" || s.reduces == 0:
		case !isKeyFieldClass(o.class, o.role):
			warn("%s has no effect without %sKeyFieldBased%s", o.property, o.how, o.role)
		case o.property == partitionFieldsProperty:
			if r.String(partitionerOptionsProperty, "") != "" {
				warn("%s is ignored, as in Hadoop, because %s is set", partitionerOptionsProperty, o.property)
			}
		default:
			if spec, err := keyfield.Parse(options, "\t"); err == nil && len(spec.Ignored()) > 0 {
				warn("%s: %q is ignored, as in Hadoop; only -k, -n, -r and -nr are understood", o.property, spec.Ignored())
			}
		}
	}
	if isTotalOrderClass(partitioner) && isKeyFieldClass(comparator, "Comparator") && s.reduces > 1 && !s.Sampled {
		warn("TotalOrderPartitioner ignores the comparator's key fields, as in Hadoop; -D %s=true follows them", totalOrderProperty)
	}
	if separator := s.fieldSeparator; separator != "" {
		if pattern, err := separatorPattern(separator); err == nil && pattern == nil && regexp.QuoteMeta(separator) != separator {
			warn("%s %q is taken as plain text, where Hadoop would read it as a regular expression", fieldSeparatorProperty, separator)
		}
	}
	return warnings
}
