package master

import (
	"errors"
	"io/fs"
	"time"

	"bobbin/conf"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/job/stat"
)

// A Chore is an action that calls a store, which may take long or fail. The loop does it on the side.
// It shares nothing that the App will change.
type Chore interface {
	Action
	Do() Done
}

// onRecord is what a job's chores have in common. No secret reaches the record.
type onRecord struct {
	Output  commit.Output
	secrets *conf.Secrets
}

func (onRecord) action() {}

// Claim takes a job's output. It gives the Verdict if there is one already, and otherwise what
// Earlier masters did.
type Claim struct {
	onRecord
	Master int
}

// Earlier is what a later master finds in a job's record.
type Earlier struct {
	Progress stat.Status
	Attempts []stat.Attempt // those that were accepted or lost, or after which a task was abandoned
}

func (c Claim) Do() Done {
	done := Done{Job: c.Output.Job, Chore: c}
	if done.Verdict, done.Err = c.Output.Claim(c.Master); done.Verdict != nil || done.Err != nil || c.Master == 1 {
		return done
	}
	done.Earlier.Progress, _ = c.Output.History.Status() // only for its failures
	done.Err = c.Output.History.Attempts(func(attempt stat.Attempt) {
		if attempt.Stderr = ""; attempt.Accepted || attempt.Abandoned || attempt.Outcome == stat.AttemptLost {
			done.Earlier.Attempts = append(done.Earlier.Attempts, attempt)
		}
	})
	return done
}

// Journal stores a batch of ended attempts.
type Journal struct {
	onRecord
	Master, Number int
	Attempts       []stat.Attempt
}

func (c Journal) Do() Done {
	masked := make([]stat.Attempt, len(c.Attempts))
	for i, attempt := range c.Attempts {
		masked[i] = attempt.Masked(c.secrets)
	}
	return Done{Job: c.Output.Job, Chore: c, Err: c.Output.History.AddAttempts(c.Master, c.Number, masked)}
}

// Publish stores a job's progress.
type Publish struct {
	onRecord
	Status stat.Status
}

func (c Publish) Do() Done {
	return Done{Job: c.Output.Job, Chore: c, Err: c.Output.History.SetProgress(c.Status.Masked(c.secrets))}
}

// Poll gives a job's Verdict if someone else has written one, as a kill does. It comes back with the Marks
// of watchers.
type Poll struct {
	onRecord
	Marks history.Marks
}

func (c Poll) Do() Done {
	verdict, err := c.Output.History.Verdict()
	if err == nil {
		c.Marks = c.Output.History.TakeMarks()
	}
	return Done{Job: c.Output.Job, Chore: c, Verdict: verdict, Err: err}
}

// Prepare gives the Manifest of a commit.
type Prepare struct {
	onRecord
	Master   int
	Marker   bool
	Accepted []commit.Accepted
}

func (c Prepare) Do() Done {
	manifest, err := c.Output.Prepare(c.Master, c.Marker, c.Accepted)
	return Done{Job: c.Output.Job, Chore: c, Manifest: manifest, Err: err}
}

// Decide gives the Verdict that stands.
type Decide struct {
	onRecord
	Proposed history.Verdict
}

func (c Decide) Do() Done {
	proposed := c.Proposed
	proposed.Status = proposed.Status.Masked(c.secrets)
	verdict, err := c.Output.History.Decide(proposed)
	return Done{Job: c.Output.Job, Chore: c, Verdict: &verdict, Err: err}
}

// Settle carries out a verdict, and gives the job's End.
type Settle struct {
	onRecord
	Verdict history.Verdict
}

func (c Settle) Do() Done {
	verdict := c.Verdict
	verdict.Status = verdict.Status.Masked(c.secrets)
	end, err := c.Output.Settle(verdict)
	if err == nil {
		c.Output.History.Sweep()
	}
	return Done{Job: c.Output.Job, Chore: c, End: end, Err: err}
}

// Volunteer gives a job's End back if it falls to this master to notify of it, and not to a client.
type Volunteer struct {
	onRecord
	End stat.Status
}

func (c Volunteer) Do() Done {
	done := Done{Job: c.Output.Job, Chore: c}
	if c.Output.History.FirstToNotify() {
		done.End = c.End
	}
	return done
}

const (
	// minTries is how often any chore is tried. The store's own client has waited out any failover by then.
	minTries = 6
	// storePatience is for the steps that end a job on a cluster, where all its work is at stake, and
	// where safe mode or a lack of DataNodes passes.
	storePatience = 3 * time.Minute
)

// A lane runs one chore at a time.
type lane struct {
	chore   Chore // nil when the lane is idle
	tries   int
	begun   time.Time
	retryAt time.Time // zero while the chore is under way
}

func (a *App) begin(l *lane, chore Chore) {
	*l = lane{chore: chore, begun: a.now}
	a.emit(chore)
}

// again plans another try at a chore that has failed. If there is to be none, the lane is idle.
func (a *App) again(l *lane, err error, patience time.Duration) bool {
	if l.tries++; err == nil || l.tries >= minTries && a.now.Sub(l.begun) >= patience || isLasting(err) {
		*l = lane{}
		return false
	}
	l.retryAt = a.now.Add(time.Duration(l.tries-1) * tick)
	return true
}

func (a *App) retryIfDue(l *lane) {
	if !l.retryAt.IsZero() && !a.now.Before(l.retryAt) {
		l.retryAt = time.Time{}
		a.emit(l.chore)
	}
}

func isLasting(err error) bool {
	taken, exists := errors.AsType[*commit.ExistsError](err)
	return exists && !taken.Contended || errors.As(err, new(*commit.UnfitError)) || errors.Is(err, fs.ErrPermission)
}
