package conf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// backfillBudget is to all runs together what jobFileBudget is to one.
const backfillBudget = 512 << 20

// LoadJobFile reads a job file over site. A variable takes its value from set, or else from the
// environment, or else from the file. Every error wraps a *[JobFileError].
func LoadJobFile(path string, site *Config, set map[string]string, getenv func(string) string) (*JobFile, error) {
	files, err := LoadJobFiles(path, site, set, nil, getenv)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// LoadJobFiles is [LoadJobFile] for a backfill. An item of each is NAME=VALUES, where VALUES is a comma
// list of plain values and of ranges such as 2024-03-01..yesterday. There is one JobFile for each
// combination of values, with the first item changing most slowly. They share their Site and Warnings.
func LoadJobFiles(path string, site *Config, set map[string]string, each []string, getenv func(string) string) ([]*JobFile, error) {
	return loadJobFiles(path, site, set, each, getenv, time.Now())
}

func loadJobFiles(path string, site *Config, set map[string]string, each []string, getenv func(string) string, now time.Time) ([]*JobFile, error) {
	p := &jobParser{file: path, site: site.Clone(), set: set, getenv: getenv, budget: jobFileBudget, calendar: calendar{zone: time.UTC, now: now}}
	var jobs []*JobFile
	if root := p.document(); p.err == nil {
		p.inOrder = p.version(root) == "1"
		top := p.section(root, inFile)
		p.dated = !p.inOrder || top["timezone"].node != nil
		if variables := p.checkGiven(top["vars"], each); p.err == nil {
			jobs = p.settledRuns(root, top, variables)
		}
	}
	if p.err != nil {
		return nil, p.site.Secrets().MaskError(p.err)
	}
	warnings, _ := p.site.wordWarnings(p.warnings)
	jobs[0].Site.knownSecrets = maps.Clone(p.site.knownSecrets)
	for _, job := range jobs {
		job.Warnings = warnings
	}
	return jobs, nil
}

// settledRuns starts over if the file turns out to need dates, or exact hours.
func (p *jobParser) settledRuns(root *yaml.Node, top map[string]field, variables []eachVariable) []*JobFile {
	for {
		p.err, p.warnings, p.first, p.budget = nil, nil, nil, jobFileBudget
		p.checked = map[string]bool{}
		jobs := p.runs(root, top, slices.Clone(variables))
		if p.settled() {
			return jobs
		}
		p.dated, p.calendar.exact = p.dated || p.hasDateInPath, p.usesInstants
	}
}

func (p *jobParser) settled() bool {
	return (p.dated || !p.hasDateInPath) && p.calendar.exact == p.usesInstants
}

func (p *jobParser) runs(root *yaml.Node, top map[string]field, variables []eachVariable) []*JobFile {
	p.prepareEach(top, variables)
	var jobs []*JobFile
	spent := 0
	for _, each := range p.combinations(variables) {
		if p.err != nil || !p.settled() {
			break
		}
		values := map[string]string{}
		for _, pair := range each {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = value
		}
		p.budget = jobFileBudget
		p.readVars(top["vars"], values)
		job := p.jobFile(root, top)
		if located, ok := errors.AsType[*JobFileError](p.err); ok && len(jobs) > 0 {
			located.Err = fmt.Errorf("with %s: %w", strings.Join(each, " "), located.Err)
		}
		if spent += jobFileBudget - p.budget; spent > backfillBudget {
			p.failf(0, "the runs of --each are larger than %d bytes in all; split them", backfillBudget)
		}
		if p.err == nil {
			job.Each = each
			jobs = append(jobs, job)
			p.first = jobs[0]
		}
	}
	return jobs
}

// prepareEach finds the time zone and the values of --each. Both may depend on the variables, as those
// do on them, so the variables are first tried without.
func (p *jobParser) prepareEach(top map[string]field, variables []eachVariable) {
	const unknown = "\uffff"
	trial := *p
	trial.vars, trial.warnings = map[string]string{}, nil
	like, text := map[string]date{}, map[string]bool{}
	for _, e := range p.entries(top["vars"], 0) {
		d, isDate := trial.defaultDate(e)
		like[e.key], text[e.key] = d, !isDate && !isBlank(e.node)
		value, given := p.set[e.key]
		switch {
		case slices.ContainsFunc(variables, func(v eachVariable) bool { return v.name == e.key }):
			value = unknown
		case given:
			value = trial.givenValue(e, value)
		case p.getenv(e.key) != "":
			value = trial.givenValue(e, p.getenv(e.key))
		default:
			value = trial.defaultValue(e)
		}
		trial.vars[e.key], trial.err = value, nil
	}
	f := top["timezone"]
	if f.node != nil && strings.Contains(trial.word(f), unknown) {
		p.failf(f.line, "timezone cannot depend on a variable of --each; run one backfill for each time zone")
	}
	if p.calendar.zone = trial.timezone(f); p.err == nil {
		p.err = trial.err
	}
	for i, v := range variables {
		p.listValues(&variables[i], like[v.name], text[v.name])
	}
}

// sharedSite returns the site under the options that all steps share. All runs have the first one's,
// since they reach the cluster and its files as one.
func (p *jobParser) sharedSite(shared Step) *Config {
	if p.first == nil {
		site, _, err := ParseGeneric(shared.args(genericOptions), p.site)
		if err != nil {
			p.err = shared.Locate(err)
		}
		p.firstOptions = shared.options
		return site
	}
	for _, o := range shared.options {
		if o.leadsToCluster() && !slices.Contains(p.firstOptions, o) {
			p.failf(o.line, "this setting cannot depend on a variable of --each, since all runs share one login and file system; run one backfill for each value")
		}
	}
	return p.first.Site
}

func (o option) leadsToCluster() bool {
	return o.name == "fs" || o.name == "tokenCacheFile" || o.name == "conf" ||
		o.name == "D" && slices.ContainsFunc([]string{"fs.", "dfs.", "hadoop.security.", "bobbin.kerberos.", GatewayProperty}, func(prefix string) bool {
			return strings.HasPrefix(canonical(o.property()), prefix)
		})
}

// isNew reports whether a step differs from its like in all earlier runs by more than free text. A check
// goes through the whole site, which is too slow to do for each day. [Step.Job] makes its own anyway.
func (p *jobParser) isNew(s *Step, index int) bool {
	if p.first != nil && slices.Equal(s.options, p.first.Steps[index].options) {
		s.options = p.first.Steps[index].options
	}
	key := fmt.Appendln(nil, index, s.Exists)
	for _, o := range s.options {
		key = append(append(key, o.checkedPart()...), 0)
	}
	known := p.checked[string(key)]
	p.checked[string(key)] = true
	return !known
}

func (o option) checkedPart() string {
	switch o.name {
	case "cmdenv", "mapper", "combiner", "reducer":
		return ""
	case "files", "archives", "libjars":
		return zeroDigits(o.value)
	case "D":
		name := canonical(o.property())
		if family, _, _ := strings.Cut(name, "."); name == "mapreduce.job.name" ||
			!slices.Contains([]string{"mapreduce", "mapred", "stream", "yarn", "hadoop", "fs", "bobbin"}, family) {
			return ""
		}
	}
	return o.value
}
