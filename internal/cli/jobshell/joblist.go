package jobshell

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"bobbin/internal/app/handover"
	"bobbin/internal/client"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const jobColumns = "%23v\t%40.40v\t%10v\t%14v\t%12v\t%12v\t%10v\t%15v\t%15v\t%8v\t%8v\t%10v\t%10v\n"

// A listedJob is one row.
type listedJob struct {
	stat.Status
	app *yarn.Report // nil if the ResourceManager does not know it
}

func (s Shell) listJobs(ctx context.Context, all bool) (err error) {
	var reports []yarn.Report
	if s.Site.OnYARN() {
		if reports, err = s.applications(ctx, yarn.Filter{Types: []string{mapReduceType, client.ApplicationType}}); err != nil {
			return err
		}
	}
	recorded, err := s.Site.Recorded(ctx)
	if ctx.Err() != nil || err != nil && len(recorded) == 0 && !s.Site.OnYARN() {
		return err
	} else if err != nil {
		s.log("WARN", "bobbin", "the list may lack some of your jobs: "+err.Error())
	}
	jobs := slices.DeleteFunc(mergeJobs(reports, recorded), func(job listedJob) bool { return !all && job.State.Final() })
	fmt.Fprintf(s.Stdout, "Total jobs:%d\n", len(jobs))
	_, err = fmt.Fprintf(s.Stdout, jobColumns, "JobId", "JobName", "State", "StartTime", "UserName", "Queue", "Priority",
		"UsedContainers", "RsvdContainers", "UsedMem", "RsvdMem", "NeededMem", "AM info")
	for _, job := range jobs {
		fmt.Fprintf(s.Stdout, jobColumns, job.cells()...)
	}
	return err
}

// mergeJobs lists each job once. A record overrules its application's report, and stands for the child
// of a job that was handed to Java.
func mergeJobs(reports []yarn.Report, recorded []stat.Status) (jobs []listedJob) {
	apps, hasRecord, childTags := map[ids.App]*yarn.Report{}, map[ids.Job]bool{}, map[string]bool{}
	for _, status := range recorded {
		hasRecord[status.JobID], childTags[handover.Tag(status.JobID)] = true, status.HandedOver
	}
	for _, report := range reports {
		apps[report.ID] = &report
		if id := ids.Job(report.ID); !hasRecord[id] && !slices.ContainsFunc(report.Tags, func(tag string) bool { return childTags[tag] }) {
			jobs = append(jobs, listedJob{client.Reported(report), &report})
		}
	}
	for _, status := range recorded {
		jobs = append(jobs, listedJob{status, apps[status.App()]})
	}
	return jobs
}

func (job listedJob) cells() []any {
	started := job.Submitted.UnixMilli()
	ofApp := slices.Repeat([]any{notAvailable}, 8)
	if job.app != nil {
		v := job.app.Verbatim
		if ids.Job(job.app.ID) == job.JobID {
			started = v.StartMillis
		}
		ofApp = []any{
			job.app.Queue, priorityName(job.app.Priority), figure(int64(v.Containers), ""), figure(int64(v.ReservedContainers), ""),
			figure(v.UsedMB, "M"), figure(v.ReservedMB, "M"), figure(v.NeededMB, "M"), v.TrackingURL,
		}
	}
	return append([]any{job.JobID, job.Name, job.State, started, job.User}, ofApp...)
}

func figure(n int64, unit string) string {
	if n < 0 {
		return notAvailable
	}
	return strconv.FormatInt(n, 10) + unit
}

func priorityName(priority int) string {
	if names := []string{"DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}; priority >= 0 && priority < len(names) {
		return names[priority]
	}
	return "UNDEFINED_PRIORITY"
}
