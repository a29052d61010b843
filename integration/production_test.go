//go:build integration

package integration

import (
	"maps"
	"testing"
)

func TestProductionWordCountAsTheStockJar(t *testing.T) {
	c := useCluster(t, "production")
	dir := c.Dir(t)
	c.Put(t, dir+"/in", randomWords(1, 1<<20), "blocksize=524288")
	args := func(output string) []string {
		return []string{"-input", dir + "/in", "-output", dir + output, "-mapper", `tr ' ' '\n'`, "-reducer", "uniq -c", "-numReduceTasks", "2"}
	}
	c.Bobbin(t, append([]string{"streaming", "-D", inWorkers}, args("/ours")...)...).OK(t)
	c.Stock(t, args("/theirs")...).OK(t)
	if got, want := c.Parts(t, dir+"/ours"), c.Parts(t, dir+"/theirs"); len(want) != 2 || !maps.Equal(got, want) {
		t.Errorf("bobbin's %d parts differ from the stock jar's %d", len(got), len(want))
	}
}
