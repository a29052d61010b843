package commit_test

import (
	"fmt"
	"strings"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func (j *job) output(files hdfsio.FS) commit.Output {
	return commit.Output{FS: files, Dir: outputDir, Job: j.id, History: j.history(files), Serial: true}
}

func (j *job) attempt(master, task int) ids.Attempt {
	return ids.Attempt{Job: j.id, Task: ids.Task{Index: task}, Number: master}
}

// run is one attempt. It reports whether that succeeded.
func (j *job) run(files hdfsio.FS, master, task int, contents map[string]string) bool {
	o, id := j.output(files), j.attempt(master, task)
	err := o.Begin(id)
	for name, content := range contents {
		path := hdfsio.Join(o.AttemptDir(id), name)
		if err == nil && strings.Contains(name, "/") {
			err = files.MkdirAll(hdfsio.Dir(path), 0)
		}
		if err == nil {
			err = write(files, path, content)
		}
	}
	written, listErr := o.Files(id)
	j.accepted[master] = append(j.accepted[master], commit.Accepted{Attempt: id, Files: written})
	return err == nil && listErr == nil && (len(written) > 0 || len(contents) == 0)
}

// start is a master up to the end of its tasks. It reports whether the job goes on.
func (j *job) start(files hdfsio.FS, master int) bool {
	verdict, err := j.output(files).Claim(master)
	if verdict != nil {
		j.report(j.output(files).Settle(*verdict))
		return false
	}
	for task := range 2 {
		if err != nil || !j.run(files, master, task, map[string]string{fmt.Sprint("part-", task): j.name}) {
			j.giveUp(files)
			return false
		}
	}
	return true
}

// finish is a master whose tasks have all succeeded.
func (j *job) finish(master int) func(hdfsio.FS) {
	return func(files hdfsio.FS) {
		o := j.output(files)
		manifest, err := o.Prepare(master, true, j.accepted[master])
		if err != nil {
			j.report(o.Abort(stat.Status{State: stat.Failed, Diagnostics: err.Error()}))
		} else if verdict, err := o.History.Decide(history.Verdict{Status: stat.Status{State: stat.Succeeded}, Commit: manifest}); err == nil {
			j.report(o.Settle(verdict))
		}
	}
}

// giveUp is a client that has found the application dead, or has killed it.
func (j *job) giveUp(files hdfsio.FS) {
	j.report(j.output(files).Abort(stat.Status{State: stat.Failed}))
}
