package job_test

import (
	"os"
	"strings"
	"testing"

	"bobbin/internal/cli/jobshell"
	"bobbin/internal/client"
	"bobbin/job"
	"bobbin/job/stat"
)

// Only this package can make jobs share an application.
func TestYarnCommandsCoverEachJobOfAnApplication(t *testing.T) {
	cluster, jobs := onCluster(t)
	share := func(output, mapper string) *job.Job {
		wanted := must(jobs.Parse("-input", "fruit.txt", "-output", output, "-mapper", mapper, "-numReduceTasks", "0"))
		return must(must(jobs.Plan(t.Context(), wanted)).Submit(t.Context(), job.Options{Share: true}))
	}
	check(job.Err(share("done", "cat").Wait(t.Context())))
	held := share("held", "sleep 600")

	var stdout strings.Builder
	shell := jobshell.Shell{Site: client.Open(withMapper(jobs, "cat").Props), Stdout: &stdout, Stderr: t.Output()}
	defer shell.Site.Close()
	check(shell.Application(t.Context(), []string{"-kill", "application_1_0001"}))
	check(shell.Logs(t.Context(), []string{"-applicationId", "application_1_0001"}))
	for _, line := range []string{"Killing application application_1_0001\n", "==> job_1_0001 SUCCEEDED\n", "==> job_1_0002 KILLED\n"} {
		if !strings.Contains(stdout.String(), line) {
			t.Errorf("no %q in:\n%s", line, &stdout)
		}
	}
	_, err := os.Stat("held")
	if apps := cluster.Applications(); !os.IsNotExist(err) || len(apps) != 1 || !strings.Contains(apps[0], "KILLED") || must(held.Status(t.Context())).State != stat.Killed {
		t.Errorf("the cluster has %q, and the output gives %v", apps, err)
	}
}
