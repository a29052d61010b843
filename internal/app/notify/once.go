package notify

import (
	"context"
	"errors"
	"strings"

	"bobbin/conf"
	"bobbin/internal/outcome/history"
)

// Wanted reports whether there is anyone to tell.
func (s Settings) Wanted() bool { return s.template != "" }

// FromRecord is Send for a client, which has only an ended job's stored properties. It does nothing if
// someone else has taken it on.
func FromRecord(ctx context.Context, record history.Folder, stored *conf.Config) error {
	if stored.Get(urlProperty) == "" {
		return nil
	}
	end, err := record.End()
	if err != nil {
		return err
	}
	if strings.Contains(stored.Get(urlProperty), "<secret:") {
		return errors.New(urlProperty + " holds a secret that only the job's master had, so it may not have been called")
	}
	if !record.FirstToNotify() {
		return nil
	}
	return ReadSettings(stored.Read()).Send(ctx, end.JobID, end.State)
}
