package executor

import (
	"fmt"
	"strings"
)

// Failure is the error of an attempt that failed. An attempt that is stopped
// through its context returns the context's cause instead. A Failure travels
// as JSON or gob; the end of the program's stderr is in the attempt's Result.
type Failure struct {
	Role    string // "mapper", "combiner" or "reducer"
	Command string // as the user gave it; the class for a built-in one
	Ended   string // "exit status 1", "killed by SIGKILL"; empty if the program was not at fault
	Cause   string // the diagnosis and remedy, where one is known
	Input   string // a map's file and byte range

	err error
}

// Error gives the role, the command, the ending and the cause.
func (f *Failure) Error() string {
	var parts []string
	if f.Ended != "" {
		parts = append(parts, fmt.Sprintf("%s `%s` failed: %s", f.Role, f.Command, f.Ended))
	}
	if f.Cause != "" {
		parts = append(parts, f.Cause)
	}
	return strings.Join(parts, ": ")
}

// Unwrap returns the error behind a failure to read, sort, fetch or write.
func (f *Failure) Unwrap() error { return f.err }
