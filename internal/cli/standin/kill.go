package standin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"bobbin/conf"
	"bobbin/internal/cli/console"
	"bobbin/internal/cli/exit"
	"bobbin/internal/client/cluster"
	"bobbin/internal/wire/login"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// exitHadoopCLI is the -1 with which Hadoop's command lines fail.
const exitHadoopCLI = 255

func (c call) kill() error {
	props, args, err := conf.LoadWithOptions(os.Getenv, c.args)
	if err != nil {
		return err
	}
	if len(args) < 2 || args[0] != "-kill" {
		return c.lack()
	}
	jobs, err := job.Open(props)
	if err != nil {
		return err
	}
	defer jobs.Close()
	asApplication := c.name == "yarn"
	for _, id := range args[1:] {
		jobID, err := ids.ParseJob(id)
		if err != nil {
			return &exit.Error{Status: exitHadoopCLI, Err: err}
		}
		status, err := killAny(c.ctx, jobs, props, jobID)
		switch {
		case err != nil:
			return &exit.Error{Status: exitHadoopCLI, Err: fmt.Errorf("cannot kill %s: %w", id, err)}
		case asApplication && status.State != stat.Killed:
			fmt.Printf("Application %s has already finished \n", id)
		case asApplication:
			fmt.Printf("Killing application %s\n", id)
			console.NewPlain(os.Stderr).Log("INFO", "impl.YarnClientImpl", "Killed application "+id)
		case status.State != stat.Killed:
			return &exit.Error{Status: exitHadoopCLI, Err: fmt.Errorf("could not kill the job %s, as it has already %s", id, strings.ToLower(string(status.State)))}
		default:
			fmt.Printf("Killed job %s\n", id)
		}
	}
	return nil
}

// killAny also kills an application that is someone else's, or not bobbin's.
func killAny(ctx context.Context, jobs *job.Client, props *conf.Config, id ids.Job) (stat.Status, error) {
	own, err := jobs.Job(ctx, id)
	if err == nil {
		return own.Kill(ctx)
	} else if !errors.Is(err, job.ErrUnknown) || id.Local {
		return stat.Status{}, err
	}
	manager := cluster.NewRPC(props, login.Once(props, os.Getenv))
	defer manager.Close()
	return stat.Status{State: stat.Killed}, manager.Kill(ctx, ids.App(id))
}
