// Package cluster is where a client's applications run: on YARN, or in a process on this machine.
package cluster

import (
	"context"

	"bobbin/conf"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/staging"
)

// Cluster runs applications. One that it does not know gives yarn.ErrNotFound.
type Cluster interface {
	// NewApplication reserves an ID, and says how large a container can be.
	NewApplication(context.Context) (ids.App, yarn.Size, error)
	// Submit gives a *yarn.RejectedError if the application is certain never to start.
	Submit(context.Context, Submission) error
	Report(context.Context, ids.App) (Report, error)
	// Kill returns when the application has ended, though its containers may take a moment more.
	Kill(context.Context, ids.App) error
}

// Submission is an application and its first job, whose spec is in its record.
type Submission struct {
	YARN yarn.Submission

	Spec     *staging.Spec
	Job      *conf.Job
	Withheld map[string]string // the secrets that the stored spec lacks

	// Accepted is called once, before either of the others.
	Accepted         func(trackingURL string)
	Warn, TaskStderr func(string)
}

// Report is what a cluster knows of an application.
type Report struct {
	yarn.Report
	// Ends, if it is not nil, is closed when the application ends.
	Ends <-chan struct{}
}
