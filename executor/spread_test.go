//go:build unix

package executor

import (
	"fmt"
	"strings"
	"testing"

	"bobbin/internal/hadoop/writable"
	"bobbin/internal/task/sorter"
	"bobbin/job/stat"
)

func TestAMapReportsWhatReachesEachReducer(t *testing.T) {
	var input strings.Builder
	for i := range 300 {
		fmt.Fprintf(&input, "%s\t%d\t1\n", []string{"hot", "hot", fmt.Sprint("cold", i)}[i%3], i)
	}
	for name, test := range map[string]struct {
		args           []string
		key            string
		records, total int64
	}{
		"whole keys": {nil, "hot", 200, 300},
		"a combiner": {[]string{"-combiner", "awk '/^cold/ || ++n <= 20'"}, "hot", 20, 120},
		"partition fields": {[]string{"-D", "stream.num.map.output.key.fields=2", "-D", "mapreduce.partition.keypartitioner.options=-k1,1",
			"-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"}, "hot", 200, 300},
		"encryption": {[]string{"-D", "mapreduce.job.encrypted-intermediate-data=true"}, stat.HiddenKey, 200, 300},
	} {
		j := newJob(t, append(test.args, "-mapper", "cat", "-numReduceTasks", "2")...)
		a := j.attempt
		a.Split, a.MapOutputDir = j.split(0, input.String()), t.TempDir()
		result, err := j.plan.RunMap(t.Context(), a)
		j.must(err)
		spread := result.Spread
		if top := spread.Keys[0]; top.Text != test.key || top.Records != test.records || spread.Records[0]+spread.Records[1] != test.total ||
			spread.ByFields != (name == "partition fields") || spread.Combined != (name == "a combiner") {
			t.Errorf("%s: %+v", name, spread)
		}
	}
}

func TestAHotKeyIsShownAsOneSafeLine(t *testing.T) {
	const secret = "s3cr\"et-of-the-job"
	plan := newJob(t, "-D", "my.password="+secret).plan
	for _, test := range []struct {
		kind        writable.Kind
		start, want string
	}{
		{writable.Text, "café\t\x1b[2J\xff", `café\t\x1b[2J\xff`},
		{writable.Text, "", ""},
		{writable.Text, strings.Repeat("x", 75) + secret, strings.Repeat("x", 75) + "<reda..."},
		{writable.Text, (strings.Repeat(secret, 5) + strings.Repeat("\x00", sorter.SketchedBytes))[:sorter.SketchedBytes], strings.Repeat("<redacted>", 5) + strings.Repeat(`\x00`, 8) + "..."},
		{writable.Bytes, "a\x00", `a\x00`},
		{writable.Long, "\x00\x00\x00\x00\x00\x00\x01\x00", "256"},
		{writable.TypedBytes, "\x07\x00\x00\x00\x02hi", "hi"},
		{writable.TypedBytes, "\x00\x00\x00\x00\x12" + secret, `\x00\x00\x00\x00\x12<redacted>`},
	} {
		if got := plan.keyLine(test.kind, []byte(test.start)); got != test.want {
			t.Errorf("%v %.40q: got %s", test.kind, test.start, got)
		}
	}
}
