package executor

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"

	"bobbin/conf"
	"bobbin/internal/format"
	"bobbin/internal/hadoop/classes"
	"bobbin/internal/sys/proc"
	"bobbin/job/stat"
)

// A record is shown by its start and its end.
const shownStart, shownEnd = 800, 200

// sighted is called once the mapper or reducer has failed, or has passed a trial.
func (r *run) sighted(in *intake, p *program, ended string, printed bool) {
	seen := sighting{ended: ended, read: in.read(p), printed: printed}
	seen.said = crc32.ChecksumIEEE([]byte(r.Progress.Snapshot().StderrTail))
	seen.readAll = in.ended.Load() && seen.read == in.sent.Load()
	keys := map[int64]string{}
	if in.pacer != nil {
		in.pacer.locate(&seen)
		keys = in.pacer.keys
	}
	if !seen.paced && !r.phase.isMap {
		from, _ := in.around(seen.read - heldBack)
		_, to := in.around(seen.read)
		seen.from, seen.to = from.unit, to.unit+1
		if keys[to.unit] = r.shownKey(to.key); from.end > 0 {
			keys[from.unit] = r.shownKey(from.key)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if in.sent.Load() > 0 || !in.ended.Load() || r.course.isTrial() { // an empty input has nothing to name
		r.seen, r.keys = &seen, keys
	}
}

// conclude takes the search on by a run that did not succeed, and says what is known.
func (r *run) conclude() *stat.BadRecord {
	r.mu.Lock()
	seen, keys := r.seen, r.keys
	r.mu.Unlock()
	s := &r.Search
	switch {
	case seen == nil:
		return nil
	case seen.read == 0 && !r.course.isTrial() && proc.SeesStdin:
		if s.DiedAt == 0 {
			return &stat.BadRecord{Where: "none: it failed before reading any input"}
		}
		record := r.describe()
		record.Where += "; earlier attempts found that, and this one failed before reading any input"
		return record
	case r.phase.isMap && !seen.paced && !r.course.isTrial():
		if r.unitsAt(seen) != nil {
			return nil
		}
	}
	s.learn(r.course, *seen, r.phase.isMap)
	maps.Copy(keys, s.Keys)
	s.Keys = map[int64]string{}
	for _, unit := range []int64{s.From, s.To - 2, s.To - 1, s.Suspect - 1} {
		if key, known := keys[unit]; known {
			s.Keys[unit] = key
		}
	}
	if s.Retries == unlimited {
		return &stat.BadRecord{} // only the last run's is worth reading the split for
	}
	return r.describe()
}

// walk gives a map's records with their index, but for those that it leaves out.
func (r *run) walk(visit func(unit int64, place *format.Place, key, value []byte) bool) error {
	unit, without := int64(-1), r.Without
	return r.plan.input.Walk(r.FS, r.Split, func(place *format.Place, key, value []byte) bool {
		if unit++; len(without) > 0 && without[0] == unit {
			without = without[1:]
			return true
		}
		return (r.Split.Records <= 0 || unit < r.Split.Records) && visit(unit, place, key, value)
	})
}

// unitsAt finds the records that a mapper had read last.
func (r *run) unitsAt(seen *sighting) error {
	f, end := r.phase.inputFraming(r.inputKinds), int64(0)
	var framed []byte
	return r.walk(func(unit int64, _ *format.Place, key, value []byte) bool {
		if end == 0 || end <= seen.read-heldBack {
			seen.from = unit
		}
		framed = f.appendRecord(framed[:0], key, value)
		seen.to, end = unit+1, end+int64(len(framed))
		return end < seen.read
	})
}

// describe words the search as it stands.
func (r *run) describe() *stat.BadRecord {
	s := &r.Search
	final := s.Retries == 0
	switch {
	case s.To == 0:
		return &stat.BadRecord{Where: "none: it fails on an empty input too"}
	case s.AtEnd && s.Holds == 0 && !s.Confirmed && (r.phase.isMap || s.Passed < s.To-1 || !final):
		return &stat.BadRecord{Where: "none: it failed after the end of its input"}
	}
	// With no attempt left to confirm it, the unit that it died on is still worth showing as that.
	likely := final && !s.Confirmed && !s.Erratic && !s.Stuck && s.Watched && s.DiedAt == s.To && s.Holds == 0 && (!s.Tried || s.Passed >= 0)
	from := s.From
	if s.Confirmed || likely {
		from = s.To - 1
	}
	where, text := r.describeKeys(from, s.To-1)
	if r.phase.isMap {
		where, text = r.describeRecords(from, s.To-1, final || s.Confirmed)
	}
	if r.plan.key != nil {
		text = ""
	}
	switch {
	case s.Confirmed && r.plan.key != nil:
		return &stat.BadRecord{Confirmed: true, Where: where + "; it is not quoted while " + conf.EncryptionProperty + " is true"}
	case s.Confirmed:
		return &stat.BadRecord{Confirmed: true, Where: where, Text: text}
	case likely:
		return &stat.BadRecord{Where: "not confirmed; the last that it was given is " + where, Text: text}
	}
	where = "not confirmed; it failed after reading " + where
	if s.AtEnd || s.MaybeEnd && s.DiedAt == 0 {
		where += ", up to the end of its input"
	}
	switch {
	case s.Halves > 0:
		where += "; it passes on fewer records, so their number may be the cause"
	case s.Tried && s.Suspect == 0 && s.exact() && s.Passed < 0:
		where += "; a trial did not single out the last, so the cause may be an earlier one, or their number"
	case from > 0 && s.Passed < 0 && (s.Piped || s.To < s.DiedAt):
		where += "; it holds records back, so the cause may lie before these"
	}
	if s.Erratic {
		where += "; it does not fail alike each time, so the input may not be the cause"
	}
	return &stat.BadRecord{Where: where}
}

func (r *run) describeKeys(first, last int64) (where, text string) {
	if first == last {
		return fmt.Sprintf("key number %d of this reducer", last+1), r.Search.Keys[last]
	}
	where = fmt.Sprintf("keys number %d to %d of this reducer", first+1, last+1)
	for _, end := range []struct {
		word string
		unit int64
	}{{"from", first}, {"up to", last}} {
		if key := r.Search.Keys[end.unit]; key != "" {
			where += fmt.Sprintf(", %s `%s`", end.word, key)
		}
	}
	return where, ""
}

// describeRecords reads the split once more. With count it also reads what comes before, for line numbers.
func (r *run) describeRecords(first, last int64, count bool) (where, text string) {
	var from, to format.Place
	err := r.walk(func(unit int64, place *format.Place, key, value []byte) bool {
		if from.InPart == 0 && unit >= first {
			from = *place
		}
		if to = *place; unit == last && first == last {
			text = r.shown(r.recordText(key, value))
		}
		return unit < last
	})
	if err != nil || from.InPart == 0 {
		return fmt.Sprintf("records %d to %d of the split", first+1, last+1), ""
	}
	if count {
		r.plan.input.Number(r.FS, &from, &to)
	}
	switch where = from.Part.Path + ", "; {
	case first == last && text == "":
		return where + from.String() + ", which is empty", ""
	case first == last:
		return where + from.String(), text
	case from.Part.Path != to.Part.Path:
		return fmt.Sprintf("%s%v to %s, %v", where, from, to.Part.Path, to), ""
	case from.Number > 0 && to.Number > 0:
		return fmt.Sprintf("%s%ss %d to %d", where, from.Noun, from.Number, to.Number), ""
	}
	return fmt.Sprintf("%s%v to %v", where, from, to), ""
}

// recordText returns a mapper's record as the text that it got, or would if its input were text.
func (r *run) recordText(key, value []byte) []byte {
	s := *r.phase.step
	if s.input > keyOnlyText {
		s.input, s.ignoreKey = text, classes.KeysAreOffsets(r.plan.input.Class())
	}
	return bytes.TrimSuffix(s.inputFraming(r.inputKinds).appendRecord(nil, key, value), newline)
}

// shownKey returns "" for a key that may not be shown.
func (r *run) shownKey(key []byte) string {
	if r.plan.key != nil || len(key) == 0 {
		return ""
	}
	return r.shown(r.plan.shuffled.key.AppendPipeText(nil, key))
}

// shown masks a record, cuts it to a screen, and escapes it.
func (r *run) shown(record []byte) string {
	text := r.plan.secrets.Mask(string(record))
	if len(text) <= shownStart+shownEnd {
		return escape(text)
	}
	return fmt.Sprintf("%s ... (%d bytes in all) ... %s", escape(text[:shownStart]), len(record), escape(text[len(text)-shownEnd:]))
}

func escape(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		if c == '"' {
			b.WriteByte('"')
		} else {
			quoted := strconv.Quote(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return b.String()
}
