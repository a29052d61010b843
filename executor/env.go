package executor

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"bobbin/conf"
	"bobbin/internal/format/tabular"
)

// maxVariable is Linux's limit on one NAME=value, less its final NUL.
const maxVariable = 128<<10 - 1

const aliasRoom = 64

// The properties that differ between attempts.
const (
	jobIDProperty       = "mapreduce.job.id"
	taskIDProperty      = "mapreduce.task.id"
	attemptIDProperty   = "mapreduce.task.attempt.id"
	isMapProperty       = "mapreduce.task.ismap"
	partitionProperty   = "mapreduce.task.partition"
	outputDirProperty   = "mapreduce.task.output.dir"
	localDirProperty    = "mapreduce.job.local.dir"
	skippingProperty    = "mapreduce.job.skiprecords"
	inputFileProperty   = "mapreduce.map.input.file"
	inputStartProperty  = "mapreduce.map.input.start"
	inputLengthProperty = "mapreduce.map.input.length"
)

// environment is what the programs of one phase have in common.
type environment struct {
	fixed    map[string]string
	list     []string        // fixed, as NAME=value
	names    []string        // of those, in order
	byUser   map[string]bool // the names given with -cmdenv or --secret, which always win
	unfilled []string        // the names of properties that still hold a ${variable}
	truncate int
	// searchPath is where a command is looked for. Hadoop looks along its own
	// PATH, not along one from -cmdenv, so that comes last.
	searchPath string
	warnings   []string
}

// Environment returns the variables that the programs of a job's maps, or reduces, have in common.
// It is nil for a job that [Compile] refuses for them.
func Environment(job *conf.Job, isMap bool) map[string]string {
	e, err := newEnvironment(job, job.Props.Read(), map[bool]string{true: "map", false: "reduce"}[isMap])
	if err != nil {
		return nil
	}
	return e.fixed
}

