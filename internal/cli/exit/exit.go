// Package exit carries a command's exit status up to main.
package exit

import "fmt"

// Error is an error with an exit status other than 1, or one that has already been shown.
type Error struct {
	Status int
	Err    error // nil if there is nothing more to say
}

func (e *Error) Error() string { return fmt.Sprintf("exit status %d: %v", e.Status, e.Err) }
