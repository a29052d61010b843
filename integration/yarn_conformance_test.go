//go:build integration

package integration

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

var (
	// These cases are about file: paths, so their containers use this machine's disk.
	casesOnDisk = []string{"env-map-input-file", "env-side-files", "cli-local-and-cluster-options"}
	// These run in worker containers and fetch from the shuffle service. The rest are small
	// enough to stay in the master's container.
	casesInWorkers = []string{"job-*", "cache-archives-*", "cache-run-bits", "codec-map-output", "core-spill", "fail-attempts-retried", "fail-percent-tolerated", "lib-secondary-sort"}
)

func TestSimpleConformance(t *testing.T) {
	c := useCluster(t, "simple")
	// The cases' folders are made here, on this machine and in HDFS.
	scratch, err := os.MkdirTemp("/tmp", "bobbin-cases-")
	if err == nil {
		err = os.Chmod(scratch, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Remove(t, scratch); _ = os.RemoveAll(scratch) })
	cases, err := os.ReadDir("conformance/cases")
	if err != nil {
		t.Fatal(err)
	}
	groups := map[string][]string{}
	for _, entry := range cases {
		matches := func(pattern string) bool { ok, _ := path.Match(pattern, entry.Name()); return ok }
		how := "hdfs"
		if slices.ContainsFunc(casesOnDisk, matches) {
			how = "disk"
		} else if slices.ContainsFunc(casesInWorkers, matches) {
			how = "hdfs -D " + inWorkers
		}
		groups[how] = append(groups[how], entry.Name())
	}
	for how, names := range groups {
		words := strings.Fields(how)
		out := invocation{Env: append(localEnv(), "TMPDIR="+scratch)}.Run(t, "conformance/run", slices.Concat(
			[]string{"--jobs", "3", "--only", strings.Join(names, ","), "--", "conformance/on-cluster", words[0], bobbinBinary(t)}, words[1:])...)
		if t.Logf("%s: %s%s", how, out.Stdout, out.Stderr); out.Status != 0 {
			t.Fail()
		}
	}
}
