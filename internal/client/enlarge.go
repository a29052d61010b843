package client

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/app/master"
	"bobbin/internal/wire/yarn"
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

// isTooLarge recognises a queue whose largest container is smaller than the cluster's, which YARN tells nobody beforehand.
func isTooLarge(err error) bool {
	rejected, ok := errors.AsType[*yarn.RejectedError](err)
	return ok && strings.Contains(strings.ToLower(rejected.Reason), "invalid resource request")
}
