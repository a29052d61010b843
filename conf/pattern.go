package conf

import (
	"regexp"
	"sync"
)

// A lazyPattern costs the program's start nothing, not even the closures of sync.OnceValue.
type lazyPattern struct {
	text   string
	once   sync.Once
	regexp *regexp.Regexp
}

func (p *lazyPattern) compiled() *regexp.Regexp {
	p.once.Do(func() { p.regexp = regexp.MustCompile(p.text) })
	return p.regexp
}
