package client

import (
	"errors"

	"bobbin/conf"
)

// ErrUnknownJob says that a job has no record.
var ErrUnknownJob = errors.New("no record of it")

// ErrResultUnknown says that a job has started, and may have succeeded.
var ErrResultUnknown = errors.New("its result is unknown")

// LaunchError is a refusal by a file system or the cluster, such as a missing input or an existing
// output, as opposed to a mistake in the job's options.
type LaunchError struct{ error }

func (e *LaunchError) Unwrap() error { return e.error }

// readError is a fault in the input's records, which fails a sample as it would a job.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

func launchError(err error) error {
	var value *conf.ValueError
	if err == nil || errors.As(err, &value) || errors.As(err, new(readError)) {
		return err
	}
	return &LaunchError{err}
}

func launching(check func() error) func() error {
	return func() error { return launchError(check()) }
}
