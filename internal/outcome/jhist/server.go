// Package jhist gives a job that has ended to MapReduce's history server, as JobHistoryEventHandler does: by
// leaving three files in a folder that the server watches.
//
//	FOLDER/USER/JOB_conf.xml                    its properties
//	FOLDER/USER/JOB-SUBMITTED-USER-NAME-….jhist its masters, tasks, attempts and counters; the server acts on this one
//	FOLDER/USER/JOB.summary                     a line for the server's log
//
// They are made from the job's record alone, so whoever ends the job can write them, and the server drops a second
// copy. Most servers show all of it to anyone, so it has no stderr, record, key or command line.
package jhist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// errNoServer says that the folder is absent which a history server makes when it starts. Files left there would
// stay for ever.
var errNoServer = errors.New("the cluster has no history server")

// A Server is a cluster's history server, as a job's properties describe it.
type Server struct {
	Folder string // that it watches

	perm               fs.FileMode // of a user's folder there
	scheme, host, port string      // of its pages; the host is "" if the site names none
}

// ReadServer takes a value that makes no sense for its default, since history is no reason to refuse a job.
func ReadServer(props *conf.Config) Server {
	const prefix = "mapreduce.jobhistory."
	r := props.Read()
	s := Server{Folder: props.HistoryFolder(), perm: 0o770, scheme: "http", port: "19888"}
	if perm, err := strconv.ParseUint(r.String(prefix+"intermediate-user-done-dir.permissions", ""), 8, 12); err == nil {
		s.perm |= fs.FileMode(perm) & 0o007
	}
	pages := r.String(prefix+"webapp.address", "")
	if strings.EqualFold(r.String(prefix+"http.policy", ""), "HTTPS_ONLY") {
		s.scheme, s.port, pages = "https", "19890", r.String(prefix+"webapp.https.address", "")
	}
	// MRWebAppUtil joins the host of one address to the port of the other.
	pagesHost, port := splitAddress(pages)
	host, _ := splitAddress(r.String(prefix+"address", ""))
	s.host, s.port = cmp.Or(host, pagesHost), cmp.Or(port, s.port)
	return s
}

// splitAddress gives no host for a wildcard.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	return host, port
}

// URL is a job's page. Like Hadoop, it takes a server that the site does not name to be on the caller's host.
func (s Server) URL(id ids.Job, ownHost string) string {
	return fmt.Sprintf("%s://%s/jobhistory/job/%s", s.scheme, net.JoinHostPort(cmp.Or(s.host, ownHost), s.port), id)
}

// KnownURL is URL, or "" unless the site names a server and has its folder.
func (s Server) KnownURL(files hdfsio.FS, id ids.Job) string {
	if s.host == "" {
		return ""
	} else if _, err := files.Stat(s.Folder); err != nil {
		return ""
	}
	return s.URL(id, "")
}

// Prepare returns the user's folder, which it makes if need be.
func (s Server) Prepare(files hdfsio.FS, user string) (string, error) {
	top, err := files.Stat(s.Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: there is no %s", errNoServer, s.Folder)
	} else if err != nil {
		return "", err
	}
	dir := hdfsio.Join(top.Path, user)
	own, err := files.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return dir, files.MkdirAll(dir, s.perm)
	} else if err == nil && own.Owner != user && own.Owner != top.Owner { // anyone may make a folder there, and read what gets its group
		err = fmt.Errorf("%s belongs to %s: have it removed, or given to %s", dir, own.Owner, user)
	}
	return dir, err
}

// A Job is what a job's history takes from its spec.
type Job struct {
	Record string // the folder
	Props  *conf.Config
	Splits []hdfsio.Split
	Racks  map[string]string

	end stat.Status
}

const (
	// A store that hangs is given up after patience, and patiencePerTask more for each task.
	patience        = 15 * time.Second
	patiencePerTask = 2 * time.Millisecond

	triedName = "archived"
)

// IsDue reports whether a job has ended, and nobody has been through Add for it.
func IsDue(record history.Folder) bool {
	tried, _ := hdfsio.Exists(record.FS, hdfsio.Join(record.Dir, triedName))
	return !tried && record.HasEnded()
}

// Add gives a job that has ended to the server that its properties name, if there is one.
func Add(ctx context.Context, files *store.FS, j Job) error {
	tasks := len(j.Splits) + j.Props.Read().Int("mapreduce.job.reduces", 1)
	limited, cancel := context.WithTimeoutCause(ctx, patience+time.Duration(tasks)*patiencePerTask, errors.New("its folder is too slow"))
	defer cancel()
	err := ReadServer(j.Props).add(files.With(limited), j)
	if ctx.Err() != nil {
		return context.Cause(ctx) // someone else may still do it
	}
	limited, cancel = context.WithTimeout(ctx, patience)
	defer cancel()
	if mark, err := files.With(limited).Create(hdfsio.Join(j.Record, triedName), 0o600); err == nil {
		_ = mark.Close() // without it there may be a second copy, which does no harm
	}
	if err != nil && !errors.Is(err, errNoServer) {
		return fmt.Errorf("%s may be missing from the history server: %w", hdfsio.Base(j.Record), err)
	}
	return nil
}

func (s Server) add(files hdfsio.FS, j Job) (err error) {
	record := history.Folder{FS: files, Dir: j.Record}
	if j.end, err = record.End(); err != nil {
		return err
	}
	dir, err := s.Prepare(files, j.end.User)
	if err != nil {
		return err
	}
	story, start := newStory(j), hdfsio.Join(dir, j.end.JobID.String())
	// The server reads by the folder's group. Put's drafts have names that it passes over.
	put := func(path string, fill func(io.Writer) error) error {
		if err := files.Put(path, hdfsio.PutOptions{Perm: s.perm & 0o644, Once: true}, fill); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	}
	if err := put(start+"_conf.xml", j.writeConf); err != nil {
		return err
	}
	return put(hdfsio.Join(dir, j.fileName()), func(w io.Writer) error {
		if err := story.write(w, record, start+"_conf.xml"); err != nil {
			return err
		}
		return put(start+".summary", story.writeSummary) // which needs the story's figures, and must be there first
	})
}
