//go:build !linux

package proc

// Backlog is not known here.
func (p *Process) Backlog() (starved, unheard bool) { return false, false }
