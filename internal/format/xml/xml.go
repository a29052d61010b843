// Package xml reads the records that lie between two marks.
package xml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"bobbin/conf"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

const (
	xmlPrefix  = "stream.recordreader."
	cdataOpen  = "CDATA["
	cdataClose = "]]>"
	// patternReach is the longest match that a pattern is sure to be given.
	patternReach = 16 << 10
)

// A mark is the text, or with slowmatch the pattern, at one end of a record.
type mark struct {
	text    []byte
	pattern *regexp.Regexp
	reach   int // how many bytes from its start decide a match
}

func (m *mark) find(data []byte) (lo, hi int) {
	if m.pattern == nil {
		lo = bytes.Index(data, m.text)
		return lo, lo + len(m.text)
	}
	if at := m.pattern.FindIndex(data); at != nil {
		return at[0], at[1]
	}
	return -1, -1
}

type input struct {
	stream.Settings
	begin, end mark
	// maxCDATA is 0 unless CDATA sections hide marks. It bounds how far a
	// reader must look back to know whether it is inside one.
	maxCDATA int64
}

// NewInput returns the format. A pattern that only Java knows gives a *conf.NeedsJavaError.
func NewInput(r *conf.Reader, s stream.Settings) (stream.Input, error) {
	x := &input{Settings: s}
	if r.Bool(xmlPrefix+"slowmatch", false) {
		x.maxCDATA = max(4<<20, r.Int64(xmlPrefix+"lookahead", 2*r.Int64(xmlPrefix+"maxrec", 0)), r.Int64(xmlPrefix+"maxrec", 0))
	}
	for i, m := range []*mark{&x.begin, &x.end} {
		property := xmlPrefix + []string{"begin", "end"}[i]
		text := r.Raw(property, "")
		if *m = (mark{text: []byte(text), reach: len(text)}); text == "" {
			r.Reject(property, "set, as in -inputreader 'StreamXmlRecordReader,begin=<page>,end=</page>'")
		} else if x.maxCDATA > 0 {
			pattern, err := regexp.Compile(text)
			if err != nil {
				return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is no RE2 pattern (%v)", property, err)}
			}
			if m.pattern, m.reach = pattern, patternReach; pattern.MatchString("") {
				r.Reject(property, "a pattern that does not match empty text")
			}
		}
	}
	return x, nil
}

func (*input) Traits() stream.Traits {
	return stream.Traits{Key: writable.Text, Value: writable.Text, Text: true, Marked: true}
}

// xmlRecords does the work of StreamXmlRecordReader. A record runs from a begin
// mark through the first end mark that starts no earlier, and belongs to the
// part in which it starts.
type xmlRecords struct {
	*input
	src      *stream.Source
	isSplit  bool // other readers share the file
	finished bool
}

func (in *input) Open(src *stream.Source) (_ stream.Records, err error) {
	if err := in.Identify(src); err != nil {
		return nil, err
	}
	x := &xmlRecords{input: in, src: src}
	if x.maxCDATA > 0 {
		file, err := src.FS.Stat(src.Part.Path)
		if err != nil {
			return nil, err
		}
		x.isSplit = src.Part.Length < file.Size
	}
	err = src.SeekBack(x.maxCDATA+int64(4*(x.begin.reach+x.end.reach)), x.align)
	if x.finished = errors.Is(err, io.EOF); x.finished {
		return x, nil
	}
	return x, err
}

// align moves past an end mark that lies outside CDATA and inside which no
// begin mark starts. Whatever came before, no record is open there.
func (x *xmlRecords) align() (bool, error) {
	settled := x.src.Position() + x.maxCDATA
	for {
		lo, hi, err := x.find(&x.end, &x.src.Start)
		if err != nil {
			return false, err
		}
		x.src.Skip(lo)
		size := max(hi-lo, 1)
		if err := x.src.Need(size + x.begin.reach); err != nil && (!errors.Is(err, io.EOF) || len(x.src.Data()) < size) {
			return false, err
		}
		data := x.src.Data()
		inside, _ := x.begin.find(data[1:min(len(data), size+x.begin.reach)])
		safe := x.src.Position() >= settled && (inside < 0 || inside+1 >= size)
		if x.src.Skip(size); safe {
			return true, nil
		}
	}
}

