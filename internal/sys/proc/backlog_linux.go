package proc

// Backlog says whether Stdin is open with nothing in it, and whether Stdout holds what has not been read.
func (p *Process) Backlog() (starved, unheard bool) {
	in, err := p.Stdin.unread()
	out, _ := p.Stdout.unread()
	return err == nil && in == 0, out > 0
}
