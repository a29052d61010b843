package yarn

import (
	"context"
	"time"

	"bobbin/internal/wire/hadooppb"
	"bobbin/job/ids"
)

// lifetime is ApplicationTimeoutType's only value.
const lifetime = 1

// SetDeadline has the ResourceManager kill an application that is still running at that time, by its
// own clock. It replaces any earlier deadline.
func (c *Client) SetDeadline(ctx context.Context, app ids.App, at time.Time) error {
	deadline := &hadooppb.Deadline{Kind: new(int32(lifetime)), At: new(at.UTC().Format("2006-01-02T15:04:05.000-0700"))}
	request := &hadooppb.DeadlineRequest{App: appProto(app), Deadlines: []*hadooppb.Deadline{deadline}}
	return aboutApp(app, c.rm.Call(ctx, "updateApplicationTimeouts", request, &hadooppb.Empty{}))
}