func (*xmlRecords) Kinds() (key, value writable.Kind) { return writable.Text, writable.Text }

func (x *xmlRecords) Next() (key, value []byte, err error) {
	for !x.finished {
		lo, _, err := x.find(&x.begin, &x.src.End)
		if err != nil {
			return nil, nil, err
		}
		x.src.Skip(lo)
		owned, stop := x.src.Position() >= x.src.Start, &x.src.End
		if owned {
			stop = nil
		}
		_, hi, err := x.find(&x.end, stop)
		switch {
		case errors.Is(err, io.EOF) && owned:
			return nil, nil, fmt.Errorf("the file ends inside the record that starts there, with no %s; it is truncated, or the marks are wrong", x.end.text)
		case err != nil:
			return nil, nil, err
		case !owned:
			x.src.Skip(hi)
		case hi == 0:
			return nil, nil, errors.New("the end pattern matches empty text at the start of a record")
		case int64(hi) > x.Limit:
			return nil, nil, &stream.TooLongError{Limit: x.Limit}
		default:
			return x.src.Take(hi), nil, nil
		}
	}
	return nil, nil, io.EOF
}

// find returns where the next mark lies in the window. With no stop it keeps
// all that it passes. With one it keeps nothing, and gives io.EOF unless the
// mark starts before *stop.
func (x *xmlRecords) find(m *mark, stop *int64) (lo, hi int, err error) {
	scan := markScan{mark: m, cdata: x.maxCDATA > 0, opened: -1}
	for atEOF := false; ; {
		lo, hi, found := scan.advance(x.src.Data(), x.src.Position(), atEOF)
		switch {
		case x.isSplit && scan.longestCDATA > x.maxCDATA:
			return 0, 0, fmt.Errorf("a CDATA section is longer than %d bytes; raise %slookahead", x.maxCDATA, xmlPrefix)
		case found && (stop == nil || x.src.Position()+int64(lo) < *stop):
			return lo, hi, nil
		case found || atEOF:
			return 0, 0, io.EOF
		case stop != nil:
			x.src.Skip(scan.from)
			if scan.from = 0; x.src.Position() >= *stop && scan.opened < 0 {
				return 0, 0, io.EOF
			}
		case int64(scan.from) > x.Limit:
			return 0, 0, &stream.TooLongError{Limit: x.Limit}
		}
		if err := x.src.More(); errors.Is(err, io.EOF) {
			atEOF = true
		} else if err != nil {
			return 0, 0, err
		}
	}
}

// A markScan is a search that resumes as data arrives.
type markScan struct {
	*mark
	cdata        bool
	from         int   // nothing before this is of further interest
	opened       int64 // the position of the open CDATA section, or -1
	longestCDATA int64
}

func (s *markScan) advance(data []byte, position int64, atEOF bool) (lo, hi int, found bool) {
	for lo = -1; ; {
		if s.opened >= 0 {
			i := bytes.Index(data[s.from:], []byte(cdataClose))
			if s.from += i + len(cdataClose); i < 0 {
				s.from = max(s.from-len(cdataClose)+1, len(data)-len(cdataClose)+1)
			}
			if s.longestCDATA = max(s.longestCDATA, position+int64(s.from)-s.opened); i < 0 {
				return 0, 0, false
			}
			s.opened = -1
		}
		if lo < s.from {
			if lo, hi = s.find(data[s.from:]); lo < 0 {
				lo, hi = len(data)+1, 0
			} else {
				lo, hi = lo+s.from, hi+s.from
			}
		}
		undecided := max(s.from, len(data)-s.reach+1)
		if atEOF {
			undecided = len(data)
		}
		if s.cdata {
			if i := bytes.Index(data[s.from:min(min(lo, undecided)+len(cdataOpen), len(data))], []byte(cdataOpen)); i >= 0 && s.from+i <= lo && s.from+i < undecided {
				s.opened, s.from = position+int64(s.from+i), s.from+i+len(cdataOpen)
				continue
			}
		}
		s.from = min(lo, undecided)
		return lo, hi, lo < undecided
	}
}
