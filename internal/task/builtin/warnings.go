package builtin

import (
	"fmt"
	"regexp"

	"bobbin/conf"
	"bobbin/internal/task/keyfield"
)

// Warnings lists the settings of the stock classes that do not do what they seem to.
func Warnings(job *conf.Job) []string {
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	props := job.Props
	comparator, partitioner := props.Get(comparatorProperty), props.Get(partitionerProperty)

	for _, o := range []struct{ property, class, role, how string }{
		{comparatorOptionsProperty, comparator, "Comparator", "-D " + comparatorProperty + "="},
		{partitionerOptionsProperty, partitioner, "Partitioner", "-partitioner "},
		{partitionFieldsProperty, partitioner, "Partitioner", "-partitioner "},
	} {
		options := props.Get(o.property)
		switch {
		case options == "" || job.Reduces == 0:
		case !isKeyFieldClass(o.class, o.role):
			warn("%s has no effect without %sKeyFieldBased%s", o.property, o.how, o.role)
		case o.property == partitionFieldsProperty:
			if props.Get(partitionerOptionsProperty) != "" {
				warn("%s is ignored, as in Hadoop, because %s is set", partitionerOptionsProperty, o.property)
			}
		default:
			if spec, err := keyfield.Parse(options, "\t"); err == nil && len(spec.Ignored()) > 0 {
				warn("%s: %q is ignored, as in Hadoop; only -k, -n, -r and -nr are understood", o.property, spec.Ignored())
			}
		}
	}
	if isTotalOrderClass(partitioner) && isKeyFieldClass(comparator, "Comparator") && job.Reduces > 1 && !WantsSample(job) {
		warn("TotalOrderPartitioner ignores the comparator's key fields, as in Hadoop; -D %s=true follows them", totalOrderProperty)
	}
	if job.Map.Class == fieldSelectionClass || job.Reduce.Class == fieldSelectionClass {
		separator, _ := props.Lookup(fieldSeparatorProperty)
		if pattern, err := separatorPattern(separator); err == nil && pattern == nil && regexp.QuoteMeta(separator) != separator {
			warn("%s %q is taken as plain text, where Hadoop would read it as a regular expression", fieldSeparatorProperty, separator)
		}
	}
	return warnings
}
