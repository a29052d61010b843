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

// SeesStdin says whether this system shows how far a program has read.
const SeesStdin = false

// EndStdin closes Stdin.
func (p *Process) EndStdin() { p.Stdin.Close() }

// AwaitRead cannot wait here.
func (p *Process) AwaitRead() bool { return false }

// WidenStdin has nothing to undo here.
func (p *Process) WidenStdin() {}

// Activity is not known here.
func (p *Process) Activity() Activity { return Activity{} }

// Splice sends nothing here.
func (p *Process) Splice(*os.File, int64, int) int { return 0 }

type lifeline struct{}

func (lifeline) close() {}
