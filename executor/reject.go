package executor

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"unicode/utf8"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format"
	"bobbin/job/counters"
)

const (
	// RejectProperty is how many of a job's map input records may be set aside.
	RejectProperty = "bobbin.bad.records.max"
	// RejectedFolder is where in the job's output they go.
	RejectedFolder = "_rejected"

	// maxSearchRuns is enough to bisect any split, and ends the search for a failure that comes by chance.
	maxSearchRuns = 96
	// A mapper that has passed no record but a header after barrenRuns must pass one of so many probes.
	barrenRuns, probes = 200, 16
)

// ReadMaxRejected reads RejectProperty.
func ReadMaxRejected(r *conf.Reader) int {
	n := r.Int(RejectProperty, 0)
	if n < 0 {
		r.Reject(RejectProperty, "at least 0")
	}
	return n
}

// rejection is a line of a file in RejectedFolder.
type rejection struct {
	File     string `json:"file"`
	Position string `json:"position"`
	Number   int64  `json:"number,omitempty"`
	Offset   *int64 `json:"offset,omitempty"`
	Record   string `json:"record"`
	Base64   []byte `json:"base64,omitempty"`
	Ended    string `json:"ended"`
	Stderr   string `json:"stderr"`
}

// SetAside runs a map again and again, until it succeeds without the records that break its mapper, of which there
// may be as many as room. The run that succeeds writes them to its OutputDir, and its Result has the last of them
// as BadRecord. runMap is RunMap, in folders that are empty each time.
func SetAside(a Attempt, room int, runMap func(Attempt) (Result, error)) (Result, error) {
	var last, confirming *run
	var whole Result // of the last run that had the input as it is
	var wholeErr error
	var probed bool
	a.Progress, a.ran = cmp.Or(a.Progress, new(Progress)), func(r *run) { last = r }
	a.Search, a.rejected = Search{}, map[int64]rejection{}
	for runs, allRuns := 1, 1; ; runs, allRuns = runs+1, allRuns+1 {
		a.Search.Retries = unlimited
		before := a.Progress.Snapshot().StderrBytes
		result, err := runMap(a)
		written := int(a.Progress.Snapshot().StderrBytes - before)
		result.StderrTail = result.StderrTail[max(0, len(result.StderrTail)-written):]
		if err == nil && confirming != nil {
			result.BadRecord, result.Search = confirming.describe(), Search{Ended: confirming.Search.Ended}
		}
		if err == nil || result.BadRecord == nil || result.Search.Ended == "" {
			return result, err
		}
		if a.Search = result.Search; !last.course.isTrial() {
			whole, wholeErr = result, err
		}
		s := a.Search
		noneGood := false
		if s.Confirmed && !probed && allRuns > barrenRuns && s.To <= int64(len(a.Without))+2 {
			probed, noneGood = true, last.failsOnLaterRecords(a, runMap)
		}
		switch {
		case s.Confirmed && len(a.Without) < room && !noneGood:
			a.rejected[s.To-1] = rejection{Ended: s.Ended, Stderr: whole.StderrTail}
			a.Search, a.Without, confirming, runs = Search{}, slices.Sorted(maps.Keys(a.rejected)), last, 0
		case s.Confirmed || s.Stuck || runs >= maxSearchRuns || result.BadRecord.Where != "":
			last.Search.Retries = 0
			whole.BadRecord, whole.Search = last.describe(), Search{TooMany: s.Confirmed && !noneGood, NoneGood: noneGood}
			return whole, wholeErr
		}
	}
}

// failsOnLaterRecords tries the mapper on single records from all over the rest of the split. It is false if one
// passes, or if few are left.
func (r *run) failsOnLaterRecords(a Attempt, runMap func(Attempt) (Result, error)) bool {
	var end int64
	if r.walk(func(unit int64, _ *format.Place, _, _ []byte) bool { end = unit; return true }) != nil || end-r.Search.To < probes {
		return false
	}
	for i := range int64(probes) {
		unit, failed := end-(end-r.Search.To)*i/probes, false
		a.probe = &course{kind: prefix, to: unit + 1, gap: [2]int64{1, unit}}
		a.ran = func(probe *run) { failed = probe.seen != nil && probe.seen.ended != "" }
		if _, _ = runMap(a); !failed {
			return false
		}
	}
	return true
}

// writeRejected follows a map that has succeeded without some records. It reads them from the split again.
func (r *run) writeRejected() error {
	var places []*format.Place
	last, unit := r.Without[len(r.Without)-1], int64(-1)
	each := func(visit func(line rejection, place *format.Place, key, value []byte)) error {
		unit = -1
		return r.plan.input.Walk(r.FS, r.Split, func(place *format.Place, key, value []byte) bool {
			unit++
			if line, is := r.rejected[unit]; is {
				visit(line, place, key, value)
			}
			return unit < last && (unit%recordsPerTick > 0 || r.alive() == nil)
		})
	}
	if err := each(func(_ rejection, place *format.Place, _, _ []byte) { places = append(places, new(*place)) }); err != nil {
		return err
	}
	r.fetching.Store(true) // counting has a limit of its own
	r.plan.input.Number(r.FS, places...)
	r.fetching.Store(false)

	name := fmt.Sprintf("map-%05d.jsonl", r.ID.Task.Index)
	// No parent is made, so that a straggler cannot bring back a folder that has been cleaned up.
	for _, dir := range []string{r.OutputDir, hdfsio.Join(r.OutputDir, RejectedFolder)} {
		if err := r.FS.Mkdir(dir, 0); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	file, err := r.FS.CreateFor(hdfsio.Join(r.OutputDir, RejectedFolder, name), hdfsio.Join(cmp.Or(r.FinalDir, r.OutputDir), RejectedFolder, name))
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err = each(func(line rejection, _ *format.Place, key, value []byte) {
		if len(places) > 0 {
			_ = encoder.Encode(r.complete(line, places[0], key, value)) // Flush has the error
			places = places[1:]
		}
	})
	if err = cmp.Or(err, r.alive(), buffer.Flush()); err == nil {
		err = file.Close()
	}
	if err != nil {
		file.Abort()
	}
	r.countIn(counters.BadRecords, counters.RejectedRecords, int64(len(r.rejected)))
	return err
}

func (r *run) complete(line rejection, place *format.Place, key, value []byte) rejection {
	record := r.recordText(key, value)
	line.File, line.Position, line.Number, line.Record = place.Part.Path, place.String(), place.Number, string(record)
	if place.Offset >= 0 {
		line.Offset = &place.Offset
	}
	if r.phase.input > keyOnlyText {
		line.Base64 = r.phase.inputFraming(r.inputKinds).appendRecord(nil, key, value)
	} else if !utf8.Valid(record) {
		line.Base64 = record
	}
	return line
}
