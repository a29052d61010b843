package main

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/integration/conformance"
)

var (
	cases   = flag.String("cases", "../../integration/conformance/cases", "the folder of the conformance cases")
	command = flag.String("command", "bobbin streaming", "what runs a conformance case")
	record  = flag.Bool("record", false, "store that command's results as the right ones")
)

func TestConformance(t *testing.T) {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "HADOOP_") || strings.HasPrefix(entry, "YARN_")
	})
	for _, c := range conformance.Load(t, *cases) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			work, state, run := t.TempDir(), t.TempDir(), c.Check
			if *record {
				run = c.Record
			}
			c.Prepare(t, work)
			run(t, work, func(args []string) (int, string) {
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
				defer cancel()
				args = append(strings.Fields(*command), args...)
				job, stderr := exec.CommandContext(ctx, args[0], args[1:]...), new(strings.Builder)
				job.Dir, job.Stderr, job.WaitDelay = work, stderr, 10*time.Second
				job.Env = append(slices.Clip(env), conformance.Locale, "PWD="+work, "XDG_STATE_HOME="+state)
				if err := job.Run(); job.ProcessState == nil || !job.ProcessState.Exited() || strings.Contains(stderr.String(), "DATA RACE") {
					t.Fatalf("%v\n%s", err, stderr)
				}
				return job.ProcessState.ExitCode(), stderr.String()
			})
		})
	}
}
