package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bobbin/conf"
	"bobbin/internal/cli/console"
	"bobbin/internal/cli/exit"
	"bobbin/internal/client"
	"bobbin/internal/client/trial"
	"bobbin/internal/sys/units"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func (j *jobCommands) replay() *cobra.Command {
	replay := trial.Replay{Stdout: os.Stdout}
	cmd := &cobra.Command{
		Use:   "replay ATTEMPT_ID",
		Short: "Run a map or reduce attempt again on this machine, or save its input",
		Long: "Run an attempt again on this machine, with the same input, files and environment. " +
			"A reducer's input is not kept, so the job's maps run here first. " +
			"Nor are the job's secrets, so it asks for those that neither -D nor the environment gives. " +
			"Nothing is written to the job's output. The exit status is 0 if the attempt succeeds and 1 if not.",
		Example: "  bobbin job replay attempt_1700000000000_0001_m_000003_0 --file mapper.py\n" +
			"  bobbin job replay attempt_1700000000000_0001_r_000001_0 --save-input input.txt",
		Args: oneID,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			props, err := j.cluster.load()
			if err != nil {
				return err
			}
			if replay.Attempt, err = ids.ParseAttempt(args[0]); err != nil {
				return err
			}
			switch saves := cmd.Flags().Changed("save-input"); {
			case saves && replay.SaveInput == "":
				return errors.New("--save-input needs a file's name, or - for stdout")
			case saves && replay.ShowOutput:
				return errors.New("--save-input does not run the program, so --show-output would have nothing to show: choose one")
			case j.json && replay.ShowOutput:
				return errors.New("--show-output and --json would share stdout: choose one")
			case j.json && replay.SaveInput == conf.Stdio:
				return errors.New("--save-input - and --json would share stdout: choose one")
			}
			if term.IsTerminal(int(os.Stdin.Fd())) {
				replay.Ask = func(name string) (string, error) { return askSecret(ctx, name) }
			}
			outliveReaders()
			ctx, stop := untilHangup(ctx)
			defer stop()
			if !replay.Attempt.Job.Local {
				if props, err = client.OnSite(ctx, props, nil); err != nil {
					return err
				}
			}
			site := client.Open(props)
			defer site.Close()
			ended, err := site.Replay(ctx, replay, console.NewPlain(os.Stderr))
			switch {
			case err != nil:
			case j.json:
				err = printJSON(ended)
			case ended.Saved != nil:
				fmt.Fprint(os.Stderr, console.Printable(howToRun(ended.ID, *ended.Saved)))
			case ended.Outcome == stat.AttemptSucceeded:
				in, out := counters.MapInputRecords, counters.MapOutputRecords
				if ended.ID.Task.Kind == ids.Reduce {
					in, out = counters.ReduceInputRecords, counters.ReduceOutputRecords
				}
				fmt.Fprintf(os.Stderr, "%s succeeded: %d record(s) in, %d out\n", ended.ID, ended.Counters.Get(counters.Task, in), ended.Counters.Get(counters.Task, out))
			default:
				ended.Stderr = "" // it has just been shown
				fmt.Fprintln(os.Stderr, console.Printable(ended.Explanation()))
			}
			if err == nil && ended.Outcome != stat.AttemptSucceeded {
				return &exit.Error{Status: exitFailed}
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&replay.Files, "file", nil, "use `PATH[#NAME]` in place of the shipped file of that name")
	cmd.Flags().BoolVar(&replay.ShowOutput, "show-output", false, "print the program's records; a mapper's are not sorted or combined")
	cmd.Flags().StringVar(&replay.SaveInput, "save-input", "", "write what the program's stdin gets to `FILE`, or - for stdout, instead of running it")
	j.cluster.addSecretsTo(cmd)
	return cmd
}

func howToRun(id ids.Attempt, saved trial.Saved) string {
	file, where := saved.File, ""
	if file == conf.Stdio {
		file = "stdout"
	}
	if len(saved.Shipped) > 0 {
		where = ", in a folder that has " + strings.Join(saved.Shipped, ", ")
	}
	return fmt.Sprintf("wrote the input of %s, %s, to %s. To run the program on it%s:\n  %s\n", id, units.Size(saved.Bytes), file, where, saved.Command)
}

func askSecret(ctx context.Context, name string) (string, error) {
	terminal := int(os.Stdin.Fd())
	echoing, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "The job's secret %s: ", name)
	defer fmt.Fprintln(os.Stderr)
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(terminal)
		done <- err
	}()
	select {
	case err := <-done:
		return string(typed), err
	case <-ctx.Done():
		return "", errors.Join(context.Cause(ctx), term.Restore(terminal, echoing))
	}
}
