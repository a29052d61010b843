package stat

import (
	"fmt"
	"slices"
	"strings"

	"bobbin/conf"
)

// Masked returns the attempt without the job's secrets.
func (attempt Attempt) Masked(secrets *conf.Secrets) Attempt {
	for _, text := range []*string{&attempt.Command, &attempt.Input, &attempt.Cause, &attempt.Stderr} {
		*text = secrets.Mask(*text)
	}
	if how, stage, ok := strings.Cut(attempt.Ended, stageQuote); ok {
		attempt.Ended = how + stageQuote + secrets.Mask(stage)
	}
	attempt.Notices, attempt.BadRecord = secrets.MaskAll(attempt.Notices), attempt.BadRecord.masked(secrets)
	return attempt
}

// Masked returns the attempt without the job's secrets.
func (a Active) Masked(secrets *conf.Secrets) Active {
	a.Input, a.StatusLine, a.Stderr = secrets.Mask(a.Input), secrets.Mask(a.StatusLine), secrets.Mask(a.Stderr)
	return a
}

// stageQuote is where an attempt's Ended goes on to name the stage of a pipeline.
const stageQuote = " from `"

// Public says how the attempt ended, without any text of the user's. It may be "".
func (attempt Attempt) Public() string {
	how, _, _ := strings.Cut(attempt.Ended, stageQuote)
	return how
}

// Masked returns the status without the job's secrets. Output stays, for whoever has to clean up.
func (status Status) Masked(secrets *conf.Secrets) Status {
	status.Diagnostics, status.Waiting = secrets.Mask(status.Diagnostics), secrets.Mask(status.Waiting)
	status.Notices, status.Caveats = secrets.MaskAll(status.Notices), secrets.MaskAll(status.Caveats)
	status.Remarks = secrets.MaskAll(status.Remarks)
	status.Failures = slices.Clone(status.Failures)
	for i, failure := range status.Failures {
		status.Failures[i] = failure.Masked(secrets)
	}
	return status
}

// Public is all that YARN is told of a job's end, since the ResourceManager shows that to anyone. It
// has no text of the user's: no command, path, record or stderr.
func (status Status) Public() string {
	if status.State == Succeeded {
		return ""
	}
	text := "The job " + strings.ToLower(string(status.State))
	if status.State == Killed {
		text = "The job was killed"
	}
	if culprit, ok := status.Blamed(); ok {
		text += fmt.Sprintf(": %s %s", culprit.ID, culprit.Outcome)
		if how := culprit.Public(); how != "" {
			text += ", " + how
		}
	}
	return fmt.Sprintf("%s. Its owner can see why with `bobbin job status %s`", text, status.JobID)
}
