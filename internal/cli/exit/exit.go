// Package exit carries a command's exit status up to main.
package exit

import "fmt"

// Error is an error with an exit status other than 1, or one that has already been shown.
type Error struct {
	Status int
	Err    error // nil if there is nothing more to say
}

func (e *Error) Error() string { return fmt.Sprintf("exit status %d: %v", e.Status, e.Err) }

// Refused is the -1 with which Hadoop's commands fail.
const Refused = 255

// Lacking is the status of a LackError. It is a shell's for a missing program, and none of Hadoop's:
// scripts read 1 as "no", and mrjob reads 255 as "no such file".
const Lacking = 127

// A LackError says that Hadoop does something which bobbin does not. It is returned before anything
// is read, printed or changed, so that a real Hadoop can take the whole command.
type LackError struct {
	What string // such as "`mapred job -history`"
}

func (e *LackError) Error() string { return e.What + " is not something that bobbin does" }
