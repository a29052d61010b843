package jobshell

import (
	"context"
	"fmt"

	"bobbin/internal/client"
	"bobbin/internal/outcome/jhist"
	"bobbin/internal/wire/yarn"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// pastJob gives yarn.ErrNotInHistory where there is no cluster.
func (s Shell) pastJob(ctx context.Context, id ids.Job) (yarn.PastJob, error) {
	if id.Local || !s.Site.OnYARN() {
		return yarn.PastJob{}, yarn.ErrNotInHistory
	}
	manager, err := s.Site.YARN.Client(ctx)
	if err != nil {
		return yarn.PastJob{}, err
	}
	return manager.PastJob(ctx, id)
}

// ranNatively tells bobbin's jobs from Hadoop's, whose tasks always count the use of file systems.
func ranNatively(past yarn.PastJob, report yarn.Report) bool {
	return report.Type == client.ApplicationType || past.Counters.Len() > 0 && past.Counters[counters.FileSystem] == nil
}

// printPast answers -status or -counter for a job of bobbin's that is another user's, or whose record is gone.
func (s Shell) printPast(id ids.Job, past yarn.PastJob, names []string) error {
	status := stat.Status{
		JobID: id, State: client.Reported(yarn.Report{State: yarn.Finished, FinalStatus: past.Result}).State,
		MapProgress: past.MapProgress, ReduceProgress: past.ReduceProgress, Diagnostics: past.Diagnostics,
	}
	if len(names) == 0 {
		status.Maps, status.Reduces = jhist.TasksIn(past.HistoryFile)
		return s.printStatus(status, past.ConfFile, past.TrackingURL, past.Counters)
	}
	wanted, err := findCounter(counters.ReadLimits(s.Site.Props.Read().Int).Shorten(names[0], names[1]))
	switch {
	case err != nil:
		return err
	case wanted.javaOnly:
		return unknownCounter(id, names[1], errNotCounted)
	case past.Counters.Len() == 0:
		return unknownCounter(id, names[1], fmt.Errorf("the history server has no totals for a job in the state %s", status.State))
	}
	return s.printValue(past.Counters, wanted)
}
