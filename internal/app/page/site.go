package page

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

// MostListed is how many jobs the list has: the latest.
const MostListed = 50

const (
	// freshFor keeps the load on a record the same however many are looking.
	freshFor = time.Second
	// mostOpen jobs are kept in memory.
	mostOpen = 4
	// patience is for a store that does not answer. YARN's proxy waits a minute.
	patience = 45 * time.Second
)

// Site serves the pages of some jobs. Its links hold only a query, so that they work under any path that
// a proxy or a gateway gives it.
type Site struct {
	// Home is the job that is shown when none is asked for. Without one the list is.
	Home ids.Job
	// List may be nil if there is a Home. It may give an error beside some jobs.
	List func(context.Context) ([]stat.Status, error)
	Open func(context.Context, ids.Job) (Record, error)

	mu   sync.Mutex
	open []*openJob // the most recently seen is last
}

type openJob struct {
	id ids.Job
	sync.Mutex
	*job
}

// ErrNotHere is what Open gives for a job that the Site does not have.
var ErrNotHere = errors.New("there is no such job here")

// A Gate returns why a request is refused, or nil.
type Gate func(*http.Request) error

// Serve answers the requests that gate lets in, until ctx ends.
func (s *Site) Serve(ctx context.Context, listener net.Listener, gate Gate) error {
	server := &http.Server{
		Handler: s.handler(gate), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadTimeout: 10 * time.Second, WriteTimeout: 2 * patience, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *Site) handler(gate Gate) http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Content-Security-Policy", policy()+"; frame-ancestors 'self'")
		if err := gate(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		var page bytes.Buffer
		switch err := s.render(ctx, &page, r); {
		case errors.Is(err, ErrNotHere):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			http.Error(w, "The job's record cannot be read: "+err.Error(), http.StatusServiceUnavailable)
		default:
			header.Set("Content-Type", "text/html; charset=utf-8")
			header.Set("X-Content-Type-Options", "nosniff")
			_, _ = page.WriteTo(w)
		}
	}))
}

func (s *Site) render(ctx context.Context, page *bytes.Buffer, r *http.Request) (err error) {
	asked, id := r.URL.Query(), s.Home
	switch {
	case asked.Has("job"):
		if id, err = ids.ParseJob(asked.Get("job")); err != nil {
			return fmt.Errorf("%w: %w", ErrNotHere, err)
		}
	case s.List != nil && (asked.Has("jobs") || id == ids.Job{}):
		jobs, err := s.List(ctx)
		slices.Reverse(jobs)
		return templates().ExecuteTemplate(page, "list.html", map[string]any{"Jobs": jobs, "Err": err})
	}
	open := s.slotFor(id)
	open.Lock()
	defer open.Unlock()
	if open.job == nil {
		record, err := s.Open(ctx, id)
		if err != nil {
			return err
		}
		open.job = newJob(record)
	}
	if time.Since(open.readAt) >= freshFor {
		if err := open.read(ctx, time.Now()); err != nil {
			return err
		}
	}
	from, _ := strconv.Atoi(asked.Get("from"))
	v := open.view(query{asked.Get("find"), from})
	v.Listed = s.List != nil
	return templates().ExecuteTemplate(page, "job.html", v)
}

func (s *Site) slotFor(id ids.Job) *openJob {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := &openJob{id: id}
	if at := slices.IndexFunc(s.open, func(o *openJob) bool { return o.id == id }); at >= 0 {
		open = s.open[at]
		s.open = slices.Delete(s.open, at, at+1)
	}
	s.open = append(slices.Delete(s.open, 0, max(0, len(s.open)+1-mostOpen)), open)
	return open
}
