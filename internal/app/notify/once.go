package notify

import (
	"context"
	"errors"
	"strings"

	"bobbin/conf"
	"bobbin/internal/outcome/history"
	"bobbin/job/stat"
)

// Wanted reports whether there is anyone to tell.
func (s Settings) Wanted() bool { return s.template != "" }

// Once is Send for a job that several processes may see to its end: only the first to call it sends.
func (s Settings) Once(ctx context.Context, record history.Folder, end stat.Status) error {
	if !record.FirstToNotify() {
		return nil
	}
	return s.Send(ctx, end.JobID, end.State)
}

// FromRecord is Once for someone who has only a job's stored properties, and does nothing until the job has ended.
func FromRecord(ctx context.Context, record history.Folder, stored *conf.Config) error {
	if stored.Get(urlProperty) == "" {
		return nil
	}
	end, err := record.End()
	if err != nil {
		return nil //nolint:nilerr // whoever ends the job calls again
	}
	if strings.Contains(stored.Get(urlProperty), "<secret:") {
		return errors.New(urlProperty + " holds a secret that only the job's master had, so it may not have been called")
	}
	return ReadSettings(stored.Read()).Once(ctx, record, end)
}
