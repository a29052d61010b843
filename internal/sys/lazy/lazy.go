// Package lazy keeps work out of the program's start, which every run pays for.
package lazy

import (
	"regexp"
	"sync"
)

// A Pattern is a regular expression for a package's variable. It needs no code to set it up, not even the
// closures of sync.OnceValue.
type Pattern struct {
	Text   string
	once   sync.Once
	regexp *regexp.Regexp
}

// Get compiles it the first time.
func (p *Pattern) Get() *regexp.Regexp {
	p.once.Do(func() { p.regexp = regexp.MustCompile(p.Text) })
	return p.regexp
}
