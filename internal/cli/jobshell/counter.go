package jobshell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bobbin/hdfsio"
	"bobbin/internal/cli/exit"
	"bobbin/internal/client"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/outcome/jhist"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// countersSoFar adds up the finished tasks of a job whose master has given no totals: one that still
// runs, or was killed.
func countersSoFar(ctx context.Context, job *client.Job, status stat.Status) (set counters.Set, err error) {
	if status.Counters.Len() > 0 {
		return status.Counters, nil
	}
	counted := map[ids.Task]bool{} // a map whose output was lost is accepted twice
	err = job.Attempts(ctx, func(attempt stat.Attempt) {
		if attempt.Accepted && !counted[attempt.ID.Task] {
			counted[attempt.ID.Task] = true
			set.Merge(attempt.Counters)
		}
	})
	return set, err
}

func (s Shell) printCounter(ctx context.Context, job *client.Job, group, name string) error {
	status, err := job.Status(ctx)
	if err != nil {
		return err
	}
	spec, err := job.Spec(ctx)
	if err != nil {
		return err
	}
	wanted, err := findCounter(counters.ReadLimits(spec.Props.Read().Int).Shorten(group, name))
	if err != nil {
		return err
	}
	if !status.HandedOver {
		wanted = wanted.orEquivalent(spec.Splits, status.Output)
	}
	if err := wanted.checkKnown(status); err != nil {
		return unknownCounter(job.ID, name, err)
	}
	set, err := countersSoFar(ctx, job, status)
	if err != nil {
		return err
	}
	return s.printValue(set, wanted)
}

var errNotCounted = errors.New("bobbin does not count it. `mapred job -status` shows the counters that the job has")

// unknownCounter is not a LackError, since a real Hadoop would find 0 in the history server.
func unknownCounter(id ids.Job, name string, why error) error {
	return &exit.Error{Status: exit.Lacking, Err: fmt.Errorf("%s of %s is not known: %w", name, id, why)}
}

func (s Shell) printValue(set counters.Set, wanted counter) error {
	if wanted.byHeading {
		s.log("WARN", "bobbin", fmt.Sprintf("%q is a heading, so the answer is 0, as in Hadoop: name a class and a constant, such as %s MAP_INPUT_RECORDS", wanted.group, jhist.TaskGroup))
		set = nil
	}
	_, err := fmt.Fprintln(s.Stdout, set.Get(wanted.group, wanted.name))
	return err
}

// orEquivalent answers for a file system's bytes with those of the input or the output, if that lies there.
// The local file system's would include spills and map output.
func (c counter) orEquivalent(splits []hdfsio.Split, output string) counter {
	elsewhere := func(path string) bool { return !strings.EqualFold(fspath.Parse(path).Scheme, c.scheme) }
	partlyElsewhere := func(split hdfsio.Split) bool {
		return slices.ContainsFunc(split.Parts, func(part hdfsio.Part) bool { return elsewhere(part.Path) })
	}
	switch {
	case c.scheme == "" || c.scheme == "FILE":
	case strings.HasSuffix(c.name, fileSystemCounters["BYTES_READ"]) && !slices.ContainsFunc(splits, partlyElsewhere):
		return counter{group: counters.FileInput, name: counters.BytesRead}
	case strings.HasSuffix(c.name, fileSystemCounters["BYTES_WRITTEN"]) && !elsewhere(output):
		return counter{group: counters.FileOutput, name: counters.BytesWritten}
	}
	return c
}

// checkKnown tells a counter that is absent because it is 0 from one that nobody has counted.
func (c counter) checkKnown(status stat.Status) error {
	switch totalled := status.Counters.Len() > 0; {
	case c.javaOnly && !status.HandedOver:
		return errNotCounted
	case totalled:
		return nil
	case status.State == stat.Succeeded:
		return errors.New("the job's record lacks its counters")
	case status.HandedOver || c.group == counters.Job:
		return errors.New("it is recorded only when the job runs to its end")
	}
	return nil
}
