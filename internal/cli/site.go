package cli

import (
	"context"
	"log/slog"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bobbin/conf"
	"bobbin/internal/cli/console"
	"bobbin/job"
)

// clusterFlags are the generic options, for commands that have flags of the usual kind.
type clusterFlags struct {
	define, files, secrets    []string
	fs, jt, keytab, principal string
}

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringArrayVarP(&f.define, "define", "D", nil, "set a Hadoop property, as `NAME=VALUE`")
	flags.StringArrayVar(&f.files, "conf", nil, "read properties from a Hadoop XML `FILE`")
	flags.StringVar(&f.fs, "fs", "", "the default file system's `URI`")
	flags.StringVar(&f.jt, "jt", "", "the ResourceManager's `HOST:PORT`")
	flags.StringVar(&f.keytab, "keytab", "", "log in to Kerberos with this keytab `FILE`")
	flags.StringVar(&f.principal, "principal", "", "the keytab's principal `NAME`")
}

func (f *clusterFlags) addSecretsTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.secrets, "secret", nil, "pass on the environment's variable `NAME`, and show or keep it nowhere")
}

// genericArgs spells the flags as Hadoop does.
func (f *clusterFlags) genericArgs() (args []string) {
	add := func(option, prefix string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, option, prefix+value)
			}
		}
	}
	add("-conf", "", f.files...)
	add("-D", "", f.define...)
	add("--secret", "", f.secrets...)
	add("-fs", "", f.fs)
	add("-jt", "", f.jt)
	add("-D", "bobbin.kerberos.keytab=", f.keytab)
	add("-D", "bobbin.kerberos.principal=", f.principal)
	return args
}

func (f *clusterFlags) load() (*conf.Config, error) {
	props, _, err := conf.LoadWithOptions(os.Getenv, f.genericArgs())
	if err == nil {
		for _, warning := range props.Warnings() {
			console.NewPlain(os.Stderr).Warn(warning)
		}
	}
	return props, err
}

// withLongGenerics lets -conf, -fs and -jt keep their single dash where cobra reads the flags.
func withLongGenerics(args []string) []string {
	if len(args) == 0 || args[0] != "job" && args[0] != "doctor" {
		return args
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "-conf" || arg == "-fs" || arg == "-jt" {
			args[i] = "-" + arg
		}
	}
	return args
}

// slowServers shows what the IPC layer says while it waits for a server.
type slowServers struct {
	slog.Handler
	log func() *console.Plain
}

func showSlowServers(log func() *console.Plain) {
	slog.SetDefault(slog.New(slowServers{slog.NewTextHandler(os.Stderr, nil), log}))
}

func stderrLog() *console.Plain { return console.NewPlain(os.Stderr) }

func (s slowServers) Handle(_ context.Context, entry slog.Record) error {
	text := entry.Message
	entry.Attrs(func(attr slog.Attr) bool { text += " " + attr.String(); return true })
	s.log().Log(entry.Level.String(), "ipc.Client", text)
	return nil
}

func onTerminal() bool {
	return term.IsTerminal(int(os.Stderr.Fd())) && console.TakesEscapes(os.Stderr)
}

// newObserver draws bars on a terminal and prints Hadoop's lines elsewhere. done gives the
// terminal back.
func newObserver(plain bool) (observer job.Observer, done func()) {
	if plain || !onTerminal() {
		return console.NewPlain(os.Stderr), func() {}
	}
	live := newLive()
	return live, live.Close
}

func newLive() *console.Live {
	live := console.NewLive(os.Stderr, os.Getenv("NO_COLOR") == "")
	showSlowServers(live.Plain)
	return live
}
