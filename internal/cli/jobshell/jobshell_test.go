package jobshell

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"bobbin/hdfsio"
	"bobbin/internal/cli/exit"
	"bobbin/internal/outcome/jhist"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func TestOptions(t *testing.T) {
	known := map[string]arity{"flag": none, "size": one, "am": list}
	got, err := parseOptions("cmd", known, []string{"--flag", "-size", "-5", "-am=1,2", "-1,3", "-am", "4"})
	if want := (options{"flag": {}, "size": {"-5"}, "am": {"1", "2", "-1", "3", "4"}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, args := range [][]string{{"word"}, {"-size"}, {"-am", "-flag"}, {"-size", "1", "2"}, {"-flag=1"}} {
		_, err := parseOptions("cmd", known, args)
		if refused, ok := errors.AsType[*exit.Error](err); !ok || refused.Status != exit.Refused {
			t.Errorf("%q gave %v", args, err)
		}
	}
	for _, args := range [][]string{{"-other"}, {"word", "-size", "-other"}, {"-"}} {
		if _, err := parseOptions("cmd", known, args); !errors.As(err, new(*exit.LackError)) {
			t.Errorf("%q gave %v", args, err)
		}
	}
}

func TestPercent(t *testing.T) {
	for fraction, want := range map[float32]string{0: "0%", 0.005: "0.5%", 0.1: "10%", 0.33333: "33.33%", 0.99999: "100%", 1: "100%"} {
		if got := percent(float64(fraction)); got != want {
			t.Errorf("%v is %s, want %s", fraction, got, want)
		}
	}
}

func TestEachJobIsListedOnce(t *testing.T) {
	job := func(n int32) ids.Job { return ids.Job{Cluster: 1, Sequence: n} }
	reports := []yarn.Report{
		{ID: ids.App(job(1)), State: yarn.Killed}, // after its job had committed
		{ID: ids.App(job(3)), State: yarn.Running},
		{ID: ids.App(job(4)), State: yarn.Running, Tags: []string{"bobbin-job_1_0003"}},
		{ID: ids.App(job(5)), State: yarn.Finished, FinalStatus: yarn.FinalFailed},
	}
	recorded := []stat.Status{
		{JobID: job(1), State: stat.Succeeded},
		{JobID: job(2), State: stat.Killed, Application: ids.App(job(1))},
		{JobID: job(3), State: stat.Running, HandedOver: true},
		{JobID: job(6), State: stat.Failed},
	}
	var got []string
	for _, row := range mergeJobs(reports, recorded) {
		got = append(got, fmt.Sprint(row.JobID.Sequence, " ", row.State, " ", row.app != nil))
	}
	if want := []string{"5 FAILED true", "1 SUCCEEDED true", "2 KILLED true", "3 RUNNING true", "6 FAILED false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFileSystemCountersNeedAllFilesThere(t *testing.T) {
	onHDFS := hdfsio.Split{Parts: []hdfsio.Part{{Path: "hdfs://main/in"}}}
	onDisk := hdfsio.Split{Parts: []hdfsio.Part{{Path: "file:/in"}}}
	for _, c := range []struct {
		name   string
		splits []hdfsio.Split
		output string
		want   string // "" if it is not known
	}{
		{"HDFS_BYTES_READ", []hdfsio.Split{onHDFS}, "file:/out", counters.BytesRead},
		{"HDFS_BYTES_READ", []hdfsio.Split{onHDFS, onDisk}, "hdfs://main/out", ""},
		{"HDFS_BYTES_READ_EC", []hdfsio.Split{onHDFS}, "hdfs://main/out", ""},
		{"HDFS_BYTES_WRITTEN", []hdfsio.Split{onDisk}, "hdfs://main/out", counters.BytesWritten},
		{"HDFS_BYTES_WRITTEN", []hdfsio.Split{onHDFS}, "file:/out", ""},
		{"FILE_BYTES_WRITTEN", []hdfsio.Split{onDisk}, "file:/out", ""},
	} {
		found, err := findCounter(jhist.FileSystemGroup, c.name)
		if found = found.orEquivalent(c.splits, c.output); err != nil || found.javaOnly != (c.want == "") || c.want != "" && found.name != c.want {
			t.Errorf("%+v gave %+v, %v", c, found, err)
		}
	}
}

func TestOnlyWhatWasCountedIsKnown(t *testing.T) {
	totals := counters.Set{counters.FileSystem: {"HDFS: Number of read operations": 4}}
	ofJava, err := findCounter("FileSystemCounters", "hdfs_READ_OPS")
	if err != nil || totals.Get(ofJava.group, ofJava.name) != 4 {
		t.Fatalf("found %+v, %v", ofJava, err)
	}
	users := counter{group: "Mine", name: "seen"}
	for _, c := range []struct {
		counter counter
		status  stat.Status
		known   bool
	}{
		{ofJava, stat.Status{State: stat.Succeeded, Counters: totals, HandedOver: true}, true},
		{ofJava, stat.Status{State: stat.Succeeded, Counters: totals}, false},
		{users, stat.Status{State: stat.Running}, true},
		{users, stat.Status{State: stat.Running, HandedOver: true}, false},
		{users, stat.Status{State: stat.Succeeded}, false},
	} {
		if err := c.counter.checkKnown(c.status); (err == nil) != c.known {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
