package executor

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"bobbin/internal/sys/proc"
)

const (
	debugTimeout     = time.Minute
	debugOutputBytes = 2048
)

// debug runs -mapdebug or -reducedebug, as Hadoop's manual describes them, and
// adds the start of what the script prints to the failure.
func (r *run) debug(ctx context.Context, failure *Failure) {
	if r.phase.debug == nil {
		return
	}
	output, err := r.runDebugScript(ctx, failure)
	if err != nil {
		output += err.Error()
	}
	report := fmt.Sprintf("the debug script `%s` says:\n%s", r.phase.debug.name, strings.TrimSpace(output))
	failure.Cause = strings.TrimLeft(failure.Cause+"\n"+report, "\n")
}

func (r *run) runDebugScript(ctx context.Context, failure *Failure) (string, error) {
	var arguments []string
	for _, file := range [][2]string{
		{"stdout", ""},
		{"stderr", r.Progress.Snapshot().StderrTail},
		{"syslog", failure.Error() + "\n"},
		{"job.xml", r.jobXML()},
	} {
		path := filepath.Join(r.ScratchDir, "debug-"+file[0])
		if err := os.WriteFile(path, []byte(file[1]), 0o600); err != nil {
			return "", err
		}
		arguments = append(arguments, path)
	}
	script, err := r.start(r.phase.debug, arguments...)
	if err != nil {
		return "", err
	}
	defer script.Close()
	script.Stdin.Close()
	outputs := [2]chan string{make(chan string, 1), make(chan string, 1)}
	for i, pipe := range []*proc.Pipe{script.Stdout, script.Stderr} {
		go func() {
			start, _ := io.ReadAll(io.LimitReader(pipe, debugOutputBytes))
			text := r.plan.secrets.Mask(string(start))
			if rest, _ := io.Copy(io.Discard, pipe); rest > 0 {
				text = text[:len(text)-r.plan.secrets.Unfinished(text)]
			}
			outputs[i] <- text
		}()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, debugTimeout, fmt.Errorf("it was stopped after %v", debugTimeout))
	defer cancel()
	select {
	case <-script.Exited():
	case <-ctx.Done():
	}
	script.Kill()
	_ = script.Stdout.SetDeadline(time.Now().Add(time.Second))
	_ = script.Stderr.SetDeadline(time.Now().Add(time.Second))
	return <-outputs[0] + <-outputs[1], context.Cause(ctx)
}

func (r *run) jobXML() string {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var document struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	props := r.plan.job.Props.Clone()
	for name, value := range taskProperties(&r.Attempt, r.phase.isMap) {
		props.Set(name, value, "the task")
	}
	for name, value := range props.Redacted().All() {
		document.Properties = append(document.Properties, property{name, value})
	}
	text, _ := xml.MarshalIndent(document, "", " ") // strings always marshal
	return xml.Header + string(text) + "\n"
}
