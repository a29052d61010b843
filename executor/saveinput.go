package executor

import (
	"fmt"
	"io"

	"bobbin/internal/sys/proc"
)

// saveInput puts cat in the program's place, so that what is saved has gone the very way of its input.
func (r *run) saveInput(x exchange) error {
	cat := *x.step
	cat.command = proc.ParseCommand(proc.Shell + " -c 'command -p cat'")
	return r.pipe(exchange{step: &cat, feed: x.feed, drain: func(stdout io.Reader) error {
		if _, err := io.Copy(r.SaveInput, stdout); err != nil {
			return fmt.Errorf("cannot save the input: %w", err)
		}
		return nil
	}})
}
