// Package client is the submitter's side of a job: it checks the job, submits it to YARN or runs
// it here, watches it, and looks after its record afterwards.
//
//	session := client.Open(job.Props)
//	plan, err := session.Plan(ctx, job)         // changes nothing
//	status, err := session.Run(ctx, plan, observer)
package client

import (
	"context"
	"os"
	"sync"

	"bobbin/conf"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/yarn"
)

// ApplicationType marks bobbin's applications among the cluster's.
const ApplicationType = "BOBBIN"

// Observer is told what a job is doing. Its methods may be called from several goroutines.
type Observer interface {
	Info(text string)
	Warn(text string)
	Planned(files, splits int)
	Uploading(done, total int64)
	Submitted(jobID, trackingURL string)
	TaskStderr(lines string)
	Update(history.Status)
	Finished(history.Status)
}

// Session is one user's link to the file systems and the cluster that a configuration names. It
// logs in and connects only when it has to.
type Session struct {
	// FS outlives any one call's context, so that it can clean up after an interrupt.
	FS    *store.FS
	Props *conf.Config
	// Identity logs in at its first call.
	Identity func() (*login.Identity, error)

	cluster func() (*yarn.Client, error)
	end     context.CancelFunc
}

// Open returns a Session. Close follows.
func Open(props *conf.Config) *Session {
	ctx, end := context.WithCancel(context.Background())
	s := &Session{Props: props, end: end}
	s.Identity = sync.OnceValues(func() (*login.Identity, error) { return login.Login(ctx, props, os.Getenv) })
	s.FS = store.New(ctx, props, func(context.Context) (*login.Identity, error) { return s.Identity() })
	s.cluster = sync.OnceValues(func() (*yarn.Client, error) {
		identity, err := s.Identity()
		if err != nil {
			return nil, err
		}
		cluster, err := yarn.NewClient(props, identity)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = cluster.Close() })
		}
		return cluster, err
	})
	return s
}

// Cluster returns the link to the ResourceManager.
func (s *Session) Cluster() (*yarn.Client, error) { return s.cluster() }

// Close ends the connections.
func (s *Session) Close() {
	_ = s.FS.Close()
	s.end()
}

// interruptible makes ctx end the session's file operations, until stop is called. It is for the
// time when there is nothing to clean up yet.
func (s *Session) interruptible(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, s.end)
}
