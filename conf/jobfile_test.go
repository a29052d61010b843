package conf

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func loadJobText(t testing.TB, dir, text string, set map[string]string, env ...string) (*JobFile, error) {
	path := filepath.Join(dir, "job.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadJobFile(path, New(), set, func(name string) string {
		if i := slices.Index(env, name); i >= 0 {
			return env[i+1]
		}
		return ""
	})
}

func mustLoadJob(t *testing.T, dir, text string, set map[string]string, env ...string) (*JobFile, []*Job) {
	t.Helper()
	file, err := loadJobText(t, dir, text, set, env...)
	if err != nil {
		t.Fatal(err)
	}
	var jobs []*Job
	for _, s := range file.Steps {
		job, err := s.Job(append(slices.Clone(s.Inputs), s.From...), "to:"+s.Output)
		if err != nil {
			t.Fatal(err)
		}
		jobs = append(jobs, job)
	}
	return file, jobs
}

func TestJobFileMeansWhatTheCommandLineDoes(t *testing.T) {
	dir := t.TempDir()
	_, jobs := mustLoadJob(t, dir, `
version: 1
name: all
fs: hdfs://ns
keytab: etl.keytab
principal: etl@EXAMPLE
token_file: /run/tokens
files: shared.py
requirements: shared.txt
env: {A: 1, B: shared}
properties: {mapreduce.job.queuename: shared, kept: yes}
steps:
  - name: one
    input: [logs, "/data/{a,b}"]
    output: out
    jt: local
    files: [map.py, "hdfs://ns/stop.txt#stop"]
    archives: dict.tgz#dict
    libjars: a.jar
    requirements: ["a,b.txt", /c.txt]
    env: {B: own}
    properties: {mapred.job.queue.name: own}
    mapper: map.py --fast
    combiner: uniq
    reducer: awk '{print $1}'
    reduces: 010
    partitioner: KeyFieldBasedPartitioner
    input_format: KeyValueTextInputFormat
    input_reader: StreamXmlRecordReader,begin=<a>,end=</a>
    output_format: SequenceFileOutputFormat
    lazy_output: yes
    io: typedbytes
    map_debug: ./m
    reduce_debug: ./r
    verbose: true
`, nil)
	in := func(name string) string { return filepath.Join(dir, name) }
	want, err := ParseStreaming([]string{
		"-D", "mapreduce.job.name=all: one", "-fs", "hdfs://ns", "-jt", "local", "-tokenCacheFile", "/run/tokens",
		"-D", "bobbin.kerberos.keytab=" + in("etl.keytab"), "-D", "bobbin.kerberos.principal=etl@EXAMPLE",
		"-D", "mapreduce.job.queuename=own", "-D", "kept=yes", "-cmdenv", "A=1", "-cmdenv", "B=own",
		"-files", in("shared.py") + "," + in("map.py") + ",hdfs://ns/stop.txt#stop", "-archives", in("dict.tgz#dict"), "-libjars", in("a.jar"),
		"--requirements", in("a,b.txt"), "--requirements=/c.txt", "-input", "logs", "-input", "/data/{a,b}", "-output", "to:out",
		"-mapper", "map.py --fast", "-combiner", "uniq", "-reducer", "awk '{print $1}'", "-numReduceTasks", "010",
		"-partitioner", "KeyFieldBasedPartitioner", "-inputformat", "KeyValueTextInputFormat",
		"-inputreader", "StreamXmlRecordReader,begin=<a>,end=</a>", "-outputformat", "SequenceFileOutputFormat",
		"-lazyOutput", "-io", "typedbytes", "-mapdebug", "./m", "-reducedebug", "./r", "-verbose",
	}, New())
	if err != nil {
		t.Fatal(err)
	}
	got := jobs[0]
	if a, b := maps.Collect(got.Props.All()), maps.Collect(want.Props.All()); !maps.Equal(a, b) {
		t.Errorf("got  %v\nwant %v", a, b)
	}
	if got.Reduces != 10 || !got.Verbose || !slices.Equal(got.Warnings, want.Warnings) {
		t.Errorf("got %+v", got)
	}
}

func TestJobFileHasAKeyForEveryOption(t *testing.T) {
	covered := []string{
		"input", "output", // read by code of their own
		"file", "cacheFile", "cacheArchive", "jobconf", "dfs", "additionalconfspec", // older spellings
		"help", "info", "debug", "background", // not part of a job
	}
	for _, key := range jobKeys {
		covered = append(covered, key.option)
	}
	for _, table := range []map[string]arity{genericOptions, streamingOptions} {
		for name := range table {
			if !slices.Contains(covered, name) {
				t.Errorf("no key says -%s", name)
			}
		}
	}
}

