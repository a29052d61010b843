package conf

import (
	"strings"

	"bobbin/internal/sys/lazy"
)

const environmentProperty = "stream.addenvironment"

// setEnvironment stores what the tasks' environment takes from the client. It joins the -cmdenv
// settings with spaces, as StreamJob does.
func setEnvironment(c *Config, settings []string) {
	all := []string{"HADOOP_ROOT_LOGGER="}
	for _, setting := range settings {
		setting = strings.TrimLeft(setting, " ")
		if first, _, _ := strings.Cut(setting, " "); !startsVariable(first) {
			c.warn("-cmdenv %s is ignored, as in Hadoop; write it as NAME=value", first)
			continue
		}
		variables := splitEnvironment(setting)
		for i, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			if strings.Contains(value, " ") {
				c.remark("-cmdenv %s keeps its blanks, where Hadoop would keep only the first word", name)
			}
			if i > 0 {
				c.warn("-cmdenv sets %s as a variable of its own, because it follows a blank, as in Hadoop", name)
			}
		}
		all = append(all, variables...)
	}
	c.Set(environmentProperty, strings.Join(all, " "), "-cmdenv")
	c.carryJVMProperties()
	c.warnOfCutValues()
}

// splitEnvironment cuts a list before each word that looks like NAME=value. PipeMapRed cuts at
// every space and drops the other words.
func splitEnvironment(list string) []string {
	var variables []string
	for word := range strings.SplitSeq(list, " ") {
		if startsVariable(word) {
			variables = append(variables, word)
		} else if len(variables) > 0 {
			variables[len(variables)-1] += " " + word
		}
	}
	for i := range variables {
		variables[i] = strings.TrimRight(variables[i], " ")
	}
	return variables
}

var listedVariable = lazy.Pattern{Text: `(?:^|,)\s*([A-Za-z_]\w*)=`}

// SplitVariables cuts a list such as mapreduce.map.env before each NAME=. An item is all that
// was written for its variable, though a container gets only what precedes the first comma.
func SplitVariables(list string) (variables []string) {
	starts := listedVariable.Get().FindAllStringSubmatchIndex(list, -1)
	for i, at := range starts {
		end := len(list)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		variables = append(variables, list[at[2]:end])
	}
	return variables
}

func startsVariable(word string) bool {
	return strings.IndexByte(word, '=') > 0 && word[0] != '-'
}
