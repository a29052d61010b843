// Package history is what a job leaves behind about itself. It is how a client watches a job without
// a route to the master, how a second master learns what the first one finished, and what `bobbin job`
// shows.
//
//	ROOT/JOB/spec.json            the job spec (package staging)
//	ROOT/JOB/status.json          progress, replaced whole
//	ROOT/JOB/attempts-M-N.json    the Nth batch of attempts that ended under master M
//	ROOT/JOB/watched, followed    empty; someone wants the next two, and the master has yet to see that
//	ROOT/JOB/running.json         the running attempts and live counters, replaced whole
//	ROOT/JOB/stderr-N.json        a ring of frames: the stderr that came before each of the last snapshots
//	ROOT/JOB/verdict              whether the job commits, written once
//	ROOT/JOB/end                  its last status, written once; empty if that is the verdict's
//	ROOT/JOB/notified             empty; someone has called the job's end-notification URL
//	ROOT/JOB/archived             empty; someone has given the job to the history server (package jhist), or tried to
//	ROOT/JOB/reserve              room for the verdict, while a local job runs
//	ROOT/JOB/output/              an output for the client's machine, until it is fetched
//	ROOT/JOB/fetched              where that went, written once
//	ROOT/JOB/inbox-N              the Nth job to join its application, written once
//	ROOT/JOB/ticket-JOB           what is about to be renamed to the next of those
//
// Version 1 has neither a verdict nor an end, and its last status is in status.json.
package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"bobbin/hdfsio"
	"bobbin/job/stat"
)

// MaxFileBytes bounds a file of the record. The largest is the verdict, at about 100 bytes for each
// file of the job's output.
const MaxFileBytes = 1 << 30

// Folder is one job's record.
type Folder struct {
	FS  hdfsio.FS
	Dir string
}

const (
	progressName = "status.json"
	verdictName  = "verdict"
	batchPrefix  = "attempts-"
)

// SpecPath is where the job's spec is kept.
func (f Folder) SpecPath() string { return hdfsio.Join(f.Dir, "spec.json") }

// Status reads the job's end, or else its progress. The error is fs.ErrNotExist if it has neither.
func (f Folder) Status() (stat.Status, error) {
	status, err := f.End()
	if errors.Is(err, fs.ErrNotExist) {
		return read[stat.Status](f, progressName)
	}
	return status, err
}

// SetProgress replaces the status of a job that has not ended.
func (f Folder) SetProgress(status stat.Status) error {
	status.Version = stat.Version
	return f.put(progressName, status, false)
}

type batch struct {
	Version  int            `json:"version"`
	Attempts []stat.Attempt `json:"attempts"`
}

func batchName(master, number int) string {
	return fmt.Sprintf("%s%03d-%06d.json", batchPrefix, master, number)
}

// AddAttempts writes the given batch of the given master's journal. It can be repeated.
func (f Folder) AddAttempts(master, number int, attempts []stat.Attempt) error {
	err := f.put(batchName(master, number), batch{stat.Version, attempts}, true)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Attempts calls visit for each attempt in the journal, oldest first.
func (f Folder) Attempts(visit func(stat.Attempt)) error {
	names, err := f.batches()
	for _, name := range names {
		b, err := read[batch](f, name)
		if err != nil {
			return err
		}
		for _, attempt := range b.Attempts {
			visit(attempt)
		}
	}
	return err
}

// batches names the journal's files in order.
func (f Folder) batches() (names []string, _ error) {
	entries, err := f.FS.List(f.Dir)
	for _, entry := range entries {
		if name := hdfsio.Base(entry.Path); strings.HasPrefix(name, batchPrefix) {
			names = append(names, name)
		}
	}
	return names, err
}

var errEmpty = errors.New("it is empty")

// isDamaged tells a file that a crash has cut short from a store that is away.
func isDamaged(err error) bool {
	return errors.Is(err, errEmpty) || errors.As(err, new(*json.SyntaxError))
}

func read[T any](f Folder, name string) (value T, err error) {
	path := hdfsio.Join(f.Dir, name)
	file, err := f.FS.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileBytes))
	if err != nil {
		return value, err
	}
	if len(data) == 0 {
		return value, fmt.Errorf("cannot read the job record %s: %w", path, errEmpty)
	}
	var header struct{ Version int }
	if json.Unmarshal(data, &header) == nil && header.Version > stat.Version {
		return value, fmt.Errorf("%s is a job record of version %d, and this bobbin reads up to %d: upgrade bobbin", path, header.Version, stat.Version)
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("cannot read the job record %s: %w", path, err)
	}
	return value, nil
}

func (f Folder) put(name string, value any, once bool) error {
	return f.FS.Put(hdfsio.Join(f.Dir, name), hdfsio.PutOptions{Perm: 0o600, Once: once}, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(value)
	})
}

// touch makes an empty file, which takes no room on a disk and no DataNode.
func (f Folder) touch(name string) error {
	return f.FS.Put(hdfsio.Join(f.Dir, name), hdfsio.PutOptions{Perm: 0o600, Once: true}, func(io.Writer) error { return nil })
}

// elect writes a file unless it is there, and returns what it holds. After an error that is unknown.
func elect[T any](f Folder, name string, proposed T) (T, error) {
	err := f.put(name, proposed, true)
	if (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) && f.Release() {
		err = f.put(name, proposed, true)
	}
	if err == nil {
		return proposed, nil
	}
	standing, readErr := read[T](f, name)
	if readErr == nil || errors.Is(err, fs.ErrExist) {
		return standing, readErr
	}
	return standing, err
}
