package jobshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"bobbin/internal/cli/console"
	"bobbin/internal/client"
	"bobbin/internal/wire/yarn"
	"bobbin/job/stat"
)

// logFiles are named after those of a MapReduce task, whose stdout is empty too: it is the job's data.
var logFiles = []string{"stderr", "stdout", "syslog"}

// applicationLogs are the records of an application's jobs, sorted into containers.
type applicationLogs struct {
	containers map[string]*containerLogs
	masters    []*containerLogs // none if the ResourceManager has forgotten the application
	last       stat.Status      // of its latest job
}

type containerLogs struct {
	id, node       string // node is host:port, or the host alone for a master that ran no attempt
	modified       time.Time
	stderr, syslog strings.Builder
}

func (s Shell) readLogs(ctx context.Context, jobs []*client.Job) (*applicationLogs, error) {
	manager, err := s.Site.YARN.Client(ctx)
	if err != nil {
		return nil, err
	}
	places, err := manager.Masters(ctx, jobs[0].App)
	if err != nil && !errors.Is(err, yarn.ErrNotFound) {
		return nil, err
	}
	logs := &applicationLogs{containers: map[string]*containerLogs{}}
	for _, place := range places {
		logs.masters = append(logs.masters, logs.container(place.Container.String(), cmp.Or(place.Host, notAvailable)))
	}
	for _, job := range jobs {
		if logs.last, err = job.Status(ctx); err != nil {
			return nil, err
		}
		if err := job.Attempts(ctx, logs.addAttempt); err != nil {
			return nil, err
		}
		logs.addResult(logs.last)
	}
	return logs, nil
}

func (logs *applicationLogs) container(id, node string) *containerLogs {
	if logs.containers[id] == nil {
		logs.containers[id] = &containerLogs{id: id}
	}
	c := logs.containers[id]
	c.node = cmp.Or(node, c.node)
	return c
}

func (logs *applicationLogs) addAttempt(attempt stat.Attempt) {
	if attempt.Container == "" {
		return // it never started
	}
	c := logs.container(attempt.Container, attempt.Node)
	c.touch(attempt.Finished)
	c.syslog.WriteString(console.Attempt(attempt))
	if attempt.Stderr != "" {
		fmt.Fprintf(&c.stderr, "==> %s <==\n%s", attempt.ID, console.Stderr(attempt)) // as in the container's tasks.log
	}
}

// addResult goes to the last master, where a reader of MapReduce's logs looks for it.
func (logs *applicationLogs) addResult(status stat.Status) {
	if len(logs.masters) == 0 {
		return
	}
	c := logs.masters[len(logs.masters)-1]
	c.touch(cmp.Or(status.Finished, status.Submitted))
	fmt.Fprintf(&c.syslog, "==> %s %s\n", status.JobID, status.State)
	if status.Diagnostics != "" {
		fmt.Fprintln(&c.syslog, status.Explanation())
	}
}

func (c *containerLogs) touch(at time.Time) {
	if at.After(c.modified) {
		c.modified = at
	}
}

func (c *containerLogs) isOn(node string) bool {
	host, _, _ := strings.Cut(node, ":")
	return node == "" || c.node == host || strings.Contains(c.node, node)
}

// framed lays out a file as LogToolUtils does an aggregated one.
func (c *containerLogs) framed(file string, size int64) string {
	text := map[string]string{"stderr": c.stderr.String(), "syslog": c.syslog.String()}[file]
	length := int64(len(text))
	if size < 0 {
		text = text[max(0, length+size):]
	} else {
		text = text[:min(length, size)]
	}
	modified := notAvailable
	if !c.modified.IsZero() {
		modified = c.modified.Local().Format("Mon Jan 02 15:04:05 -0700 2006")
	}
	heading, footer := "Container: "+c.id+" on "+strings.ReplaceAll(c.node, ":", "_"), "End of LogType:"+file
	return fmt.Sprintf("%s\nLogAggregationType: AGGREGATED\n%s\nLogType:%s\nLogLastModifiedTime:%s\nLogLength:%d\nLogContents:\n%s\n%s\n%s\n\n",
		heading, strings.Repeat("=", len(heading)), file, modified, length, text, footer, strings.Repeat("*", len(footer)+50))
}
