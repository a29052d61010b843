//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSimpleShuffleThroughTheStockService(t *testing.T) { shuffleManyMaps(t, "simple") }

// The kerberos cluster serves the shuffle over TLS, with a JKS trust store.
func TestKerberosShuffleOverTLS(t *testing.T) { shuffleManyMaps(t, "kerberos") }

// shuffleManyMaps has more maps than one request can name, and segments both empty and large.
func shuffleManyMaps(t *testing.T, variant string) {
	c := useCluster(t, variant)
	dir := c.Dir(t)
	var want []string
	for i := range 120 {
		want = append(want, fmt.Sprintf("%03d\t%s\n", i, strings.Repeat("x", 1+i%7/6*200_000)))
	}
	c.Put(t, dir+"/in", strings.Join(want, ""))
	c.Bobbin(t, "streaming", "-D", "bobbin.master.runs.tasks=false", "-D", "bobbin.small.job.bytes=0",
		"-D", "mapreduce.job.maps=120", "-D", "mapreduce.job.running.map.limit=2", "-D", "mapreduce.job.reduce.slowstart.completedmaps=1",
		"-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.reduce.maxattempts=1",
		"-input", dir+"/in", "-output", dir+"/out", "-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "2").OK(t)
	var got []string
	for _, part := range c.Parts(t, dir+"/out") {
		got = slices.AppendSeq(got, strings.Lines(part))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the %d lines that came out are not the %d that went in", len(got), len(want))
	}
}
