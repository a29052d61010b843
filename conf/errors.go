package conf

import (
	"errors"
	"fmt"
)

// ErrHelp reports that the command line asked for [Usage] rather than for a job.
var ErrHelp = errors.New("help requested")

// UsageError reports a command line that does not describe a job.
type UsageError struct{ Message string }

func (e *UsageError) Error() string { return e.Message }

// NeedsJavaError reports a class, scheme or setting that only Hadoop's own streaming jar can honour.
type NeedsJavaError struct{ Reason string }

func (e *NeedsJavaError) Error() string { return "this job needs Java: " + e.Reason }

// ValueError reports a property whose value cannot be used.
type ValueError struct {
	Name, Value, Source string
	Want                string // what the value must be
}

func (e *ValueError) Error() string {
	from := ""
	if e.Source != "" {
		from = " (from " + e.Source + ")"
	}
	return fmt.Sprintf("%s is %q%s; it must be %s", e.Name, e.Value, from, e.Want)
}
