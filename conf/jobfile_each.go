package conf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxRuns = 10_000

// eachVariable is one --each.
type eachVariable struct {
	name, list string
	values     []string
}

// checkGiven makes sure that the command line gives values only to the file's variables, and once.
func (p *jobParser) checkGiven(vars field, each []string) []eachVariable {
	var names []string
	for _, e := range p.entries(vars, 0) {
		names = append(names, e.key)
	}
	check := func(flag, name string) {
		if !slices.Contains(names, name) {
			p.failf(vars.line, "%s %s: no such variable is listed under \"vars\"; %s", flag, name, suggestion(name, names))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.set)) {
		check("--set", name)
	}
	var variables []eachVariable
	for _, setting := range each {
		name, list, ok := strings.Cut(setting, "=")
		if !ok {
			p.failf(0, "--each %s: write it as NAME=VALUES, such as day=2024-03-01..2024-03-10", setting)
		}
		check("--each", name)
		if _, set := p.set[name]; set {
			p.failf(0, "--each %s: --set gives the variable a value too; drop one of them", name)
		}
		if slices.ContainsFunc(variables, func(v eachVariable) bool { return v.name == name }) {
			p.failf(0, "--each %s is given twice; list all its values in one, with commas between", name)
		}
		variables = append(variables, eachVariable{name: name, list: list})
	}
	return variables
}

// listValues fills in v.values. like is the variable's default, if that is a date; text says that it is something else.
func (p *jobParser) listValues(v *eachVariable, like date, text bool) {
	seen := map[string]bool{}
	for item := range strings.SplitSeq(v.list, ",") {
		values, err := p.calendar.values(trim(item), like.spelling, text)
		if errors.Is(err, errTooLong) || len(v.values)+len(values) > maxRuns {
			p.failf(0, "--each %s makes more than %d runs; split it", v.name, maxRuns)
		} else if err != nil {
			p.failf(0, "--each %s: %w", v.name, err)
		}
		for _, value := range values {
			if seen[value] {
				p.failf(0, "--each %s: %s is listed twice", v.name, value)
			}
			seen[value] = true
		}
		if v.values = append(v.values, values...); p.err != nil {
			return
		}
	}
}

// values returns what one item of a list stands for. Words such as today come out in the spelling s.
func (c calendar) values(item string, s spelling, text bool) ([]string, error) {
	if item == "" {
		return nil, errors.New("a value is empty")
	}
	from, to, isRange := strings.Cut(item, "..")
	// The dots of ../logs make no range.
	if from, to = trim(from), trim(to); isRange && !strings.Contains("/"+item+"/", "/../") && (mayBeDate(from) || mayBeDate(to)) {
		return c.between(from, to, s)
	}
	d, err := c.evaluate(item)
	named := startsNamed.Get().MatchString(item)
	switch {
	case text, !named && errors.Is(err, errNotDate):
		return []string{item}, nil
	case err != nil:
		return nil, fmt.Errorf("%q %w", item, err)
	case named:
		d.spelling = s
	case shiftedText.Get().FindStringSubmatch(item)[2] == "":
		return []string{item}, nil
	}
	return []string{c.text(d)}, nil
}

func mayBeDate(text string) bool {
	return strings.HasPrefix(zeroDigits(text), "0") || startsNamed.Get().MatchString(text)
}

// between lists a range in the spelling of its first end that has one, or else in s.
func (c calendar) between(from, to string, s spelling) ([]string, error) {
	var ends [2]date
	for i, text := range slices.Backward([]string{from, to}) {
		d, err := c.evaluate(text)
		switch {
		case errors.Is(err, errSkipped) && shiftedText.Get().FindStringSubmatch(text)[2] == "":
			d.at = addHours(d.at, -i) // the hours between the ends are meant all the same
		case err != nil:
			return nil, fmt.Errorf("the end %q of the range %s..%s %w", text, from, to, err)
		}
		if ends[i] = d; !startsNamed.Get().MatchString(text) {
			s = d.spelling
		}
	}
	first, last := ends[0], ends[1]
	first.spelling = s
	// A range that ends in an hour which the clock repeats has both, or the next range would start too late.
	if last.hourly && !c.repeats(last) {
		last.at = c.lastLike(last)
	}
	dates, err := c.span(first, last, 2*maxRuns)
	if err != nil {
		return nil, fmt.Errorf("the range %s..%s %w", from, to, err)
	}
	var values []string
	for _, d := range dates {
		if !d.hourly || c.exact || d == first || !c.repeats(d) {
			values = append(values, c.text(d))
		}
	}
	return values, nil
}

// combinations returns the values of each run, with the first variable changing most slowly.
func (p *jobParser) combinations(variables []eachVariable) [][]string {
	runs := [][]string{nil}
	for _, v := range variables {
		if len(runs)*len(v.values) > maxRuns {
			p.failf(0, "the values of all --each together make more than %d runs; split them", maxRuns)
			return nil
		}
		var longer [][]string
		for _, run := range runs {
			for _, value := range v.values {
				longer = append(longer, slices.Concat(run, []string{v.name + "=" + value}))
			}
		}
		runs = longer
	}
	return runs
}
