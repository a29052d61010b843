package handover

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/sys/lazy"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	stderrTailBytes = 4096
	// logPatience bounds the search for a task's stderr, which holds up the report of a failure.
	logPatience = time.Minute
)

// taskStderr returns the end of a failed attempt's stderr, or "" if it cannot be had. web is the
// address of its NodeManager, which serves the log unless it wants Kerberos or has moved it to HDFS.
func (l *launcher) taskStderr(ctx context.Context, attempt stat.Attempt, web string) string {
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	if text := l.stderrFromNode(ctx, attempt, web); text != "" {
		return text
	}
	for l.child.LogAggregation == "NOT_START" || strings.HasPrefix(l.child.LogAggregation, "RUNNING") {
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(lookEvery):
		}
		if report, err := l.cluster.Report(ctx, l.child.ID); err == nil {
			l.child = &report
		}
	}
	if l.child.LogAggregation != "SUCCEEDED" {
		return ""
	}
	return l.aggregatedStderr(ctx, l.child.ID, attempt)
}

func (l *launcher) stderrFromNode(ctx context.Context, attempt stat.Attempt, web string) string {
	scheme := "http://"
	if l.settings.https {
		scheme = "https://"
	}
	address := scheme + web + "/ws/v1/node/containers/" + attempt.Container + "/logs/stderr?size=-" + strconv.Itoa(stderrTailBytes)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return ""
	}
	client := http.Client{
		Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxKeptBytes))
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return logContents(string(body))
}

// aggregatedStderr leaves the formats of aggregated logs to `yarn logs`.
func (l *launcher) aggregatedStderr(ctx context.Context, app ids.App, attempt stat.Attempt) string {
	if l.node == nil {
		return ""
	}
	var out bytes.Buffer
	program, err := l.node.start(&out, "org.apache.hadoop.yarn.client.cli.LogsCLI", "-applicationId", app.String(), "-appOwner", l.spec.User,
		"-containerId", attempt.Container, "-nodeAddress", attempt.Node, "-log_files", "stderr", "-size", "-"+strconv.Itoa(stderrTailBytes))
	if err != nil {
		return ""
	}
	defer context.AfterFunc(ctx, program.process.Kill)()
	for range program.lines { //nolint:revive // drains
	}
	program.stop()
	return logContents(out.String())
}

var (
	framedLog = lazy.Pattern{Text: `(?s)Log ?Contents:\n(.*?)\n*End of LogType:stderr`}
	// YarnChild's JVM writes these in every task.
	jvmNoise = lazy.Pattern{Text: `(?m)^(log4j:WARN |SLF4J: ).*\n`}
)

// logContents takes a log out of the heading and the footer that YARN puts around it.
func logContents(text string) string {
	match := framedLog.Get().FindStringSubmatch(text)
	if match == nil || match[1] == "" {
		return ""
	}
	return jvmNoise.Get().ReplaceAllString(match[1]+"\n", "")
}
