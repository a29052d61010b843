//go:build integration

package integration

import (
	"maps"
	"net/http"
	"strings"
	"testing"
)

// askResourceManager returns the JSON of a path in its web API.
func askResourceManager(t testing.TB, path string) []byte {
	t.Helper()
	return callResourceManager(t, http.MethodGet, "/ws/v1/cluster/"+path, nil)
}

func callResourceManager(t testing.TB, method, path string, content []byte) []byte {
	t.Helper()
	body, _, err := sendWebRequest(method, "http://localhost:20038"+path, content, func(request *http.Request) error {
		request.Header.Set("Accept", "application/json")
		request.Header.Set("Content-Type", "application/json")
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestProductionHasItsSchedulerRacksAndMounts(t *testing.T) {
	c := useCluster(t, "production")
	for path, wanted := range map[string][]string{
		"scheduler": {`"fairScheduler"`, `"DRF"`, `"root.alice"`, `"root.bob"`, `"root.cores"`},
		"nodes":     {`"/rack1"`, `"/rack2"`},
	} {
		answer := string(askResourceManager(t, path))
		for _, want := range wanted {
			if !strings.Contains(answer, want) {
				t.Errorf("no %s in %s", want, answer)
			}
		}
	}
	for _, mount := range []string{"/tmp", "/hash", "/local"} {
		c.Mkdir(t, otherNameservice+mount+"/behind")
		if !c.Exists(t, mount+"/behind") {
			t.Errorf("the Router does not lead from %s to the second nameservice", mount)
		}
		c.Remove(t, otherNameservice+mount+"/behind")
	}
}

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
