package master

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/page"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// servePage serves the job's page until stop is called. url is the application's tracking URL, or "" if there
// is no page, which a job can do without.
func servePage(container *launch.Container, spec *staging.Spec) (url string, stop func()) {
	listener, url, err := listenForProxy(container.Host, spec.Props.Read())
	if err != nil {
		slog.Warn("the job has no page: " + err.Error())
		return "", func() {}
	}
	ctx, stop := context.WithCancel(context.Background())
	first := *spec
	first.Props = spec.Props.Clone() // newJobOnYARN may set one while a request reads them
	jobs := &ownJobs{first: &first, files: sync.OnceValue(func() *store.FS {
		files := container.FS(ctx, &first)
		context.AfterFunc(ctx, func() { files.Close() })
		return files
	})}
	site := &page.Site{Home: spec.JobID, Open: jobs.open}
	if spec.Shared() {
		site.Home, site.List = ids.Job{}, jobs.list
	}
	gate := page.BehindProxy(spec.Props, spec.User, container.Host)
	go func() { _ = site.Serve(ctx, listener, gate) }()
	return url, stop
}

func listenForProxy(host string, r *conf.Reader) (_ net.Listener, url string, err error) {
	ports := readRanges(r, pagePortsSetting)
	secured, err := page.ProxyTLS(os.Getenv)
	if err := errors.Join(err, r.Err()); err != nil {
		return nil, "", err
	}
	listener, err := onFreePort(host, ports, func(address string) (net.Listener, error) { return net.Listen("tcp", address) })
	if err != nil {
		return nil, "", err
	}
	address := net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	if secured != nil {
		return tls.NewListener(listener, secured), "https://" + address + "/", nil
	}
	return listener, "http://" + address + "/", nil
}

// ownJobs are those of one application. They have the same view ACL, which the user's other jobs may not.
type ownJobs struct {
	first *staging.Spec
	files func() *store.FS

	mu     sync.Mutex
	joined []ids.Job
}

func (o *ownJobs) record(ctx context.Context, id ids.Job) history.Folder {
	return history.Folder{FS: o.files().With(ctx), Dir: hdfsio.Join(hdfsio.Dir(o.first.Record), id.String())}
}

func (o *ownJobs) all(ctx context.Context) ([]ids.Job, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.first.Shared() {
		more, err := o.record(ctx, o.first.JobID).Joined(len(o.joined))
		if err != nil {
			return nil, err
		}
		o.joined = append(o.joined, more...)
	}
	return append([]ids.Job{o.first.JobID}, o.joined...), nil
}

func (o *ownJobs) list(ctx context.Context) (statuses []stat.Status, err error) {
	all, err := o.all(ctx)
	for _, id := range all[max(0, len(all)-page.MostListed):] {
		status, readErr := o.record(ctx, id).Status()
		if readErr == nil {
			statuses = append(statuses, status)
		} else if !errors.Is(readErr, fs.ErrNotExist) {
			err = readErr
		}
	}
	return statuses, err
}

func (o *ownJobs) open(ctx context.Context, id ids.Job) (page.Record, error) {
	if all, err := o.all(ctx); err != nil {
		return page.Record{}, err
	} else if !slices.Contains(all, id) {
		return page.Record{}, page.ErrNotHere
	}
	follower := &history.Follower{Folder: o.record(ctx, id)}
	spec, err := staging.LoadSpec(follower.FS, follower.SpecPath())
	if err != nil {
		return page.Record{}, err
	}
	job, err := conf.Resolve(spec.Props)
	if err != nil {
		return page.Record{}, err
	}
	waiting := spec.Status(job)
	return page.Record{Settings: spec.Props, Next: func(ctx context.Context) (stat.News, error) {
		follower.Folder = o.record(ctx, id)
		news, err := follower.Next()
		if errors.Is(err, fs.ErrNotExist) {
			return stat.News{Status: waiting}, nil
		}
		return news, err
	}}, nil
}
