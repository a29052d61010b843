package history

import (
	"errors"
	"fmt"
	"io/fs"

	"bobbin/hdfsio"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// A Slot is one place in the inbox of a shared application, which lies in its first job's record.
// Slots are filled in order, and closing fills one too, so no job can slip in behind the master's back.
type Slot struct {
	Version int     `json:"version"`
	Job     ids.Job `json:"job,omitzero"`
	Closed  bool    `json:"closed,omitempty"`
}

func slotName(n int) string { return fmt.Sprintf("inbox-%06d", n) }

// Slot reads slot n. The error is fs.ErrNotExist while it is empty.
func (f Folder) Slot(n int) (Slot, error) { return read[Slot](f, slotName(n)) }

// Joined returns the jobs in the slots from n on, up to one that is empty or closes the inbox.
func (f Folder) Joined(n int) (jobs []ids.Job, _ error) {
	for ; ; n++ {
		slot, err := f.Slot(n)
		if errors.Is(err, fs.ErrNotExist) || slot.Closed {
			return jobs, nil
		} else if err != nil {
			return nil, err
		}
		jobs = append(jobs, slot.Job)
	}
}

// Fill returns what stands in slot n, whoever put it there.
func (f Folder) Fill(n int, proposed Slot) (slot Slot, err error) {
	proposed.Version = stat.Version
	err = f.despiteSweeps(func() error {
		slot, err = elect(f, slotName(n), proposed)
		return err
	})
	return slot, err
}

// A Ticket is a job's slot that has been written ahead under another name, so that posting it takes one call.
type Ticket struct {
	inbox Folder
	slot  Slot
	path  string // "" if it could not be written, or renamed
}

// Ticket is followed by Post or Discard.
func (f Folder) Ticket(job ids.Job) Ticket {
	t, name := Ticket{inbox: f, slot: Slot{Version: stat.Version, Job: job}}, "ticket-"+job.String()
	if folders, _ := f.FS.HasFolders(f.Dir); folders && f.put(name, t.slot, true) == nil {
		t.path = hdfsio.Join(f.Dir, name)
	}
	return t
}

// Post is the inbox's, for the ticket's job.
func (t Ticket) Post(n int) (int, Slot, error) {
	if t.path != "" && t.inbox.FS.Rename(t.path, hdfsio.Join(t.inbox.Dir, slotName(n))) == nil {
		return n, t.slot, nil
	}
	t.Discard()
	return t.inbox.Post(n, t.slot)
}

// Discard leaves what it cannot remove to be pruned with the record.
func (t Ticket) Discard() {
	if t.path != "" {
		_ = t.inbox.FS.Remove(t.path)
	}
}

// Post fills the first empty slot from n on, unless it comes to one that closes the inbox. It returns
// the slot at which it stopped.
func (f Folder) Post(n int, proposed Slot) (int, Slot, error) {
	for ; ; n++ {
		if slot, err := f.Fill(n, proposed); err != nil || slot.Closed || slot.Job == proposed.Job {
			return n, slot, err
		}
	}
}
