//go:build unix

package executor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/job/counters"
)

const lib = "org.apache.hadoop.mapred.lib."

func TestJobs(t *testing.T) {
	for name, c := range map[string]struct {
		args   []string
		inputs []string
		want   string
	}{
		"equal keys keep the order of their maps": {
			[]string{"-mapper", "cat", "-reducer", "cat"}, []string{"k\tb\nj\nk\ta\nk\tb\n", "k\ta\n"}, "j\t\nk\tb\nk\ta\nk\tb\nk\ta\n"},
		"separators": {
			[]string{"-mapper", "cat", "-reducer", "cat", "-D", "stream.map.output.field.separator=::",
				"-D", "stream.num.map.output.key.fields=2", "-D", "stream.reduce.input.field.separator==>"},
			[]string{"a::b::c::d\na::b\n"}, "a::b=>c::d\t\na::b=>\t\n"},
		"offsets on request": {
			[]string{"-mapper", "cat", "-reducer", "NONE", "-D", "stream.map.input.ignoreKey=false"}, []string{"ab\nc"}, "0\tab\n3\tc\n"},
		"built-in identity sorts offsets as numbers": {nil, []string{"123456789\nb\nc\n"}, "0\t123456789\n10\tb\n12\tc\n"},
		"keyonlytext": {
			[]string{"-io", "keyonlytext", "-inputformat", "KeyValueTextInputFormat", "-mapper", "cat", "-reducer", "cat"},
			[]string{"b\t1\na\t2\n"}, "a\nb\n"},
		"rawbytes":   {[]string{"-io", "rawbytes", "-mapper", "cat", "-reducer", "cat"}, []string{"hi\n"}, "00 00 00 00 00 00 00 00\t02 68 69\n"},
		"typedbytes": {[]string{"-io", "typedbytes", "-mapper", "cat", "-reducer", "cat"}, []string{"hi\nyou\n"}, "0\thi\n3\tyou\n"},
		"aggregate": {
			[]string{"-mapper", "cat", "-reducer", "aggregate"},
			[]string{strings.Repeat("LongValueSum:a\t2\n", 1000), "LongValueSum:a\t1\nLongValueMax:b\t5\n"}, "b\t5\na\t2001\n"},
		"built-in classes all through": {
			[]string{"-mapper", lib + "TokenCountMapper", "-combiner", lib + "LongSumReducer", "-reducer", lib + "LongSumReducer"},
			[]string{"a b a\n", "b a\n"}, "a\t3\nb\t2\n"},
		"a command as combiner":      {[]string{"-mapper", "cat", "-combiner", "uniq", "-reducer", "cat"}, []string{"a\na\n", "a\n"}, "a\t\na\t\n"},
		"empty combiner and reducer": {[]string{"-mapper", "cat", "-combiner", "", "-reducer", ""}, []string{"b\t1\na\nb\t1\n"}, "a\t\nb\t1\nb\t1\n"},
		"comparator": {
			[]string{"-mapper", "cat", "-reducer", "cat", "-D", "mapreduce.job.output.key.comparator.class=" + lib + "KeyFieldBasedComparator",
				"-D", "mapreduce.partition.keycomparator.options=-nr"}, []string{"9\n1.50\n10\n1.5\n"}, "10\t\n9\t\n1.50\t\n1.5\t\n"},
		"pipeline":                  {[]string{"-mapper", "cut -f2 | tr a b", "-reducer", "NONE"}, []string{"x\ta\n"}, "b\t\n"},
		"pipeline without a match":  {[]string{"-mapper", "grep z | cat", "-reducer", "NONE"}, []string{"a\n"}, ""},
		"pipeline that ends early":  {[]string{"-mapper", "yes | head -1", "-reducer", "NONE"}, []string{"a\n"}, "y\t\n"},
		"bar as an argument":        {[]string{"-mapper", "cut -d | -f 2", "-reducer", "NONE"}, []string{"a|b\n"}, "b\t\n"},
		"little input left unread":  {[]string{"-mapper", "true", "-reducer", "NONE"}, []string{strings.Repeat("a\n", maxUnread/2)}, ""},
		"exit status that is taken": {[]string{"-mapper", "sh -c 'cat; exit 3'", "-D", "stream.non.zero.exit.is.failure=false"}, []string{"a\n"}, "a\t\n"},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, "output", newJob(t, c.args...).run(c.inputs...), c.want) })
	}
}

