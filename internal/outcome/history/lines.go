package history

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

// longestLine is how much of an unfinished line is held back.
const longestLine = 64 << 10

// lines puts attempts' stderr together from stretches that may overlap or leave gaps.
type lines struct {
	open  map[ids.Attempt]*stream
	ended map[ids.Attempt]bool
}

type stream struct {
	id      ids.Attempt
	next    int64  // the offset of the first byte that it has not had
	rest    string // an unfinished line
	pending []stretch
}

// A stretch knows its end best, since JSON may have made the text of an attempt's tail longer.
type stretch struct {
	start, end int64
	text       string
}

// add returns the lines that are complete now, by attempt.
func (l *lines) add(chunks []stat.Chunk, running []Running, ended []stat.Attempt) (out []stat.Line) {
	if l.open == nil {
		l.open, l.ended = map[ids.Attempt]*stream{}, map[ids.Attempt]bool{}
	}
	var touched []*stream
	give := func(id ids.Attempt, s stretch) {
		if l.ended[id] {
			return
		}
		if l.open[id] == nil {
			l.open[id] = &stream{id: id}
		}
		if l.open[id].pending == nil {
			touched = append(touched, l.open[id])
		}
		l.open[id].pending = append(l.open[id].pending, s)
	}
	for _, chunk := range chunks {
		give(chunk.Attempt, stretch{chunk.Offset, chunk.Offset + int64(len(chunk.Bytes)), string(chunk.Bytes)})
	}
	for _, attempt := range ended {
		give(attempt.ID, tail(attempt.Stderr, attempt.StderrBytes))
		l.ended[attempt.ID] = true
	}
	for _, r := range running {
		if r.Relayed {
			give(r.ID, tail(r.Stderr, r.StderrBytes))
		}
	}
	for _, s := range touched {
		if out = s.drain(out); l.ended[s.id] {
			out = s.flush(out)
			delete(l.open, s.id)
		}
	}
	return out
}

// tail places the end of a stderr of the given size, which a job of Hadoop's jar does not know.
func tail(text string, size int64) stretch {
	if size = cmp.Or(size, int64(len(text))); size == int64(len(text)) {
		return stretch{0, size, text}
	}
	return stretch{max(0, size-int64(len(text)-2*strings.Count(text, "\uFFFD"))), size, text}
}

// last returns the text that stands for the last n bytes. JSON has put U+FFFD for each that is not UTF-8.
func (s stretch) last(n int64) string {
	if s.end-s.start == int64(len(s.text)) {
		return s.text[int64(len(s.text))-n:]
	}
	at := len(s.text)
	for ; n > 0 && at > 0; n-- {
		if at--; strings.HasSuffix(s.text[:at+1], "\uFFFD") {
			at -= utf8.RuneLen(utf8.RuneError) - 1
		}
	}
	return s.text[at:]
}

func (s *stream) drain(out []stat.Line) []stat.Line {
	slices.SortStableFunc(s.pending, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	for _, next := range s.pending {
		if next.end <= s.next {
			continue
		}
		text := next.text
		if next.start < s.next {
			text = next.last(next.end - s.next)
		} else if next.start > s.next { // the halves of lines on both sides go with the gap
			half := strings.IndexByte(strings.TrimSuffix(text, "\n"), '\n') + 1
			out = append(out, stat.Line{Attempt: s.id, Skipped: int64(len(s.rest)+half) + next.start - s.next})
			s.rest, text = "", text[half:]
		}
		s.next, s.rest = next.end, s.rest+text
		out = s.cut(out)
	}
	s.pending = nil
	return out
}

// cut ends a line at LF, CRLF or a CR alone, as progress bars write.
func (s *stream) cut(out []stat.Line) []stat.Line {
	for {
		end := strings.IndexAny(s.rest, "\r\n")
		if end < 0 || s.rest[end:] == "\r" {
			break
		}
		line, after := s.rest[:end], strings.TrimPrefix(s.rest[end:], "\r")
		if s.rest = strings.TrimPrefix(after, "\n"); line != "" || s.rest != after {
			out = append(out, stat.Line{Attempt: s.id, Text: line})
		}
	}
	if s.rest = strings.Clone(s.rest); len(s.rest) > longestLine {
		return s.flush(out)
	}
	return out
}

func (s *stream) flush(out []stat.Line) []stat.Line {
	if line := strings.TrimSuffix(s.rest, "\r"); line != "" {
		out = append(out, stat.Line{Attempt: s.id, Text: line})
	}
	s.rest = ""
	return out
}
