package jobshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bobbin/internal/cli/exit"
	"bobbin/internal/client"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

var applicationOptions = map[string]arity{"list": none, "status": one, "kill": list, "appTypes": list, "appStates": list, "appTags": list}

// Application is `yarn application`, after Hadoop's ApplicationCLI.
func (s Shell) Application(ctx context.Context, args []string) error {
	o, err := parseOptions("yarn application", applicationOptions, args)
	switch {
	case err != nil:
		return err
	case o.has("status") && (len(o) == 1 || len(o) == 2 && o.has("appTypes")): // the type is for an application given by name
		return s.printApplication(ctx, o.first("status"))
	case o.has("list") && !o.has("status") && !o.has("kill"):
		return s.listApplications(ctx, o)
	case o.has("kill") && len(o) == 1:
		return s.killApplications(ctx, strings.Fields(strings.Join(o["kill"], " ")))
	}
	return misuse("yarn application takes one of: -list [-appStates STATES] [-appTypes TYPES] [-appTags TAGS], -status ID, -kill ID...")
}

// parseApp takes only the IDs that YARN does.
func parseApp(text string) (ids.App, bool) {
	id, err := ids.ParseJob(text)
	return ids.App(id), err == nil && !id.Local && strings.HasPrefix(text, "application_")
}

// killApplications succeeds if any of them exists.
func (s Shell) killApplications(ctx context.Context, names []string) error {
	var result error = &exit.Error{Status: exit.Refused}
	for _, name := range names {
		id, err := ids.ParseJob(name)
		if err != nil {
			return fmt.Errorf("%q is not an application ID: one looks like application_1700000000000_0001", name)
		}
		wasAlive, err := s.killApplication(ctx, ids.App(id))
		if wasAlive { // even if the kill was refused
			fmt.Fprintln(s.Stdout, "Killing application", name)
		}
		switch {
		case errors.Is(err, yarn.ErrNotFound):
			fmt.Fprintf(s.Stdout, "Application with id '%s' doesn't exist in RM.\n", name)
			continue
		case err != nil:
			return err
		case wasAlive:
			s.log("INFO", "impl.YarnClientImpl", "Killed application "+name)
		default:
			fmt.Fprintf(s.Stdout, "Application %s has already finished \n", name)
		}
		result = nil
	}
	return result
}

// killApplication ends the user's own jobs through their records, so that they leave nothing behind.
func (s Shell) killApplication(ctx context.Context, app ids.App) (wasAlive bool, err error) {
	report, reportErr := s.report(ctx, app)
	var jobs []*client.Job
	if reportErr != nil || report.Type == client.ApplicationType {
		if jobs, err = s.Site.JobsIn(ctx, app); err != nil && !hasNoRecord(err) {
			return false, err
		}
	}
	for _, job := range jobs {
		_, stopped, err := s.stop(ctx, job, job.KillOutright)
		if err != nil {
			return false, err
		}
		wasAlive = wasAlive || stopped
	}
	if outlivesJobs := len(jobs) == 0 || jobs[0].Shared && jobs[0].App == app; !outlivesJobs {
		return wasAlive, nil
	} else if reportErr != nil || report.State.Ended() {
		return wasAlive, reportErr
	}
	if err := s.Site.YARN.Kill(ctx, app); err != nil {
		return true, fmt.Errorf("cannot kill %s: %w", app, err)
	}
	return true, nil
}

func (s Shell) printApplication(ctx context.Context, name string) error {
	app, ok := parseApp(name)
	if !ok {
		return lack("`yarn application -status` with a service's name, such as %q,", name)
	}
	report, err := s.report(ctx, app)
	switch forgotten := errors.Is(err, yarn.ErrNotFound); {
	case forgotten && s.Site.Props.Read().Bool("yarn.timeline-service.enabled", false):
		return lack("Asking the timeline server for %s, which the ResourceManager does not know,", app)
	case forgotten:
		return refuse(s.Stdout, "Application with id '%s' doesn't exist in RM or Timeline Server.", name)
	case err != nil:
		return err
	}
	_, err = fmt.Fprintln(s.Stdout, describeApplication(report))
	return err
}

func describeApplication(report yarn.Report) string {
	v, aggregation := report.Verbatim, report.LogAggregation
	if aggregation == "UNKNOWN" {
		aggregation = notAvailable
	}
	text := "Application Report : \n"
	for _, field := range []struct {
		name  string
		value any
	}{
		{"Application-Id", report.ID},
		{"Application-Name", report.Name},
		{"Application-Type", shownType(report)},
		{"User", report.User},
		{"Queue", report.Queue},
		{"Application Priority", report.Priority},
		{"Start-Time", v.StartMillis},
		{"Finish-Time", v.FinishMillis},
		{"Progress", percent(report.Progress)},
		{"State", report.State},
		{"Final-State", report.FinalStatus},
		{"Tracking-URL", v.OriginalTrackingURL},
		{"RPC Port", v.Port},
		{"AM Host", v.Host},
		{"Aggregate Resource Allocation", describeConsumption(v.Allocated)},
		{"Aggregate Resource Preempted", describeConsumption(v.Preempted)},
		{"Log Aggregation Status", aggregation},
		{"Diagnostics", v.Diagnostics},
		{"Unmanaged Application", v.Unmanaged},
		{"Application Node Label Expression", cmp.Or(v.NodeLabel, "null")},
		{"AM container Node Label Expression", cmp.Or(v.MasterNodeLabel, "null")},
	} {
		text += fmt.Sprintf("\t%s : %v\n", field.name, field.value)
	}
	for _, lifetime := range v.Lifetimes {
		text += fmt.Sprintf("\tTimeoutType : LIFETIME\tExpiryTime : %s\tRemainingTime : %dseconds\n", lifetime.Until, lifetime.SecondsLeft)
	}
	if v.ClusterName != "" {
		text += "\tRMClusterId : " + v.ClusterName + "\n"
	}
	return text
}

// shownType is the one that a script expects of its streaming jobs.
func shownType(report yarn.Report) string {
	if report.Type == client.ApplicationType {
		return mapReduceType
	}
	return report.Type
}

// percent is DecimalFormat's ###.##%.
func percent(fraction float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(fraction*100, 'f', 2, 64), "0"), ".") + "%"
}

func describeConsumption(c *yarn.Consumption) string {
	if c == nil {
		return notAvailable
	}
	text := fmt.Sprintf("%d MB-seconds, %d vcore-seconds", c.MemoryMB, c.Cores)
	for _, name := range slices.Sorted(maps.Keys(c.Others)) {
		text += fmt.Sprintf(", %d %s-seconds", c.Others[name], name)
	}
	return text
}