func TestFrameworkCounters(t *testing.T) {
	j := newJob(t, "-mapper", "cat", "-combiner", "cat", "-reducer", "uniq")
	j.run("a\t1\nb\na\t1\n", strings.Repeat("k", 200)+"\n")
	for name, want := range map[string]int64{
		counters.MapInputRecords: 4, counters.MapOutputRecords: 4, counters.MapOutputBytes: 4 + 3 + 4 + 203,
		counters.CombineInputRecords: 4, counters.CombineOutputRecords: 4, counters.SpilledRecords: 4,
		counters.ReduceInputGroups: 3, counters.ReduceInputRecords: 4, counters.ReduceOutputRecords: 3,
	} {
		wantEqual(t, name, j.total.Counters.Get(counters.Task, name), want)
	}
}

func TestLargeInputArrivesWhole(t *testing.T) {
	var input, want strings.Builder
	input.WriteString("\ufeff")
	for i := range 200_000 {
		line, end := fmt.Sprintf("%d\t%s", i, strings.Repeat("v", i%9+i%70_001/70_000*300_000)), "\n"
		if i%60_000 == 59_999 {
			end = "\r\n"
		}
		input.WriteString(line + end)
		want.WriteString(line + "\n")
	}
	wantEqual(t, "output", scriptJob(t, "cat").run(input.String()), want.String())
}

func TestLongKeysAreGrouped(t *testing.T) {
	j, start := newJob(t, "-mapper", "cat", "-reducer", "wc -l"), strings.Repeat("k", longKey)
	j.run(start+"a\t1\n"+start+"b\n", start+"a\t2\n")
	wantEqual(t, "groups", j.total.Counters.Get(counters.Task, counters.ReduceInputGroups), 2)
}

func TestIdleReducerIsDroppedWithANotice(t *testing.T) {
	j := newJob(t, "-mapper", "cat", "-reducer", "sh -c 'echo reporter:counter:G,runs,1 >&2; cat; echo end'", "-numReduceTasks", "2")
	wantEqual(t, "output", j.run("a\n"), "a\t\nend\t\n|")
	wantEqual(t, "counter", j.total.Counters.Get("G", "runs"), 1)
	wantAll(t, strings.Join(j.total.Notices, "\n"), "no input", "1 record")
}

func TestBudgetNeverChangesTheResult(t *testing.T) {
	var input strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&input, "%d\t%d\n", i*7919%5003, i%3)
	}
	input.WriteString("5\t" + strings.Repeat("large ", 400_000) + "\n")
	var results []string
	for _, settings := range [][]string{
		nil,
		{"-D", "mapreduce.task.io.sort.mb=1", "-D", "mapreduce.task.io.sort.factor=2", "-D", "mapreduce.map.output.compress=true"},
	} {
		j := newJob(t, append(settings, "-mapper", "cat", "-combiner", "uniq", "-reducer", "cat", "-numReduceTasks", "3")...)
		results = append(results, j.run(input.String(), input.String(), input.String()))
	}
	wantEqual(t, "output", results[1], results[0])
	wantEqual(t, "length", len(results[0]), 3*input.Len()+2)
}

func TestOneKeyWithTenMillionValues(t *testing.T) {
	j := newJob(t, "-mapper", "sh -c 'yes k | head -n 10000000'", "-reducer", "wc -l", "-D", "mapreduce.task.io.sort.mb=1")
	wantEqual(t, "lines", strings.TrimSpace(j.run("")), "10000000")
}

func TestMaxRecords(t *testing.T) {
	j := scriptJob(t, "cat")
	j.attempt.Split.Records = 2
	wantEqual(t, "output", j.run("a\nb\nc\n"), "a\t\nb\t\n")
}

