package builtin

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bobbin/internal/hadoop/writable"
)

type keyList []string

func (*keyList) Kinds() (key, value writable.Kind) { return text, writable.Null }

func (*keyList) Close() error { return nil }

func (l *keyList) Next() (key, value []byte, err error) {
	if len(*l) == 0 {
		return nil, nil, io.EOF
	}
	key, *l = []byte((*l)[0]), (*l)[1:]
	return key, nil, nil
}

func fileOf(keys ...string) OpenFunc {
	return func(string) (Records, error) { return (*keyList)(&keys), nil }
}

func TestPartitionFile(t *testing.T) {
	job := newJob(t, partitionerProperty+"=TotalOrderPartitioner", "mapred.reduce.tasks=3")
	p := must(newPartitioner(job, text, fileOf("f", "m")))
	for key, want := range map[string]int{"": 0, "ez": 0, "f": 1, "lz": 1, "m": 2, "é": 2} {
		if got := must(p.Partition([]byte(key), 3)); got != want {
			t.Errorf("%q: got part %d, want %d", key, got, want)
		}
	}
	for want, open := range map[string]OpenFunc{"has 1 split": fileOf("f"), "more than": fileOf("a", "b", "c"), "not above": fileOf("f", "f")} {
		if _, err := newPartitioner(job, text, open); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSampledPointsFollowTheComparator(t *testing.T) {
	job := newJob(t, totalOrderProperty+"=true", "mapred.reduce.tasks=4", comparatorProperty+"=KeyFieldBasedComparator", comparatorOptionsProperty+"=-nr")
	if _, err := newPartitioner(job, text, fileOf()); err == nil {
		t.Error("a job that was never sampled was accepted")
	}
	var falling [][]byte
	for n := 199; n >= -200; n-- {
		falling = append(falling, []byte(strconv.Itoa(n)))
	}
	heavy := append(slices.Repeat(falling[:1], 900), falling[1:301]...)
	for _, test := range []struct {
		keys [][]byte
		want [4]int
	}{{falling, [4]int{100, 100, 100, 100}}, {heavy, [4]int{900, 100, 100, 100}}, {nil, [4]int{}}} {
		job.Props.Set(PointsProperty, must(must(settingsOf(job)).SplitPoints(text, test.keys)), "the test")
		p := must(newPartitioner(job, text, fileOf()))
		var parts []int
		var sizes [4]int
		for _, key := range test.keys {
			parts = append(parts, must(p.Partition(key, 4)))
			sizes[parts[len(parts)-1]]++
		}
		if !slices.IsSorted(parts) || sizes != test.want {
			t.Errorf("got sizes %v, want %v in order", sizes, test.want)
		}
	}
}
