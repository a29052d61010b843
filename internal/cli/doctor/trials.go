package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/cli/console"
	"bobbin/job"
	"bobbin/job/stat"
)

const (
	trialInput = "bobbin\tdoctor\n"
	// trialTimeout ends a trial job that a full queue never starts.
	trialTimeout = 2 * time.Minute
)

func (d *doctor) cleanUp() {
	if d.scratch != "" {
		_ = d.FS.RemoveAll(d.scratch) // a failure has shown in the checks
	}
}

func (d *doctor) input() string { return hdfsio.Join(d.scratch, "input") }

func (d *doctor) localFiles(context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "bobbin-doctor-")
	if err != nil {
		return "", fmt.Errorf("%w: set TMPDIR to a folder that you can write in", err)
	}
	d.scratch = "file:" + dir
	return os.TempDir() + " can be written", d.writeInput()
}

func (d *doctor) dataNodes(ctx context.Context) (detail string, err error) {
	if d.scratch, err = d.NewScratchFolder(ctx); err != nil {
		return "", err
	}
	if err := d.writeInput(); err != nil {
		return "", fmt.Errorf("%w. If the DataNodes' addresses are private to the cluster, try dfs.client.use.datanode.hostname=true", err)
	}
	info, err := d.FS.Stat(d.input())
	if err != nil {
		return "", err
	}
	blocks, err := d.FS.Blocks(info)
	var hosts []string
	for _, block := range blocks {
		hosts = append(hosts, block.Hosts...)
	}
	return "a file in the staging folder was written to " + strings.Join(hosts, " and ") + " and read back", err
}

func (d *doctor) writeInput() error {
	file, err := d.FS.Create(d.input(), 0o600)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, trialInput)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return d.verify(d.input())
}

func (d *doctor) verify(path string) error {
	file, err := d.FS.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	got, err := io.ReadAll(io.LimitReader(file, 1024))
	if err == nil && string(got) != trialInput {
		return fmt.Errorf("%s holds %q instead of %q: look for site settings that change separators or formats", path, got, trialInput)
	}
	return err
}

func (d *doctor) oneTaskJob(ctx context.Context) (string, error) {
	return d.trial(ctx, "one-task", "-numReduceTasks", "0")
}

// shuffleJob keeps its tasks out of the master, so that it also tries the workers' route to it.
func (d *doctor) shuffleJob(ctx context.Context) (string, error) {
	detail, err := d.trial(ctx, "shuffle", "-D", "bobbin.master.runs.tasks=false", "-reducer", "cat", "-numReduceTasks", "1")
	return detail + ", with a worker container that fetched from mapreduce_shuffle", err
}

// warnings keeps what a job says of why it waits.
type warnings struct {
	job.Silent
	said []string
}

func (w *warnings) Warn(text string) { w.said = append(w.said, text) }

func (w *warnings) Update(status stat.Status) {
	if status.Waiting != "" && !slices.Contains(w.said, status.Waiting) {
		w.Warn(status.Waiting)
	}
}

func (d *doctor) trial(ctx context.Context, name string, args ...string) (string, error) {
	output := hdfsio.Join(d.scratch, name)
	trial, err := d.jobs.Parse(slices.Concat([]string{
		"-D", "mapreduce.job.name=bobbin doctor", "-D", "mapreduce.job.maps=1", "-D", "mapreduce.output.fileoutputformat.compress=false",
		"-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.reduce.maxattempts=1",
		"-input", d.input(), "-output", output, "-mapper", "cat",
	}, args)...)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	plan, err := d.jobs.Plan(ctx, trial)
	if err != nil {
		return "", err
	}
	observer, began := new(warnings), time.Now()
	running, err := plan.Submit(ctx, job.Options{Observer: observer})
	if err != nil {
		return "", err
	}
	status, err := running.WaitOrKill(ctx)
	switch {
	case err != nil:
		return "", err
	case status.State == stat.Killed && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("%s had not finished after %s: %s", status.JobID, trialTimeout, strings.Join(slices.Concat(observer.said, status.Notices), "; "))
	case status.State != stat.Succeeded:
		return "", fmt.Errorf("%s %s: %s", status.JobID, strings.ToLower(string(status.State)), status.Explanation())
	}
	return fmt.Sprintf("%s ran in %s", status.JobID, console.Duration(time.Since(began))), d.verify(hdfsio.Join(output, "part-00000"))
}
