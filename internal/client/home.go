package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/client/cluster"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// home is where one user's job records and uploads are kept. Only that user can read it.
//
//	HOME/jobs/JOB/     a job's record
//	HOME/cache/HASH/   an upload (on a cluster)
//	HOME/nodes.json    the survey of a cluster's nodes
//	HOME/pruned        its time says when old ones were last removed
type home string

func (h home) jobs() string  { return hdfsio.Join(string(h), "jobs") }
func (h home) cache() string { return hdfsio.Join(string(h), "cache") }

func (h home) record(id ids.Job) string { return hdfsio.Join(h.jobs(), id.String()) }

// home is that of local jobs or else the cluster's, which lies beside MapReduce's own staging folder,
// where every user of it can write.
func (c *Client) home(ctx context.Context, local bool) (home, error) {
	if local {
		return localHome()
	}
	h, _, err := c.homeIn(ctx, c.settings.stagingDir)
	return h, err
}

func (c *Client) homeIn(ctx context.Context, root string) (h home, user string, err error) {
	identity, err := c.Identity(ctx)
	if err != nil {
		return "", "", err
	}
	if root, err = c.FS.With(ctx).Qualify(root); err != nil {
		return "", "", err
	}
	dir, err := c.FS.With(ctx).Resolve(hdfsio.Join(root, identity.User(), ".bobbin"))
	return home(dir), identity.User(), err
}

func localHome() (home, error) {
	dir := filepath.Join(os.Getenv("XDG_STATE_HOME"), "bobbin")
	if !filepath.IsAbs(dir) {
		user, _ := os.UserHomeDir()
		dir = filepath.Join(user, ".local", "state", "bobbin")
	}
	// Cron and containers often run as a user without a home to write in.
	if !filepath.IsAbs(dir) || os.MkdirAll(dir, 0o700) != nil {
		dir = filepath.Join(os.TempDir(), "bobbin-"+strconv.Itoa(os.Getuid()))
		// Anyone could have made it, and a record there names programs to run and folders to remove.
		if os.MkdirAll(dir, 0o700) == nil && !cluster.OwnedByUser(dir) {
			return "", fmt.Errorf("%s belongs to another user, so job records cannot be kept there: set XDG_STATE_HOME to a folder of your own", dir)
		}
	}
	return home("file:" + filepath.ToSlash(dir)), nil
}

// isAnothers marks a folder that is refused, as JobSubmissionFiles does: its owner could swap the
// programs that a job is about to run. A bucket has no owners, and only its policy keeps others out.
func (c *Client) isAnothers(dir hdfsio.Info, user string) bool {
	return dir.Owner != user && !hdfsio.IsLocal(dir.Path) && !c.FS.IsBucket(dir.Path)
}

func (c *Client) prepareHome(ctx context.Context, h home, user string) error {
	files := c.FS.With(ctx)
	info, err := files.Stat(string(h))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err = files.MkdirAll(hdfsio.Dir(string(h)), 0); err == nil {
			err = files.MkdirAll(string(h), 0o700)
		}
	case err == nil && c.isAnothers(info, user):
		err = fmt.Errorf("it belongs to %s, not to %s", info.Owner, user)
	case err == nil && info.Mode.Perm() != 0o700 && !files.IsBucket(info.Path):
		err = files.Chmod(string(h), 0o700)
	}
	if err == nil {
		err = files.MkdirAll(h.jobs(), 0o700)
	}
	if err != nil && !hdfsio.IsLocal(string(h)) {
		return fmt.Errorf("cannot use the staging folder %s: %w. Set %s to a folder that you can write in", h, err, stagingSetting)
	}
	return err
}

// prune removes old records and uploads, at most once a day. It runs beside a job, and whatever
// it does not get to is left for another day, so it reports nothing.
func (c *Client) prune(ctx context.Context, h home) {
	files, marker := c.FS.With(ctx), hdfsio.Join(string(h), "pruned")
	if info, err := files.Stat(marker); err == nil && time.Since(info.ModTime) < 24*time.Hour {
		return
	}
	entries, _ := files.ListDated(h.jobs())
	for _, entry := range entries {
		if ctx.Err() != nil {
			return
		}
		id, err := ids.ParseJob(hdfsio.Base(entry.Path))
		if err != nil || time.Since(entry.ModTime) <= c.settings.keepRecords {
			continue
		}
		var status stat.Status
		job, err := c.Job(ctx, id)
		if err == nil { // this cleans up after a job that was killed with nobody watching
			status, err = job.Status(ctx)
		}
		if status.State.Final() && !job.holdsOpenInbox(ctx) || errors.Is(err, ErrUnknownJob) {
			_ = files.RemoveAll(entry.Path)
		}
	}
	_ = (&staging.Cache{FS: files, Dir: h.cache()}).Prune(time.Now().Add(-c.settings.keepUploads))
	_ = files.Remove(marker)
	_ = files.Put(marker, hdfsio.PutOptions{Perm: 0o600}, func(io.Writer) error { return nil })
}

// holdsOpenInbox reports whether a master may still need the record of a job that has ended.
func (j *Job) holdsOpenInbox(ctx context.Context) bool {
	if !j.Shared || !j.startedApplication() {
		return false
	}
	report, err := j.Cluster.Report(ctx, j.App)
	return !report.State.Ended() && !errors.Is(err, yarn.ErrNotFound)
}

// pruneBeside prunes until the Client is closed.
func (c *Client) pruneBeside(h home) {
	ctx, cancel := context.WithCancel(context.Background())
	var pruning sync.WaitGroup
	pruning.Go(func() { c.prune(ctx, h) })
	c.atClose(func() {
		cancel()
		pruning.Wait()
	})
}

// readyHome checks and makes the cluster's home, for what is not a job.
func (c *Client) readyHome(ctx context.Context) (home, error) {
	if err := c.CheckStaging(ctx); err != nil {
		return "", err
	}
	h, user, err := c.homeIn(ctx, c.settings.stagingDir)
	if err == nil {
		err = c.prepareHome(ctx, h, user)
	}
	return h, err
}

// NewScratchFolder makes a private folder on the cluster. If its maker dies before removing it,
// it is pruned with the uploads.
func (c *Client) NewScratchFolder(ctx context.Context) (string, error) {
	h, err := c.readyHome(ctx)
	if err != nil {
		return "", err
	}
	dir := hdfsio.Join(h.cache(), "scratch-"+rand.Text())
	return dir, c.FS.With(ctx).MkdirAll(dir, 0o700)
}