const cleanJob = `version: 1
deadline: 1h30m
vars:
  day: 2024-03-01
steps:
  - name: first
    input: logs/${day}
    mapper: cut -f 1
    lazy_output: true
    properties:
      a.octal: 010
      a.bool: no
      a.float: 1.10
      a.null: null
      a.date: ${day}
      a.tab: "\t"
  - output: out
    exists: replace
`

func TestJobFileValuesStayAsTyped(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "jobs [new], too")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	file, jobs := mustLoadJob(t, dir, cleanJob, nil)
	for name, want := range map[string]string{"a.octal": "010", "a.bool": "no", "a.float": "1.10", "a.null": "null", "a.date": "2024-03-01", "a.tab": "\t"} {
		if got, _ := jobs[0].Props.Lookup(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	last := file.Steps[1]
	if file.Deadline != 90*time.Minute || file.Name != "job" || last.Name != "step2" || last.From[0] != "first" || last.Exists != ExistsReplace {
		t.Errorf("got %+v", file)
	}
	if len(jobs[0].Inputs) != 1 || !strings.HasSuffix(jobs[0].Inputs[0], `/jobs \[new\], too/logs/2024-03-01`) || last.Output != filepath.ToSlash(dir)+"/out" {
		t.Errorf("the paths are %q and %q", jobs[0].Inputs, last.Output)
	}
	if source := jobs[0].Props.Source("a.bool"); !strings.HasSuffix(source, "job.yaml:12") {
		t.Errorf("the source is %q", source)
	}
}

func TestJobFileAsPeopleSaveIt(t *testing.T) {
	dir := t.TempDir()
	meaning := func(text string) (all []any) {
		file, jobs := mustLoadJob(t, dir, text, nil)
		for i, job := range jobs {
			all = append(all, file.Deadline, file.Steps[i].Exists, maps.Collect(job.Props.All()))
		}
		return all
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanJob)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanJob) }
	for name, text := range map[string]string{
		"CRLF":         edit("\n", "\r\n"),
		"BOM":          "\ufeff" + cleanJob,
		"UTF-16":       utf16,
		"stray blanks": edit("\n", "  \n\n", "mapper:", "mapper  :  ", "1h30m", "1h 30m", "${day}", "${ day }"),
		"no newline":   strings.TrimSpace(cleanJob),
		"markers":      "# comment\n---\n" + cleanJob + "---\n",
		"letter case":  edit("version", "Version", "lazy_output: true", "lazyOutput: TRUE", "replace", "Replace"),
		"quotes":       edit("version: 1", `"version": "1"`, "010", "'010'"),
		"block":        edit("mapper: cut", "mapper: |\n      cut"),
		"list of one":  edit("input: ", "input:\n      - "),
		"merge":        edit("lazy_output: true", "<<: {lazy_output: true, mapper: overridden}"),
	} {
		if !reflect.DeepEqual(meaning(text), meaning(cleanJob)) {
			t.Errorf("%s reads differently", name)
		}
	}
}

func TestJobFileVariables(t *testing.T) {
	const text = `version: 1
vars: {a: file, b: file, c: file, d: "${a}+${c}"}
steps:
  - {input: in, output: out, mapper: 'echo ${a} ${b} ${c} ${d} $${HOME} $1 ${x:-y}'}
`
	_, jobs := mustLoadJob(t, t.TempDir(), text, map[string]string{"a": "set${b}"}, "a", "env", "b", "env")
	if want := "echo set${b} env file set${b}+file ${HOME} $1 ${x:-y}"; jobs[0].Map.Command != want {
		t.Errorf("got %q, want %q", jobs[0].Map.Command, want)
	}
}

func TestJobFileMisspeltPropertyIsPlaced(t *testing.T) {
	_, jobs := mustLoadJob(t, t.TempDir(), strings.Replace(cleanJob, "a.bool", "mapreduce.job.reducers", 1), nil)
	if all := strings.Join(jobs[0].Warnings, "\n"); !strings.Contains(all, "job.yaml:12: mapreduce.job.reducers: no such property is known; did you mean mapreduce.job.reduces?") {
		t.Errorf("got %q", all)
	}
}

