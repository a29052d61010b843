package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/master"
	"bobbin/internal/cli/console"
	"bobbin/internal/client"
	"bobbin/internal/outcome/history"
	"bobbin/internal/pipeline"
)

// stepRunner runs a job file's steps through package client.
type stepRunner struct {
	session *client.Session
	quiet   bool
}

func (r *stepRunner) Check(job *conf.Job) error {
	if job.Engine == conf.EngineJava {
		return nil
	}
	if err := master.Check(job); err != nil {
		return err
	}
	compiled, err := executor.Compile(job)
	if errors.As(err, new(*conf.NeedsJavaError)) && job.Engine == conf.EngineAuto {
		return nil
	} else if err != nil {
		return err
	}
	scripts := map[string]string{}
	for _, file := range job.Files {
		if info, err := os.Stat(hdfsio.LocalPath(file.Path)); err == nil && !info.IsDir() {
			scripts[file.Link] = hdfsio.LocalPath(file.Path)
		}
	}
	return compiled.CheckPrograms(scripts)
}

func (r *stepRunner) Run(ctx context.Context, job *conf.Job, announce func(string) error) (pipeline.Result, error) {
	if !job.OnYARN {
		var stop context.CancelFunc
		ctx, stop = untilHangup(ctx)
		defer stop()
	}
	session := client.Open(job.Props)
	defer session.Close()
	plan, err := session.Plan(ctx, job)
	if err != nil {
		return pipeline.Result{}, err
	}
	plan.BeforeSubmit = announce
	if job.Verbose && !r.quiet {
		printSettings(os.Stderr, plan.Job.Props, true)
	}
	observer, done := r.observer()
	status, err := session.Run(ctx, plan, observer)
	done()
	if r.quiet {
		for _, caveat := range slices.Concat(plan.Caveats, status.Caveats) {
			console.NewPlain(os.Stderr).Warn(job.ShownName() + ": " + caveat)
		}
	}
	result := pipeline.Result{Counters: status.Counters, Warnings: slices.Concat(plan.Warnings, status.Notices)}
	if err != nil || status.State == history.Succeeded {
		return result, err
	}
	if i := slices.IndexFunc(status.Failures, func(a history.Attempt) bool { return a.ID == status.Culprit }); i >= 0 {
		result.Failure = &status.Failures[i]
	}
	if r.quiet {
		status.Notices = slices.DeleteFunc(slices.Clone(status.Notices), func(text string) bool { return slices.Contains(status.Caveats, text) })
		status.Counters = nil // cron mails this: the cause should come first
		console.NewPlain(os.Stderr).Finished(status)
	}
	gist, _, _ := strings.Cut(status.Diagnostics, "\n")
	return result, fmt.Errorf("%s %s: %s", status.JobID, strings.ToLower(string(status.State)), gist)
}

func (r *stepRunner) observer() (observer client.Observer, done func()) {
	if r.quiet {
		return console.NewPlain(io.Discard), func() {}
	}
	return newObserver(false)
}

func (r *stepRunner) Kill(ctx context.Context, jobID string) error {
	if _, err := r.session.Kill(ctx, jobID); !errors.Is(err, client.ErrUnknownJob) {
		return err
	}
	return nil
}
