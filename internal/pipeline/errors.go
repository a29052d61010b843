package pipeline

import (
	"errors"
	"fmt"
	"time"
)

// ErrDeadline reports that the job file's deadline passed.
var ErrDeadline = errors.New("the deadline passed")

// ErrNoAnswer is ErrDeadline from a run that is still stuck in a call.
var ErrNoAnswer = fmt.Errorf("%w, and the cluster does not answer; the next run will clean up", ErrDeadline)

// ErrNoSuchStep reports a step that was asked for by a name which the job file does not have.
var ErrNoSuchStep = errors.New("no step has that name")

var errBlocked = errors.New("it needs the")

// ExistsError reports an output that stands in a step's way.
type ExistsError struct{ Output, Remedy string }

func (e *ExistsError) Error() string {
	return fmt.Sprintf("the output %s already exists%s", e.Output, e.Remedy)
}

func createdMeanwhile(output string) error {
	return &ExistsError{output, ": something else created it during this run; remove it and run again, and the finished result is used"}
}

// BusyError reports that another run is at work on an output.
type BusyError struct {
	Output string
	holder *holder // nil if it is not known
}

func (e *BusyError) Error() string {
	if e.holder == nil {
		return fmt.Sprintf("another run has taken over %s", e.Output)
	}
	return fmt.Sprintf("another run is writing %s: process %d on %s, since %s; if that has died, a run after %s takes over",
		e.Output, e.holder.PID, e.holder.Host, e.holder.Started.Format(time.RFC3339), e.holder.Seen.Add(staleAfter).Format(time.RFC3339))
}