func TestJobFileErrors(t *testing.T) {
	const step = "version: 1\nsteps:\n  - input: in\n    output: out\n" // the next line is 5
	doubling := "version: 1\nvars:\n  v0: 0123456789\n"
	for i := range 40 {
		doubling += fmt.Sprintf("  v%d: ${v%d}${v%[2]d}\n", i+1, i)
	}
	for _, c := range []struct{ text, set, want string }{
		{"", "", ": the file is empty"},
		{"steps: []", "", `:1: the version is missing; add the line "version: 2"`},
		{"vesrion: 1", "", `:1: unknown key "vesrion"; did you mean "version"?`},
		{"novel: x\nversion: 3", "", `:2: the file is of version "3"`},
		{"version: 1", "", `:1: "steps" must list`},
		{"version:1", "", `:1: a job file must be made of lines like "name: value"`},
		{"version: 1\nmapper: cat", "", `:2: "mapper" belongs in a step`},
		{step + "    maper: cat", "", `:5: unknown key "maper"; did you mean "mapper"?`},
		{step + "    cmdenv: {}", "", `:5: unknown key "cmdenv"; did you mean "env"?`},
		{step + "    mapreduce.job.reduces: 2", "", `:5: unknown key "mapreduce.job.reduces"; a property goes under`},
		{step + "    keytab: k", "", `:5: "keytab" belongs at the top`},
		{step + "    Output: again", "", `:5: "Output" is given on line 4 too`},
		{step + "    exists: replaec", "", `:5: exists cannot be "replaec"; did you mean "replace"?`},
		{step + "    exists: overwrite", "", `:5: exists cannot be "overwrite"; the choices are fail, skip, replace`},
		{step + "    reduces: many", "", `:5: reduces is "many"; it must be a whole number`},
		{step + "    lazy_output: maybe", "", `:5: lazy_output is "maybe"; it must be true or false`},
		{step + "    reducer:", "", ":5: reducer has no value"},
		{step + "    mapper: [cut, -f1]", "", ":5: mapper must be a single value"},
		{step + "    mapper: !grep x", "", ":5: YAML takes !grep for a tag"},
		{step + "    mapper: sed s/a: /b/", "", ":5: this is not valid YAML: mapping values"},
		{step + "    mapper:\u00a0cat\n    io: text", "", ":5: a no-break space"},
		{step + "\tmapper: cat", "", "indent with spaces"},
		{step + "    mapper: caf\xe9 x", "", "save the file as UTF-8"},
		{step + "    mapper: echo ${HOME}", "", `:5: ${HOME} is not listed under "vars" (write $${HOME} to`},
		{step + "    files: ${no.such}/a", "", ":5: ${no.such} has no value"},
		{step + "    env: [A=1]", "", `:5: env must be made of lines like "name: value"`},
		{step + "    env: {A: x PATH=y}", "", ":5: Hadoop would cut the value of A"},
		{step + "    properties:\n      a: b\n      mapred.task.timeout: 10m", "", `:7: mapreduce.task.timeout is "10m"; it must be`},
		{step + "    properties: {fs.defaultFS: 'hdfs://x'}", "", ":3: a step cannot change fs.defaultFS"},
		{step + "    exists: skip\n    properties: {mapreduce.fileoutputcommitter.marksuccessfuljobs: false}", "", "goes by _SUCCESS"},
		{step + "  - from: stpe1\n    output: b", "", `:5: no earlier step is named "stpe1"; did you mean "step1"?`},
		{step + "  - name: STEP1\n    output: b", "", `:5: the step on line 3 is named "STEP1" too`},
		{step + "  - name: ../up\n    output: b", "", `:5: "../up" cannot name a step`},
		{step + "  - mapper: cat", "", `:5: the step "step2" has no output and no later step reads it`},
		{step + "  - input:\n    output: b", "", `:5: the step "step2" has nothing to read`},
		{step + "deadline: 90", "", `:5: deadline is "90"; it must be a length of time`},
		{step + "vars:\n  day:", "", ":6: the variable day has no value; give --set day=VALUE"},
		{step + "vars:\n  day:", "day=", ":6: --set day has an empty value"},
		{step + "vars: {day: x}", "dya=1", `:5: --set dya: no such variable is listed under "vars"; did you mean "day"?`},
		{step + "---\n" + step, "", ":5: a second document"},
		{step + "    env: &loop {<<: *loop}", "", "nested at most"},
		{doubling, "", "larger than"},
		{strings.Repeat("#", maxJobFileBytes+1), "", "at most 1048576 bytes"},
	} {
		set := map[string]string{}
		if name, value, ok := strings.Cut(c.set, "="); ok {
			set[name] = value
		}
		_, err := loadJobText(t, t.TempDir(), c.text, set)
		if !errors.As(err, new(*JobFileError)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200q\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}

func FuzzJobFile(f *testing.F) {
	f.Add(cleanJob)
	f.Add("version: 1\nenv: &e {A: b}\nsteps: [{input: a, env: {<<: *e}}, {from: step1, output: c, files: 'x#y'}]")
	f.Add(datedJob(lordHowe, "d: today-1w, h: 2024-10-06T03", "/${d-2d..d:%Y/%-m/%H}", "${h-3h:%s} ${x:-${d}}"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(plainKey(text), "conf") {
			return // it would read whatever file the fuzzer names
		}
		file, err := loadJobText(t, dir, text, nil)
		if err == nil && file.Steps[len(file.Steps)-1].Output == "" || err != nil && !errors.As(err, new(*JobFileError)) {
			t.Errorf("got %+v, %v", file, err)
		}
	})
}
