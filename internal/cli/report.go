package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"bobbin/internal/pipeline"
	"bobbin/job"
	"bobbin/job/stat"
)

// The kinds of error that only a job file's run has.
const (
	kindBusy     job.Kind = "busy"
	kindDeadline job.Kind = "deadline"
)

func kindOf(ctx context.Context, err error) job.Kind {
	kind := job.KindOf(err)
	switch {
	case err == nil:
	case errors.Is(err, pipeline.ErrDeadline):
		return kindDeadline
	case ctx.Err() != nil && kind != job.ResultUnknown && kind != job.NotFetched:
		return job.Interrupted
	case errors.As(err, new(*pipeline.BusyError)):
		return kindBusy
	case errors.As(err, new(*pipeline.ExistsError)):
		return job.OutputExists
	case kind == job.Invalid && errors.As(err, new(*fs.PathError)) && !errors.Is(err, fs.ErrNotExist):
		return job.Refused
	}
	return kind
}

// An ending is how a run, or the whole command, has ended.
type ending struct {
	ExitStatus int      `json:"exit_status"`
	Error      string   `json:"error,omitempty"`
	ErrorKind  job.Kind `json:"error_kind,omitempty"`
}

func endingOf(ctx context.Context, status int, err error) ending {
	if err == nil {
		return ending{ExitStatus: status}
	}
	return ending{status, Message(err), kindOf(ctx, err)}
}

// printReport is what --json prints, of a job file's runs or of one job.
func printReport(ctx context.Context, result pipeline.Report, status int, err error) error {
	type run struct {
		pipeline.RunReport
		ending
	}
	whole := struct {
		pipeline.Report
		Runs []run `json:"runs,omitempty"`
		ending
	}{Report: result, ending: endingOf(ctx, status, err)}
	for _, r := range result.Runs {
		whole.Runs = append(whole.Runs, run{r, endingOf(ctx, runStatus(ctx, r.Err), r.Err)})
	}
	return printJSON(whole)
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// resultOf is what the report says of a job.
func resultOf(plan *job.Plan, status stat.Status) pipeline.Result {
	result := pipeline.Result{Counters: status.Counters, Warnings: slices.Concat(plan.Warnings, status.Notices)}
	result.Unfetched = status.State == stat.Succeeded && status.Unfetched != ""
	if failure, blamed := status.Blamed(); blamed {
		result.Failure = &failure
	}
	return result
}
