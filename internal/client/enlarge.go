package client

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/app/master"
	"bobbin/internal/wire/yarn"
	"bobbin/job/stat"
)

// masterMemory are the names of the master's memory. The first wins.
var masterMemory = []string{"yarn.app.mapreduce.am.resource.memory-mb", "yarn.app.mapreduce.am.resource.memory", master.MemorySetting}

// withRoomyMaster returns a copy of a small job's plan whose master can run its tasks, or else the plan
// itself. A size that the user has chosen, or that the site has made final, stands.
func (plan *Plan) withRoomyMaster(largestMB int) *Plan {
	props := plan.Job.Props
	chosen := slices.ContainsFunc(masterMemory, func(name string) bool {
		return props.IsFinal(name) || !props.FromSite(name) && props.Source(name) != "" && props.Source(name) != conf.SourceDefault
	})
	size := plan.master.MemoryForSmallJob(plan.Input.Splits, largestMB)
	if chosen || !plan.Job.OnYARN || plan.JavaReason != "" || size == plan.Job.YARN.MasterMemoryMB {
		return plan
	}
	roomy, job := *plan, *plan.Job
	job.Props, job.YARN.MasterMemoryMB = props.Clone(), size
	job.Props.Set(masterMemory[0], strconv.Itoa(size), sourceClient)
	roomy.Job, roomy.master = &job, master.ReadSettings(job.Props.Read(), &job)
	return &roomy
}

// schedulerPatience allows for the heartbeat of a node, at which a scheduler first looks at an application.
const schedulerPatience = 3 * time.Second

// startEnlarged takes the job back if its queue has no place for so large a master, which YARN tells nobody
// beforehand. A queue may have a smaller largest container than the cluster, and FairScheduler holds
// even a queue's only master to maxAMShare.
func (s *submitter) startEnlarged(ctx context.Context) (stands bool, _ error) {
	var trackingURL string
	err := s.start(ctx, func(url string) { trackingURL = url })
	if rejected, ok := errors.AsType[*yarn.RejectedError](err); err != nil {
		return !ok || !strings.Contains(strings.ToLower(rejected.Reason), "invalid resource request"), err
	}
	if s.isOverMastersShare(ctx) && s.job.stop(ctx) == nil {
		status := s.spec.Status(s.Job).Ended(stat.Killed, time.Now(), "it was submitted again with a smaller master")
		// It may have started, and even committed, at the last moment.
		if end, err := s.job.output(ctx, status).Abort(status); err == nil && end.State == stat.Killed {
			s.withdraw()
			return false, nil
		}
	}
	s.announce(trackingURL)
	return true, nil
}

func (s *submitter) isOverMastersShare(ctx context.Context) bool {
	for began := time.Now(); time.Since(began) < schedulerPatience; time.Sleep(200 * time.Millisecond) {
		report, err := s.job.Cluster.Report(ctx, s.job.App)
		if err != nil || report.State != yarn.Accepted || report.Containers > 0 {
			return false
		}
		if strings.Contains(report.Diagnostics, "exceeds maximum AM resource") { // FSAppAttempt's words
			return true
		}
	}
	return false
}
