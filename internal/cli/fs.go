package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bobbin/conf"
	"bobbin/internal/cli/exit"
	"bobbin/internal/cli/fsshell"
	"bobbin/internal/store"
	"bobbin/internal/sys/hadoopcmd"
)

// stopGrace is how long an interrupted copy gets to remove its partial file. A read of stdin
// cannot be interrupted, so the wait needs an end.
const stopGrace = 3 * time.Second

func fsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                "fs -COMMAND ARGS",
		Short:              "Work with files as `hadoop fs` does",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			return fileSystem(cmd.Context(), args)
		},
	}
	cmd.SetHelpFunc(func(*cobra.Command, []string) {
		fmt.Printf("%s\nExample:\n  bobbin fs -put books /user/me/books\n  bobbin fs -cat 'counts/part-*'\n", fsshell.Usage())
	})
	return cmd
}

func fileSystem(ctx context.Context, args []string) error {
	props, args, err := conf.LoadWithOptions(os.Getenv, args)
	if err != nil {
		return err
	}
	files := store.New(context.WithoutCancel(ctx), props, nil)
	defer files.Close()
	if len(args) > 0 && !fsshell.Has(args[0]) && hadoopcmd.Find("hadoop") != "" {
		return &exit.LackError{What: "`fs " + args[0] + "`"}
	}
	done := make(chan int, 1)
	go func() { done <- fsshell.Run(ctx, props, files, args, os.Stdin, os.Stdout, os.Stderr) }()
	var status int
	select {
	case status = <-done:
	case <-ctx.Done():
		select {
		case status = <-done:
		case <-time.After(stopGrace):
			status = exitFailed
		}
	}
	return &exit.Error{Status: status}
}
