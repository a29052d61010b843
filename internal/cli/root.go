// Package cli is bobbin's commands and what they print. A command is a file here and an entry in newRoot.
package cli

import (
	"context"

	"github.com/spf13/cobra"

	"bobbin/conf"
	"bobbin/internal/cli/standin"
)

// Run runs the command that a program's arguments name, its own name being the first. An *exit.Error
// gives the exit status.
func Run(ctx context.Context, version string, args []string) error {
	showSlowServers(stderrLog)
	if _, ok := standin.Name(args[0]); ok {
		return standin.Bobbin{Version: version, Streaming: streamingAsHadoop, FileSystem: fileSystemAsHadoop}.Run(ctx, args[0], args[1:])
	}
	root := newRoot(version)
	root.SetArgs(withLongGenerics(args[1:]))
	return root.ExecuteContext(ctx)
}

func newRoot(version string) *cobra.Command {
	root := &cobra.Command{
		Use:     "bobbin",
		Short:   "Hadoop Streaming without the JVM",
		Long:    "bobbin runs Hadoop Streaming jobs on the YARN cluster that HADOOP_CONF_DIR or /etc/hadoop/conf names, or on this machine if there is none.",
		Example: "  bobbin streaming -input books -output counts -mapper \"tr ' ' '\\n'\" -reducer 'uniq -c'",
		Version: version,

		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(streamingCommand(), runCommand(), jobCommand(), fsCommand(), doctorCommand(), containerCommand())
	return root
}

// Message is an error as it may be shown. It may come from before any job's own secrets were known.
func Message(err error) string { return conf.New().Secrets().MaskError(err).Error() }
