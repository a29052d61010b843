package job

import (
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Observer is told what a job is doing. Its methods may be called from several goroutines.
type Observer interface {
	Info(text string)
	Warn(text string)
	Planned(files, splits int)
	Uploading(done, total int64)
	Submitted(job ids.Job, app ids.App, trackingURL string)
	// TaskStderr gets whole lines from the tasks of a job that runs in this process.
	TaskStderr(lines string)
	Update(stat.Status)
	Finished(stat.Status)
}

// Silent is an Observer that does nothing. Embed it to write only the methods that matter.
type Silent struct{}

func (Silent) Info(string)                        {}
func (Silent) Warn(string)                        {}
func (Silent) Planned(_, _ int)                   {}
func (Silent) Uploading(_, _ int64)               {}
func (Silent) Submitted(ids.Job, ids.App, string) {}
func (Silent) TaskStderr(string)                  {}
func (Silent) Update(stat.Status)                 {}
func (Silent) Finished(stat.Status)               {}
