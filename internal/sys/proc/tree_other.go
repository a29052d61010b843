//go:build !linux

package proc

import "os"

// AdoptOrphans does nothing here: only Linux can.
func AdoptOrphans() {}

// Usage is not known here.
func (p *Process) Usage() (Usage, bool) { return Usage{}, false }

// OwnUsage is not known here.
func OwnUsage() Usage { return Usage{} }

// Unread is not known here.
func (p *Process) Unread() int { return 0 }

// Splice sends nothing here.
func (p *Process) Splice(*os.File, int64, int) int { return 0 }

type lifeline struct{}

func (lifeline) close() {}
