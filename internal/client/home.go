package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/history"
	"bobbin/staging"
)

// home is where one user's job records and uploads are kept. Only that user can read it.
//
//	HOME/jobs/JOB/     a job's record
//	HOME/cache/HASH/   an upload (on a cluster)
//	HOME/pruned        its time says when old ones were last removed
type home string

func (h home) jobs() string  { return hdfsio.Join(string(h), "jobs") }
func (h home) cache() string { return hdfsio.Join(string(h), "cache") }

const stagingSetting = "yarn.app.mapreduce.am.staging-dir"

// clusterHome lies beside MapReduce's own staging folder, where every user of it can write.
func (s *Session) clusterHome() (home, error) {
	identity, err := s.Identity()
	if err != nil {
		return "", err
	}
	root, err := s.FS.Qualify(s.Props.Read().String(stagingSetting, "/tmp/hadoop-yarn/staging"))
	if err != nil {
		return "", err
	}
	dir, err := s.FS.Resolve(hdfsio.Join(root, identity.User(), ".bobbin"))
	return home(dir), err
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
		if os.MkdirAll(dir, 0o700) == nil && !ownedByUser(dir) {
			return "", fmt.Errorf("%s belongs to another user, so job records cannot be kept there: set XDG_STATE_HOME to a folder of your own", dir)
		}
	}
	return home("file:" + filepath.ToSlash(dir)), nil
}

func (s *Session) homeOf(jobID string) (home, error) {
	if history.IsLocal(jobID) {
		return localHome()
	}
	return s.clusterHome()
}

func (s *Session) folderIn(h home, jobID string) history.Folder {
	return history.Folder{FS: s.FS, Dir: hdfsio.Join(h.jobs(), jobID)}
}

// prepareHome refuses a folder of someone else's, as JobSubmissionFiles does: its owner could
// swap the programs that the job is about to run.
func (s *Session) prepareHome(h home, user string) error {
	info, err := s.FS.Stat(string(h))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err = s.FS.MkdirAll(hdfsio.Dir(string(h)), 0); err == nil {
			err = s.FS.MkdirAll(string(h), 0o700)
		}
	case err == nil && info.Owner != user && !hdfsio.IsLocal(string(h)):
		err = fmt.Errorf("it belongs to %s, not to %s", info.Owner, user)
	case err == nil && info.Mode.Perm() != 0o700:
		err = s.FS.Chmod(string(h), 0o700)
	}
	if err == nil {
		err = s.FS.MkdirAll(h.jobs(), 0o700)
	}
	if err != nil && !hdfsio.IsLocal(string(h)) {
		return fmt.Errorf("cannot use the staging folder %s: %w. Set %s to a folder that you can write in", h, err, stagingSetting)
	}
	return err
}

// retention is how long a job's record is kept after its last change, and an upload after its
// last use.
func (s *Session) retention() (records, uploads time.Duration, err error) {
	read := s.Props.Read()
	days := func(name string, fallback int) time.Duration {
		n := read.Int(name, fallback)
		if n < 1 || n > 36500 {
			read.Reject(name, "from 1 to 36500 days")
		}
		return time.Duration(n) * 24 * time.Hour
	}
	return days("bobbin.records.days", 7), days("bobbin.cache.days", 14), read.Err()
}

// prune removes old records and uploads, at most once a day. It runs beside a job, and whatever
// it does not get to is left for another day, so it reports nothing.
func (s *Session) prune(ctx context.Context, h home) {
	records, uploads, err := s.retention()
	marker := hdfsio.Join(string(h), "pruned")
	if info, statErr := s.FS.Stat(marker); err != nil || statErr == nil && time.Since(info.ModTime) < 24*time.Hour {
		return
	}
	entries, _ := s.FS.List(h.jobs())
	for _, entry := range entries {
		if ctx.Err() != nil {
			return
		}
		if time.Since(entry.ModTime) > records {
			// Status cleans up after a job that was killed with nobody watching.
			if status, err := s.Status(ctx, hdfsio.Base(entry.Path)); status.State.Final() || errors.Is(err, ErrUnknownJob) {
				_ = s.FS.RemoveAll(entry.Path)
			}
		}
	}
	_ = (&staging.Cache{FS: s.FS, Dir: h.cache()}).Prune(time.Now().Add(-uploads))
	_ = s.FS.Remove(marker)
	_ = s.FS.Mkdir(marker, 0o700)
}

// pruneBeside prunes until the returned function is called.
func (s *Session) pruneBeside(ctx context.Context, h home) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.prune(ctx, h)
	}()
	return func() {
		cancel()
		<-done
	}
}

// NewScratchFolder makes a private folder on the cluster. If its maker dies before removing it,
// it is pruned with the uploads.
func (s *Session) NewScratchFolder() (string, error) {
	h, err := s.clusterHome()
	if err != nil {
		return "", err
	}
	identity, err := s.Identity()
	if err != nil {
		return "", err
	}
	if err := s.prepareHome(h, identity.User()); err != nil {
		return "", err
	}
	dir := hdfsio.Join(h.cache(), "scratch-"+rand.Text())
	return dir, s.FS.MkdirAll(dir, 0o700)
}
