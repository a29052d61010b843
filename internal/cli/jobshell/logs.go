package jobshell

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
)

var logsOptions = map[string]arity{
	"applicationId": one, "containerId": one, "nodeAddress": one, "appOwner": one, "am": list,
	"log_files": list, "logFiles": list, "size": one,
}

// A logsRequest is a command line of `yarn logs`.
type logsRequest struct {
	app                    ids.App
	container, node, owner string
	masters                []int // counted from 1; or lastMaster, or allMasters
	files                  []string
	size                   int64 // the start of each file, or its end if negative
}

const (
	lastMaster = -1
	allMasters = 0
)

// Logs is `yarn logs`, after Hadoop's LogsCLI. It reads a job's record, so it needs no log aggregation.
func (s Shell) Logs(ctx context.Context, args []string) error {
	r, err := s.parseLogsRequest(args)
	if err != nil {
		return err
	}
	jobs, err := s.Site.JobsIn(ctx, r.app)
	if hasNoRecord(err) {
		return lack("`yarn logs` for %s, which has no record among your bobbin jobs,", r.app)
	} else if err != nil {
		return err
	}
	logs, err := s.readLogs(ctx, jobs)
	switch {
	case err != nil:
		return err
	case logs.last.HandedOver:
		return lack("`yarn logs` for a job that Java ran")
	case r.owner != "" && r.owner != logs.last.User:
		return lack("`yarn logs` for another user")
	}
	chosen, err := s.chooseContainers(r, logs)
	if err != nil {
		return err
	}
	s.log("INFO", "bobbin", "these logs come from the job's record, which has the end of each ended attempt's stderr. Hadoop's own yarn gives all of it with -log_files tasks.log")
	if slices.Contains(r.masters, allMasters) {
		fmt.Fprintln(s.Stdout, "\nSpecified ALL for -am option. Printed logs for all am containers.")
	}
	for _, container := range chosen {
		for _, file := range r.files {
			if _, err := fmt.Fprint(s.Stdout, container.framed(file, r.size)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Shell) parseLogsRequest(args []string) (r logsRequest, err error) {
	o, err := parseOptions("yarn logs", logsOptions, args)
	if err != nil {
		return r, err
	}
	r = logsRequest{node: o.first("nodeAddress"), owner: o.first("appOwner"), size: math.MaxInt64}
	if r.files, err = chooseFiles(slices.Concat(o["log_files"], o["logFiles"])); err != nil {
		return r, err
	}
	if r.masters, err = s.parseMasters(o["am"]); err != nil {
		return r, err
	}
	if o.has("size") {
		if r.size, err = strconv.ParseInt(o.first("size"), 10, 64); err != nil {
			return r, fmt.Errorf("-size %s: give a number of bytes, negative for the end of each log", o.first("size"))
		}
	}
	app, isApp := parseApp(o.first("applicationId"))
	container, containerErr := yarn.ParseContainerID(o.first("containerId"))
	switch {
	case !o.has("applicationId") && !o.has("containerId"):
		return r, refuse(s.Stderr, "None of applicationId, appAttemptId and containerId is available,  one of them must be specified.")
	case o.has("applicationId") && !isApp:
		return r, refuse(s.Stderr, "Invalid ApplicationId specified")
	case !o.has("containerId") && r.node != "":
		return r, refuse(s.Stderr, "Should at least provide ContainerId!")
	case !o.has("containerId"):
		r.app = app
	case containerErr != nil:
		return r, refuse(s.Stderr, "Invalid ContainerId specified")
	case isApp && app != container.App:
		return r, refuse(s.Stderr, "The Application:%s does not have the container:%s", app, container)
	default:
		r.app, r.container = container.App, container.String()
	}
	return r, nil
}

// chooseFiles leaves a file that only the nodes have, such as tasks.log, to Hadoop.
func chooseFiles(names []string) ([]string, error) {
	if len(names) == 0 || slices.Contains(names, "ALL") || slices.Contains(names, "*") {
		return logFiles, nil
	}
	for _, name := range names {
		if !slices.Contains(logFiles, name) {
			return nil, lack("`yarn logs -log_files %s`", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(logFiles), func(file string) bool { return !slices.Contains(names, file) }), nil
}

func (s Shell) parseMasters(words []string) (numbers []int, _ error) {
	for _, word := range words {
		if word = strings.TrimSpace(word); strings.EqualFold(word, "ALL") {
			return []int{allMasters}, nil
		}
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 && n != lastMaster {
			return nil, refuse(s.Stderr, "Invalid input for option -am. Valid inputs are 'ALL', -1 and any other integer which is larger than 0.")
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

func (s Shell) chooseContainers(r logsRequest, logs *applicationLogs) (chosen []*containerLogs, _ error) {
	switch {
	case len(r.masters) > 0 && len(logs.masters) == 0:
		return nil, refuse(s.Stderr, "Unable to get AM container informations for the application:%s", r.app)
	case slices.Contains(r.masters, allMasters):
		return logs.masters, nil
	case len(r.masters) > 0:
		for _, n := range r.masters {
			if n > len(logs.masters) {
				return nil, refuse(s.Stderr, "ERROR: Specified AM containerId (%d) exceeds the number of AM containers (%d).", n, len(logs.masters))
			} else if n == lastMaster {
				n = len(logs.masters)
			}
			chosen = append(chosen, logs.masters[n-1])
		}
		return slices.Compact(chosen), nil
	case r.container != "":
		container := logs.containers[r.container]
		if container == nil && !logs.last.State.Final() {
			return nil, lack("`yarn logs` for a container in which no attempt has ended yet")
		} else if container == nil || !container.isOn(r.node) {
			return nil, refuse(s.Stderr, "Can not find any log file matching the pattern: [%s] for the container: %s within the application: %s", r.pattern(), r.container, r.app)
		}
		return []*containerLogs{container}, nil
	case len(logs.containers) == 0:
		return nil, refuse(s.Stderr, "Can not find the logs for the application: %s with the appOwner: %s", r.app, logs.last.User)
	}
	return slices.SortedFunc(maps.Values(logs.containers), func(a, b *containerLogs) int { return cmp.Compare(a.id, b.id) }), nil
}

func (r logsRequest) pattern() string {
	if len(r.files) == len(logFiles) {
		return "ALL"
	}
	return strings.Join(javaSet(r.files), ", ")
}