func TestSampledTotalOrder(t *testing.T) {
	j := newJob(t, "-mapper", "sed s/^/k/", "-reducer", "cat", "-numReduceTasks", "4", "-D", "bobbin.total.order=true")
	var input, want strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&input, "%03d\n", i*373%1000)
		fmt.Fprintf(&want, "k%03d\t\n", i)
	}
	wantEqual(t, "NeedsSampling", j.plan.NeedsSampling(), true)
	sampled, err := j.plan.SampleKeys(t.Context(), j.attempt, []hdfsio.Split{j.split(0, input.String())})
	j.must(err)
	j.plan, err = Compile(sampled)
	j.must(err)
	parts, err := j.try(t.Context(), input.String())
	j.must(err)
	wantEqual(t, "output", strings.Join(parts, ""), want.String())
	for _, part := range parts {
		wantEqual(t, "records in a part", strings.Count(part, "\n"), 250)
	}
}

func TestEnvironment(t *testing.T) {
	j := scriptJob(t, `for name in my_app__ mapred_job_name mapred_task_id mapreduce_job_id map_input_length won per_task LISTED; do printenv $name; done
printenv long | wc -c | tr -d ' '; test -d "$TMPDIR"`,
		"-D", "my.app-é=x", "-D", "mapreduce.job.name=N", "-D", "won=property", "-cmdenv", "won=cmdenv",
		"-D", "per.task=p${mapred.task.partition}", "-D", "mapreduce.map.env=FIRST=a,b,LISTED=$FIRST:c", "-D", "long="+strings.Repeat("x", 200_000))
	wantEqual(t, "variables", strings.Join(strings.Fields(j.run("ab\n")), " "), "x N attempt_7_0001_m_000000_0 job_7_0001 3 cmdenv p0 a:c 0")
	wantAll(t, strings.Join(j.plan.Warnings(), "\n"), "long is left out")
	_, _, err := compile("-cmdenv", "LONG="+strings.Repeat("x", 200_000))
	wantAll(t, fmt.Sprint(err), "LONG cannot reach the tasks")
}

func TestASecretIsMaskedHoweverStderrIsCut(t *testing.T) {
	const line = "a HUSH-HUSH-b in ftp://me:other@host/ and HUSH-HUSH-HUSH-b HUSH"
	j := newJob(t, "-D", "my.secret=HUSH-HUSH-b")
	for size := 1; size <= len(line); size++ {
		var log strings.Builder
		s := &stderrReader{run: &run{plan: j.plan, Attempt: Attempt{Stderr: &log, Progress: new(Progress)}}}
		for piece := range slices.Chunk([]byte("see: "+line), size) {
			s.pass(piece)
		}
		wantEqual(t, "stderr", log.String()+s.heldBack, "see: a <redacted> in ftp://me:<redacted>@host/ and HUSH-<redacted> HUSH")
	}
}

func TestASecretThatStderrBreaksOffInIsMasked(t *testing.T) {
	j := newJob(t, "-D", "my.secret=HUSH-HUSH-b")
	for written, want := range map[string]string{"key:HUSH-HU": "key:<redacted>", "step:5": "step:5", "a HU": "a HU"} {
		from, to, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		var log strings.Builder
		s := &stderrReader{run: &run{plan: j.plan, Attempt: Attempt{Stderr: &log, Progress: new(Progress)}}, prefix: []byte("reporter:")}
		_, err = to.WriteString(written)
		if err := errors.Join(err, to.Close(), s.consume(from), from.Close()); err != nil {
			t.Fatal(err)
		}
		wantEqual(t, "stderr", log.String(), want)
	}
}

func TestCompileRefuses(t *testing.T) {
	for fragment, args := range map[string][]string{
		"mapreduce.task.io.sort.mb":        {"-D", "mapreduce.task.io.sort.mb=0"},
		"stream.num.map.output.key.fields": {"-mapper", "cat", "-D", "stream.num.map.output.key.fields=two"},
		"names no program":                 {"-mapper", "''"},
		"they must agree":                  {"-mapper", "cat", "-combiner", "cat", "-D", "stream.map.output=typedbytes"},
	} {
		_, _, err := compile(args...)
		wantAll(t, fmt.Sprint(err), fragment)
	}
	var needsJava *conf.NeedsJavaError
	if _, _, err := compile("-mapper", "cat", "-partitioner", "com.example.Mine", "-numReduceTasks", "2"); !errors.As(err, &needsJava) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkTinyJob(b *testing.B) {
	j := newJob(b, "-mapper", "cat", "-reducer", "cat")
	b.ReportAllocs()
	for b.Loop() {
		j.run("a\n")
	}
}
