package history

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"bobbin/hdfsio"
)

// maxFileBytes bounds a status or journal file that is read. A batch of the journal is a few
// megabytes at most.
const maxFileBytes = 256 << 20

// Folder is one job's record.
type Folder struct {
	FS  hdfsio.FS
	Dir string
}

// SpecPath is where the job's spec is kept.
func (f Folder) SpecPath() string { return hdfsio.Join(f.Dir, "spec.json") }

func (f Folder) statusPath() string { return hdfsio.Join(f.Dir, "status.json") }

// Status reads the job's status. The error is fs.ErrNotExist until a master has written one.
func (f Folder) Status() (Status, error) {
	var status Status
	err := f.read(f.statusPath(), &status, &status.Version)
	return status, err
}

// SetStatus replaces the job's status.
func (f Folder) SetStatus(status Status) error {
	status.Version = Version
	return f.write(f.statusPath(), status)
}

type batch struct {
	Version  int       `json:"version"`
	Attempts []Attempt `json:"attempts"`
}

// AddAttempts writes the given batch of the given master's journal.
func (f Folder) AddAttempts(master, number int, attempts []Attempt) error {
	name := fmt.Sprintf("attempts-%03d-%06d.json", master, number)
	return f.write(hdfsio.Join(f.Dir, name), batch{Version, attempts})
}

// Attempts calls visit for each attempt in the journal, oldest first.
func (f Folder) Attempts(visit func(Attempt)) error {
	entries, err := f.FS.List(f.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(hdfsio.Base(entry.Path), "attempts-") {
			continue
		}
		var b batch
		if err := f.read(entry.Path, &b, &b.Version); err != nil {
			return err
		}
		for _, attempt := range b.Attempts {
			visit(attempt)
		}
	}
	return nil
}

func (f Folder) read(path string, value any, version *int) error {
	file, err := f.FS.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(file, maxFileBytes)).Decode(value)
	if *version > Version {
		return fmt.Errorf("%s is a job record of version %d, and this bobbin reads up to %d: upgrade bobbin", path, *version, Version)
	}
	if err != nil {
		return fmt.Errorf("cannot read the job record %s: %w", path, err)
	}
	return nil
}

func (f Folder) write(path string, value any) error {
	return f.FS.Put(path, hdfsio.PutOptions{Perm: 0o600}, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}
