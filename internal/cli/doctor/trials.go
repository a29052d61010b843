package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/sys/units"
	"bobbin/internal/wire/yarn"
	"bobbin/job"
	"bobbin/job/stat"
)

const (
	trialInput = "bobbin\tdoctor\n"
	// trialTimeout ends a trial job that a full queue never starts.
	trialTimeout = 2 * time.Minute
	// surveyTimeout also covers the upload of bobbin over a slow link.
	surveyTimeout = 15 * time.Minute

	compressSetting = "mapreduce.output.fileoutputformat.compress"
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

func (d *doctor) staging(ctx context.Context) (detail string, err error) {
	d.scratch, err = d.NewScratchFolder(ctx)
	return "jobs can be staged under " + d.Props.Get("yarn.app.mapreduce.am.staging-dir"), err
}

func (d *doctor) dataNodes(context.Context) (string, error) {
	const byName = "dfs.client.use.datanode.hostname"
	if err := d.writeInput(); err != nil {
		if cause, is := errors.AsType[*net.OpError](err); is && cause.Op == "dial" && !d.Props.Read().Bool(byName, false) {
			err = fmt.Errorf("%w. If the DataNodes' addresses are private to the cluster, try %s=true", err, byName)
		}
		return "", err
	}
	info, err := d.FS.Stat(d.input())
	if err != nil || d.FS.IsBucket(info.Path) {
		return "", err
	}
	blocks, err := d.FS.Blocks(info)
	var hosts []string
	for _, block := range blocks {
		hosts = append(hosts, block.Hosts...)
	}
	return "a file in the staging folder was written to " + strings.Join(hosts, " and ") + " and read back", err
}

// writeInput writes as a job's records are written, which is replicated even in an erasure-coded folder.
func (d *doctor) writeInput() error {
	err := d.FS.Put(d.input(), hdfsio.PutOptions{Perm: 0o600}, func(w io.Writer) error {
		_, err := io.WriteString(w, trialInput)
		return err
	})
	if err != nil {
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
	return detail + ", with a container that fetched from mapreduce_shuffle", err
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
		"-D", "mapreduce.job.name=bobbin doctor", "-D", "mapreduce.job.maps=1", "-D", compressSetting + "=false",
		"-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.reduce.maxattempts=1",
		"-input", d.input(), "-output", output, "-mapper", "cat",
	}, args)...)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	plan, err := d.Plan(ctx, trial)
	if err != nil {
		return "", err
	}
	if plan.JavaReason != "" && trial.Engine != conf.EngineJava {
		d.note(Failed, "bobbin cannot run it without Java: "+plan.JavaReason)
	}
	submittable, err := d.jobs.Plan(ctx, trial)
	if err != nil {
		return "", err
	}
	observer, began := new(warnings), time.Now()
	running, err := submittable.Submit(ctx, job.Options{Observer: observer})
	if err != nil {
		return "", err
	}
	status, err := running.WaitOrKill(ctx)
	switch {
	case err != nil:
		return "", err
	case status.State == stat.Killed && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", trialFailure(fmt.Sprintf("%s had not finished after %s: %s", status.JobID, trialTimeout, strings.Join(slices.Concat(observer.said, status.Notices), "; ")))
	case status.State != stat.Succeeded:
		return "", trialFailure(fmt.Sprintf("%s %s: %s", status.JobID, strings.ToLower(string(status.State)), status.Explanation()))
	}
	detail := fmt.Sprintf("%s ran in %s", status.JobID, units.Duration(time.Since(began)))
	if trial.Props.Read().Bool(compressSetting, false) { // the site has marked it final
		return detail, nil
	}
	return detail, d.verify(hdfsio.Join(output, "part-00000"))
}

// trialFailure adds the remedy where a NodeManager has refused a container for want of the shuffle service.
func trialFailure(why string) error {
	if strings.Contains(why, "auxService:"+yarn.ShuffleService) {
		why += ". To mend that, " + servicesRemedy
	}
	return errors.New(why)
}
