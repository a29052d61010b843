package proc

import (
	"errors"
	"strconv"
)

// Start fails: Windows submits jobs but does not run them.
func Start(Spec) (*Process, error) {
	return nil, errors.New("commands do not run on Windows; submit the job to a cluster, or use WSL")
}

// Kill has nothing to end.
func (p *Process) Kill() {}

// SignalName returns the signal's number as text.
func SignalName(number int) string { return "signal " + strconv.Itoa(number) }
