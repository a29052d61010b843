package job

import (
	"context"
	"sync"
	"sync/atomic"

	"bobbin/conf"
	"bobbin/internal/client"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Job is one that has been submitted. It is safe for concurrent use.
type Job struct {
	job      *client.Job
	observer Observer
	secrets  *conf.Secrets

	inUse   sync.RWMutex
	ended   atomic.Bool
	release func() // drops its connections, which it makes again if it has to
}

// ID names the job, as for `bobbin job`.
func (j *Job) ID() ids.Job { return j.job.ID }

// Observe has Wait tell observer what the job does, from its next call on.
func (j *Job) Observe(observer Observer) {
	j.inUse.Lock()
	defer j.inUse.Unlock()
	j.observer = observer
}

// FetchTo has Wait put the output in another folder of this machine than the job named, or print it if that
// is "-", which leaves a folder's output still to be fetched. It fails unless the job's output is one that
// has to be fetched.
func (j *Job) FetchTo(ctx context.Context, output string) error {
	j.inUse.Lock()
	defer j.inUse.Unlock()
	return j.secrets.MaskError(j.job.FetchTo(ctx, output))
}

// ask lets the last call on an ended job drop its connections.
func (j *Job) ask(call func() (stat.Status, error)) (stat.Status, error) {
	j.inUse.RLock()
	status, err := call()
	j.inUse.RUnlock()
	if status.State.Final() {
		j.ended.Store(true)
	}
	if j.ended.Load() && j.inUse.TryLock() {
		defer j.inUse.Unlock()
		j.release()
	}
	return status, j.secrets.MaskError(err)
}

// Status says where the job stands. A state that is final never changes.
func (j *Job) Status(ctx context.Context) (stat.Status, error) {
	return j.ask(func() (stat.Status, error) { return j.job.Status(ctx) })
}

// Wait follows the job to its end. A job that fails is no error: its status says why, and [Err] makes
// that one. Ending ctx leaves the job running.
//
// Wait also fetches a local output of a job on a cluster. If it cannot, the status of success comes with
// an error of the kind [NotFetched], and the next Wait tries again.
func (j *Job) Wait(ctx context.Context) (stat.Status, error) {
	return j.ask(func() (stat.Status, error) { return j.job.Wait(ctx, j.observer) })
}

// WaitOrKill is Wait, except that ending ctx kills the job.
func (j *Job) WaitOrKill(ctx context.Context) (stat.Status, error) {
	return j.ask(func() (stat.Status, error) { return j.job.WaitOrKill(ctx, j.observer) })
}

// Kill ends the job, and returns its last status once what it wrote is gone. A job that has ended, or has
// decided to commit, keeps its result.
func (j *Job) Kill(ctx context.Context) (stat.Status, error) {
	return j.ask(func() (stat.Status, error) { return j.job.Kill(ctx) })
}

// EndSharing lets the job's application, if it is a shared one, end with its last job. It is for one whose
// submitter has died: see [Client.EndSharing] for your own.
func (j *Job) EndSharing(ctx context.Context) error {
	_, err := j.ask(func() (stat.Status, error) { return stat.Status{}, j.job.EndSharing(ctx) })
	return err
}

// Logs returns the attempts that have ended, oldest first, each with the end of its stderr. Inspect has the others.
func (j *Job) Logs(ctx context.Context) (attempts []stat.Attempt, err error) {
	_, err = j.ask(func() (stat.Status, error) {
		return stat.Status{}, j.job.Attempts(ctx, func(attempt stat.Attempt) { attempts = append(attempts, attempt) })
	})
	return attempts, err
}

// Inspect is Status, with the attempts that are running, the end of their stderr, and live counters. Unless
// someone is watching the job already, it waits a second or so for the master.
func (j *Job) Inspect(ctx context.Context) (stat.Status, error) {
	return j.ask(func() (stat.Status, error) { return j.job.Inspect(ctx) })
}

// Settings returns the properties that the job was submitted with. Placeholders stand for its secrets.
func (j *Job) Settings(ctx context.Context) (props *conf.Config, err error) {
	_, err = j.ask(func() (stat.Status, error) {
		spec, err := j.job.Spec(ctx)
		if err == nil {
			props = spec.Props
		}
		return stat.Status{}, err
	})
	return props, err
}

// Feed gives the news of a job. It is not safe for concurrent use.
type Feed struct {
	job  *Job
	feed *client.Feed
}

// Follow returns a Feed. With stderr its news also has what the attempts write there, line by line.
func (j *Job) Follow(stderr bool) *Feed { return &Feed{j, j.job.Follow(stderr)} }

// Next returns what has happened since its last call, without waiting. It has the master publish its
// running attempts for the next 15 seconds, so call it every second or two, until the state is final.
func (f *Feed) Next(ctx context.Context) (news stat.News, err error) {
	_, err = f.job.ask(func() (_ stat.Status, err error) {
		news, err = f.feed.Next(ctx)
		return news.Status, err
	})
	return news, err
}
