package commit_test

import (
	"fmt"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
)

func (j *job) output(files hdfsio.FS) commit.Output {
	return commit.Output{FS: files, Dir: outputDir, JobID: j.name}
}

// start is a master up to the end of its tasks. It reports whether the job goes on.
func (j *job) start(files hdfsio.FS, master int) bool {
	o := j.output(files)
	if status, err := j.history(files).Status(); master > 1 && err == nil {
		j.report(status.State)
		return false
	}
	if err := o.Claim(); err != nil {
		j.conclude(files, err)
		return false
	}
	for task := range 2 {
		attempt := fmt.Sprintf("attempt_%d_%d", task, master)
		if o.Begin(attempt) == nil && write(files, hdfsio.Join(o.AttemptDir(attempt), fmt.Sprint("part-", task)), j.name) == nil {
			_ = o.Commit(attempt, fmt.Sprint("task_", task))
		}
	}
	return true
}

// finish is a master whose tasks have all succeeded.
func (j *job) finish(int) func(hdfsio.FS) {
	return func(files hdfsio.FS) {
		_, err := j.output(files).Publish(true)
		j.conclude(files, err)
	}
}

func (j *job) conclude(files hdfsio.FS, failure error) {
	state := history.Succeeded
	if failure != nil {
		if complete, _ := j.output(files).Abort(); !complete {
			state = history.Failed
		}
	}
	if j.history(files).SetStatus(history.Status{State: state}) == nil {
		j.report(state)
	}
	if failure == nil {
		_ = j.output(files).Release()
	}
}

// giveUp is a client that has found the application dead, or has killed it.
func (j *job) giveUp(files hdfsio.FS) {
	if status, err := j.history(files).Status(); err == nil {
		j.report(status.State)
		return
	}
	j.conclude(files, errDead)
}
