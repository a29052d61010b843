package master

import (
	"errors"
	"io/fs"
	"time"

	"bobbin/internal/outcome/history"
	"bobbin/job/ids"
)

const (
	// linger is how long a shared application waits for another job once it has none.
	linger = time.Minute

	quickestLook = 4 * time.Millisecond
	busyLook     = 25 * time.Millisecond // the quickest while a job runs
	slowestLook  = time.Second
)

var errRefused = errors.New("the job has been ended")

// Inbox is where further jobs ask to join an application.
type Inbox struct {
	Folder history.Folder
	// Open reads the spec of one.
	Open func(ids.Job) (Job, error)
}

// ReadInbox gives the Slot if it has been filled, and then its Joiner. With Close it fills an empty
// slot itself.
type ReadInbox struct {
	inbox *Inbox
	Slot  int
	Close bool
}

func (ReadInbox) action() {}

func (c ReadInbox) Do() Done {
	var slot history.Slot
	done := Done{Chore: c}
	if c.Close {
		slot, done.Err = c.inbox.Folder.Fill(c.Slot, history.Slot{Closed: true})
	} else if slot, done.Err = c.inbox.Folder.Slot(c.Slot); errors.Is(done.Err, fs.ErrNotExist) {
		return Done{Chore: c}
	}
	if done.Err != nil {
		return done
	}
	if done.Slot = &slot; !slot.Closed {
		job, err := c.inbox.Open(slot.Job)
		done.Joiner, done.Err = &job, err
	}
	return done
}

type inbox struct {
	lane
	next     int
	closed   bool
	activeAt time.Time // when a job last came or ended
	readAt   time.Time
}

func (a *App) awaitsJobs() bool { return a.config.Inbox != nil && !a.inbox.closed }

// inboxWake is zero unless a look is to come. The next job is likeliest just after the last.
func (a *App) inboxWake() time.Time {
	if !a.awaitsJobs() || a.inbox.chore != nil {
		return a.inbox.retryAt
	}
	least := quickestLook
	if len(a.jobs) > 0 {
		least = busyLook
	}
	return a.inbox.readAt.Add(min(max(a.inbox.readAt.Sub(a.inbox.activeAt)/10, least), slowestLook))
}

func (a *App) pollInbox() {
	a.retryIfDue(&a.inbox.lane)
	if a.awaitsJobs() && a.inbox.chore == nil && !a.now.Before(a.inboxWake()) {
		a.begin(&a.inbox.lane, ReadInbox{a.config.Inbox, a.inbox.next, len(a.jobs) == 0 && a.now.Sub(a.inbox.activeAt) >= linger})
	}
}

// inboxRead passes over what cannot be read. Such a job's client ends it once the application is gone.
func (a *App) inboxRead(e Done) {
	if errors.Is(e.Err, fs.ErrNotExist) || errors.Is(e.Err, errRefused) {
		a.inbox.lane = lane{}
	} else if a.again(&a.inbox.lane, e.Err, storePatience) {
		return
	}
	switch a.inbox.readAt = a.now; {
	case e.Slot == nil:
		a.inbox.closed = a.inbox.closed || e.Err != nil
	case e.Slot.Closed:
		a.inbox.closed = true
	default:
		a.inbox.next++
		a.inbox.readAt = a.now.Add(-busyLook) // jobs often come together
		if a.inbox.activeAt = a.now; e.Err == nil {
			a.addJob(*e.Joiner)
		}
	}
}
