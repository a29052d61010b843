package conf

import (
	"errors"
	"fmt"
	"slices"
)

// maxWindow is over a year of hours.
const maxWindow = 10_000

// window is a span of dates in one input path.
type window struct {
	first, last date
	body        string // of its first use
	byHour      bool   // a use names the hour
	dates       []date // nil until all uses are known
	at          int
}

// fillWindow notes a window's use, or writes the date that the window is at.
func (p *jobParser) fillWindow(form dateForm, body string, line int, use *valueUse) string {
	if !use.inInput {
		p.failf(line, "${%s} is a window, which only an input can span; for its ends, write ${%s%s} and ${%s%s}",
			body, form.first.name, form.first.shifts, form.last.name, form.last.shifts)
		return ""
	}
	first, last := p.dateAt(form.first, body, line, use), p.dateAt(form.last, body, line, use)
	i := slices.IndexFunc(use.windows, func(w *window) bool {
		return w.first.at.Equal(first.at) && w.last.at.Equal(last.at) && w.first.hourly == first.hourly && w.last.hourly == last.hourly
	})
	if i < 0 {
		i, use.windows = len(use.windows), append(use.windows, &window{first: first, last: last, body: body})
	}
	w := use.windows[i]
	if w.dates == nil {
		w.byHour = w.byHour || hasDirective(form.format, "HT")
		return ""
	}
	d := w.dates[w.at]
	if d.spelling = first.spelling; form.format == "" && !first.hourly {
		return d.at.Format(d.spelling.day)
	}
	return p.writeDate(d, form, body, line)
}

// inputGlobs returns the globs of one item of "input", each once for every date of its window.
func (p *jobParser) inputGlobs(f field) []string {
	use := &valueUse{inInput: true}
	text := p.literal(f)
	var globs []string
	if p.fill(text, f.line, use); len(use.windows) == 0 {
		for _, glob := range splitGlobs(p.path(f)) {
			globs = append(globs, trim(glob))
		}
		return globs
	}
	seen := map[string]bool{} // a path that is listed twice is read twice
	for _, part := range splitGlobs(text) {
		for _, paths := range p.acrossWindow(part, f) {
			for _, glob := range splitGlobs(paths) {
				if glob = trim(glob); !seen[glob] {
					globs, seen[glob] = append(globs, glob), true
				}
			}
		}
	}
	return globs
}

// acrossWindow fills in text once for each date of its window, or once if it has none.
func (p *jobParser) acrossWindow(text string, f field) []string {
	use := &valueUse{inInput: true}
	filled := p.fill(text, f.line, use)
	if len(use.windows) == 0 {
		return []string{p.expandPath(filled, f)}
	}
	w := use.windows[0]
	if len(use.windows) > 1 {
		p.failf(f.line, "${%s} and ${%s} are different windows; a path can span only one, so list the paths apart", w.body, use.windows[1].body)
	}
	if p.err != nil {
		return nil
	}
	first, last := w.first, w.last
	if w.byHour && !first.hourly && !last.hourly {
		first, last = p.calendar.hoursOf(first, last)
	}
	var err error
	switch w.dates, err = p.calendar.span(first, last, maxWindow); {
	case errors.Is(err, errTooLong):
		err = fmt.Errorf("spans more than %d days or hours", maxWindow)
	case errors.Is(err, errMixed):
		err = fmt.Errorf("%w; for the hours of whole days, give a window of days a format with %%H", err)
	}
	if err != nil {
		p.failf(f.line, "${%s} %w", w.body, err)
	}
	var paths []string
	for ; w.at < len(w.dates) && p.spend(f.line, len(text)); w.at++ {
		paths = append(paths, p.expandPath(p.fill(text, f.line, use), f))
	}
	return paths
}
