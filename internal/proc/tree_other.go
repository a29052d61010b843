//go:build !linux

package proc

// AdoptOrphans does nothing here: only Linux can.
func AdoptOrphans() {}

// Usage is not known here.
func (p *Process) Usage() (Usage, bool) { return Usage{}, false }

// Unread is not known here.
func (p *Process) Unread() int { return 0 }

type lifeline struct{}

func (lifeline) close() {}
