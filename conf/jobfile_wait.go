package conf

import (
	"slices"
	"strings"
	"time"
)

const defaultMarker = "_SUCCESS"

// waiting is what "wait" and "ready" say, at the top of the file or in a step.
type waiting struct {
	limit  time.Duration
	meant  bool // it waits, or would with other values of the variables
	marker string
}

func isOff(text string) bool {
	return slices.Contains([]string{"none", "off", "no", "false"}, strings.ToLower(text))
}

// waiting lays the keys of a section over w.
func (p *jobParser) waiting(fields map[string]field, w waiting) waiting {
	if f := fields["wait"]; f.node != nil {
		text := p.word(f)
		limit, err := parseDuration(text)
		if !isOff(text) && (err != nil || limit < 0) {
			p.failf(f.line, "%s is %q; it must be a length of time in h, m or s, such as 90m or 2h30m, or none", f.key, text)
		}
		w.limit, w.meant = limit, limit > 0 || strings.Contains(f.node.Value, "${")
	}
	if f := fields["ready"]; f.node != nil {
		switch w.marker = p.path(f); {
		case isOff(w.marker):
			w.marker = ""
		case strings.ContainsAny(w.marker, `/\*?[]{},`) || slices.Contains([]string{".", "..", "true", "yes", "on"}, strings.ToLower(w.marker)):
			p.failf(f.line, "%s is %q; it must be the plain name of a file in each input folder, such as _DONE, or none", f.key, w.marker)
		}
	}
	return w
}

// readWait reports whether the step has a use for a "ready" at the top of the file.
func (p *jobParser) readWait(s *Step, fields map[string]field, shared waiting) bool {
	w := p.waiting(fields, shared)
	if len(s.Inputs) == 0 {
		if f := fields["wait"]; f.node != nil {
			p.failf(f.line, "wait has no meaning in a step without an input; a step always waits for the steps that it reads")
		}
		w = waiting{}
	}
	if f := fields["ready"]; f.node != nil && !w.meant {
		p.failf(f.line, "ready has no meaning in a step that does not wait for an input; give it an input and a \"wait\", such as 2h")
	}
	if s.Wait = w.limit; s.Wait > 0 {
		s.Ready = w.marker
	}
	return w.meant && fields["ready"].node == nil
}
