package history

import (
	"errors"
	"fmt"
	"io/fs"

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

// Post fills the first empty slot from n on, unless it comes to one that closes the inbox. It returns
// the slot at which it stopped.
func (f Folder) Post(n int, proposed Slot) (int, Slot, error) {
	for ; ; n++ {
		if slot, err := f.Fill(n, proposed); err != nil || slot.Closed || slot.Job == proposed.Job {
			return n, slot, err
		}
	}
}