// newEnvironment layers, as PipeMapRed does, the container's variables, the
// job's properties and -cmdenv. phase is "map" or "reduce".
func newEnvironment(job *conf.Job, props *conf.Reader, phase string) (*environment, error) {
	e := &environment{
		fixed: map[string]string{}, byUser: map[string]bool{},
		truncate: props.Int("stream.jobconf.truncate.limit", -1),
	}
	for _, variable := range os.Environ() {
		if name, value, ok := strings.Cut(variable, "="); ok && !conf.IsGatewayLogin(name) {
			e.fixed[name] = value
		}
	}
	if job.OnYARN { // only a master has these, and it may run tasks
		delete(e.fixed, "APPLICATION_WEB_PROXY_BASE")
		delete(e.fixed, "APP_SUBMIT_TIME_ENV")
	}
	ofContainer, err := job.TaskVariables(phase, inherited(job))
	if err != nil {
		return nil, err
	}
	for name, value := range ofContainer {
		if e.fixed[name] = value; strings.Contains(value, "${") {
			e.unfilled = append(e.unfilled, name)
		}
	}
	e.searchPath = strings.ReplaceAll(e.fixed["PATH"], conf.WorkDir, ".")
	variables := slices.Clone(job.Env)
	for name, value := range job.Props.AllInTask(phase) {
		if job.Props.Source(name) == conf.SourceSecret {
			variables = append(variables, name+"="+value)
			continue
		}
		if name == tabular.SchemasProperty { // it may be long, and is no program's business
			continue
		}
		if value = e.shorten(value); !fits(name, value) {
			e.warnings = append(e.warnings, fmt.Sprintf("%s is left out of the tasks' environment: %s", name, tooLong))
			continue
		}
		for _, alias := range conf.Aliases(name) {
			e.fixed[mangle(alias)] = value
			if strings.Contains(value, "${") {
				e.unfilled = append(e.unfilled, mangle(alias))
			}
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if !fits(name, value) {
			return nil, fmt.Errorf("the variable %s cannot reach the tasks: %s", name, tooLong)
		}
		e.fixed[name], e.byUser[name] = value, true
	}
	if e.byUser["PATH"] {
		e.searchPath += string(os.PathListSeparator) + e.fixed["PATH"]
	}
	e.addPython(job, e.byUser[pythonPath] || ofContainer[pythonPath] != "")
	e.names = slices.Sorted(maps.Keys(e.fixed))
	for _, name := range e.names {
		e.list = append(e.list, name+"="+e.fixed[name])
	}
	return e, nil
}

// mangle turns every UTF-16 unit but an ASCII letter or digit into _.
func mangle(name string) string {
	safe := make([]byte, 0, len(name))
	for _, c := range name {
		switch {
		case '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z':
			safe = append(safe, byte(c))
		case c > 0xffff:
			safe = append(safe, '_', '_')
		default:
			safe = append(safe, '_')
		}
	}
	return string(safe)
}

func (e *environment) shorten(value string) string {
	if e.truncate < 0 || len(value) <= e.truncate {
		return value
	}
	units := utf16.Encode([]rune(value))
	return string(utf16.Decode(units[:min(e.truncate, len(units))]))
}

const tooLong = "a program cannot be started with a NUL or over 128 KiB in one variable, so ship such a value as a file"

// fits allows for a property's older names, which may be longer.
func fits(name, value string) bool {
	return len(name)+len(value) < maxVariable-aliasRoom && !strings.Contains(value, "\x00")
}

// taskProperties returns what Hadoop's Task and MapTask add to a job's.
func taskProperties(a *Attempt, isMap bool) map[string]string {
	properties := map[string]string{
		attemptIDProperty: a.ID.String(),
		jobIDProperty:     a.ID.Job.String(),
		taskIDProperty:    a.ID.Task.In(a.ID.Job),
		isMapProperty:     strconv.FormatBool(isMap),
		partitionProperty: strconv.Itoa(a.ID.Task.Index),
		outputDirProperty: a.OutputDir,
		localDirProperty:  a.ScratchDir,
		skippingProperty:  "false",
	}
	for name, value := range a.Properties {
		properties[name] = strings.ReplaceAll(value, conf.WorkDir, a.WorkDir)
	}
	if a.ID.Job.Local && !isMap { // LocalJobRunner sets it for reducers only
		properties["mapreduce.jobtracker.address"] = "local"
	}
	// A split of several files has no one input file.
	if isMap && len(a.Split.Parts) == 1 {
		part := a.Split.Parts[0]
		properties[inputFileProperty] = part.Path
		properties[inputStartProperty] = strconv.FormatInt(part.Offset, 10)
		properties[inputLengthProperty] = strconv.FormatInt(part.Length, 10)
	}
	return properties
}

// forAttempt returns one attempt's whole environment.
func (e *environment) forAttempt(a *Attempt, isMap bool) []string {
	own := map[string]string{"TMPDIR": a.ScratchDir, "PWD": a.WorkDir}
	references := []string{conf.WorkDir, a.WorkDir}
	for name, value := range taskProperties(a, isMap) {
		short := e.shorten(value)
		fitting := fits(name, short)
		for _, alias := range conf.Aliases(name) {
			if fitting {
				own[mangle(alias)] = short
			}
			if slices.ContainsFunc(e.unfilled, func(name string) bool { return strings.Contains(e.fixed[name], alias) }) {
				references = append(references, "${"+alias+"}", value)
			}
		}
	}
	fill := strings.NewReplacer(references...)
	for _, name := range e.unfilled {
		own[name] = fill.Replace(e.fixed[name])
	}
	if dirs, filled := own[pythonPath]; filled && strings.Contains(a.WorkDir, ":") { // which would part it
		own[pythonPath] = strings.ReplaceAll(dirs, a.WorkDir, ".")
	}
	list := append(make([]string, 0, len(e.list)+len(own)), e.list...)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		switch at, replaces := slices.BinarySearch(e.names, name); {
		case e.byUser[name]:
		case replaces:
			list[at] = name + "=" + own[name]
		default:
			list = append(list, name+"="+own[name])
		}
	}
	return list
}
