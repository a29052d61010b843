package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/sys/units"
)

const (
	// screenful is how many attempts a page lists.
	screenful = 100
	// A file has the other attempts as plain text in closed groups of this many, which a browser need not lay out.
	groupSize = 1000
)

// query says which attempts to list.
type query struct {
	Find string
	From int
}

// listing is a part of the attempts that a query finds: the failed, then the running, then the others, each
// with the longest first.
type listing struct {
	query
	Rows      []*attempt
	Found, To int
	rest      []*attempt
}

func list(attempts []*attempt, q query) listing {
	words := strings.Fields(strings.ToLower(q.Find))
	attempts = slices.DeleteFunc(attempts, func(a *attempt) bool { return !a.matches(words) })
	slices.SortFunc(attempts, func(a, b *attempt) int { return cmp.Or(b.urgency-a.urgency, cmp.Compare(b.Time, a.Time)) })
	q.From = max(0, min(q.From, (len(attempts)-1)/screenful*screenful))
	to := min(q.From+screenful, len(attempts))
	return listing{q, attempts[q.From:to], len(attempts), to, attempts[to:]}
}

func (a *attempt) matches(words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{a.ID.String(), a.ID.Task.Kind.String(), string(a.Outcome), a.Host, a.Input, a.Ended, a.Cause, a.Stderr}, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// First counts from 1.
func (l listing) First() int { return l.From + 1 }

// Before is where the previous screenful starts.
func (l listing) Before() int { return max(0, l.From-screenful) }

type group struct {
	First, Last int
	Text        string
}

// Rest has the attempts after the Rows.
func (l listing) Rest() (groups []group) {
	last := l.To
	for attempts := range slices.Chunk(l.rest, groupSize) {
		var text strings.Builder
		for _, a := range attempts {
			fmt.Fprintf(&text, "%s %s on %s, %s  %s\n", a.ID.Short(), a.Outcome, a.Host, units.Duration(a.Time), a.Input)
			for line := range strings.Lines(strings.TrimSpace(a.Ended+" "+a.Cause) + "\n" + a.Stderr) {
				if line = strings.TrimRight(line, "\r\n"); line != "" {
					text.WriteString("    " + line + "\n")
				}
			}
		}
		groups = append(groups, group{last + 1, last + len(attempts), text.String()})
		last += len(attempts)
	}
	return groups
}
