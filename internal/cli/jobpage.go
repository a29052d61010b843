package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"bobbin/conf"
	"bobbin/internal/app/page"
	"bobbin/internal/store/local"
	"bobbin/job"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func (j *jobCommands) page() *cobra.Command {
	var port uint16
	var output string
	cmd := &cobra.Command{
		Use:   "page [JOB_ID]",
		Short: "Show a job in a browser, or write its page to a file",
		Long: "Serve the page of a job, or the list of your jobs, on this machine until interrupted.\n" +
			"It listens on loopback, and answers only the URL that it prints.",
		Example: "  bobbin job page\n  bobbin job page job_1700000000000_0001 --output failed.html",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.RunE = j.withClient(func(ctx context.Context, jobs *job.Client, args []string) (err error) {
		var found *job.Job
		if len(args) > 0 {
			if found, err = findJob(ctx, jobs, args[0]); err != nil {
				return err
			}
		}
		switch {
		case !cmd.Flags().Changed("output"):
			return j.servePages(ctx, jobs, found, port)
		case found == nil || output == "":
			return errors.New("--output writes one job's page, as in: bobbin job page job_1700000000000_0001 --output job.html")
		case j.json:
			return errors.New("--output writes HTML; `bobbin job status --json` gives the job as JSON")
		}
		return writePage(ctx, found, output)
	})
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` of 127.0.0.1; 0 for any that is free")
	cmd.Flags().StringVar(&output, "output", "", "write the page to this `FILE`, which needs no other, or print it if that is -")
	cmd.MarkFlagsMutuallyExclusive("port", "output")
	return cmd
}

func recordOf(ctx context.Context, found *job.Job) (page.Record, error) {
	settings, err := found.Settings(ctx)
	return page.Record{Next: found.Follow(false).Next, Settings: settings}, err
}

func (j *jobCommands) servePages(ctx context.Context, jobs *job.Client, home *job.Job, port uint16) error {
	site := &page.Site{
		List: func(ctx context.Context) ([]stat.Status, error) { return jobs.List(ctx, page.MostListed) },
		Open: func(ctx context.Context, id ids.Job) (page.Record, error) {
			found, err := jobs.Job(ctx, id)
			if errors.Is(err, job.ErrUnknown) {
				return page.Record{}, fmt.Errorf("%w: %w", page.ErrNotHere, err)
			} else if err != nil {
				return page.Record{}, err
			}
			return recordOf(ctx, found)
		},
	}
	if home != nil {
		site.Home = home.ID()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return fmt.Errorf("%w; choose another --port, or leave it out", err)
	}
	defer listener.Close()
	path, gate := page.BehindToken()
	url := "http://" + listener.Addr().String() + path
	if j.json {
		err = printJSON(map[string]string{"url": url})
	} else {
		_, err = fmt.Println(url)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Open that in a browser. It is served until you press Ctrl-C.")
	return site.Serve(ctx, listener, gate)
}

func writePage(ctx context.Context, found *job.Job, output string) error {
	if _, err := found.Inspect(ctx); err != nil { // a master describes its running attempts only when asked
		return err
	}
	record, err := recordOf(ctx, found)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return page.WriteFile(ctx, w, record) }
	if output == conf.Stdio {
		return write(os.Stdout)
	}
	return local.Save(ctx, output, write)
}
