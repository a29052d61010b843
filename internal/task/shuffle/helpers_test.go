package shuffle

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
	"bobbin/job/ids"
)

var testApp = ids.App{Cluster: 1, Sequence: 1}

func mapAttempt(index, number int) ids.Attempt {
	return ids.Attempt{Job: ids.Job{Cluster: 1766678400000, Sequence: 2}, Task: ids.Task{Index: index}, Number: number}
}

var testSecret = []byte("secret")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeOutput(t testing.TB, dir string, partitions ...string) {
	t.Helper()
	writeWithShelf(t, dir, nil, partitions...)
}

func writeWithShelf(t testing.TB, dir string, shelf *Shelf, partitions ...string) {
	t.Helper()
	w := Create([]string{dir}, 0, shelf)
	defer w.Discard()
	for _, payload := range partitions {
		w.Begin()
		_, err := w.Write([]byte(payload))
		check(t, err)
		check(t, w.End())
	}
	check(t, w.Commit())
}

// service acts as ShuffleHandler does.
type service struct {
	*httptest.Server
	dir string

	mu          sync.Mutex
	requests    int
	connections int
	// meddle, if set, sends the reply to a good request in the service's place.
	meddle func(w http.ResponseWriter, r *http.Request, request int, body []byte)
}

func newUnstartedService(t *testing.T) *service {
	s := &service{dir: t.TempDir()}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if state == http.StateNew {
			s.connections++
		}
	}
	t.Cleanup(s.Close)
	return s
}

func newService(t *testing.T) *service {
	s := newUnstartedService(t)
	s.Start()
	return s
}

// add stores a map's output with the payload in partition 1 of 2.
func (s *service) add(t *testing.T, index, attempt int, payload string) Location {
	id := mapAttempt(index, attempt)
	writeOutput(t, OutputDir(s.dir, id), "another reducer's", payload)
	return Location{Attempt: id, Address: s.Listener.Addr().String()}
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests++
	request := s.requests
	s.mu.Unlock()

	_, port, _ := net.SplitHostPort(s.Listener.Addr().String())
	query, hash := r.URL.Query(), r.Header.Get("UrlHash")
	if r.Header.Get("name") != "mapreduce" || r.Header.Get("version") != "1.0.0" || len(r.RequestURI) > 4000 {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	if query.Get("job") != "job_1_0001" || hash != sign(testSecret, port+r.RequestURI) {
		http.Error(w, "bad hash", http.StatusUnauthorized)
		return
	}
	partition, _ := strconv.Atoi(query.Get("reduce"))
	var body []byte
	for id := range strings.SplitSeq(query.Get("map"), ",") {
		var err error
		if body, err = appendSegment(body, filepath.Join(s.dir, "output", id), id, partition); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("ReplyHash", sign(testSecret, hash))
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if s.meddle != nil {
		s.meddle(w, r, request, body)
		return
	}
	_, _ = w.Write(body)
}

func appendSegment(body []byte, dir, id string, partition int) ([]byte, error) {
	index, err := os.ReadFile(filepath.Join(dir, indexName))
	if err != nil {
		return nil, err
	}
	extents, err := decodeIndex(index)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, dataName))
	if err != nil {
		return nil, err
	}
	e := extents[partition]
	body = append(writable.AppendVInt(body, int64(len(id))), id...)
	for _, field := range []int64{e.size + checksumSize, e.size, int64(partition)} {
		body = writable.AppendVInt(body, field)
	}
	return append(body, data[e.offset:][:e.size+checksumSize]...), nil
}

// reducer is both ends of a Fetch.
type reducer struct {
	news     chan []Location
	onFailed func(Location, error)
	blamed   map[ids.Attempt]error
	refuse   error

	mu      sync.Mutex
	got     map[int]string // a segment that comes twice is there twice
	adopted int
}

func newReducer(locations ...Location) *reducer {
	r := &reducer{news: make(chan []Location, 1000), blamed: map[ids.Attempt]error{}, got: map[int]string{}}
	r.news <- locations
	return r
}

func (r *reducer) tell(locations ...Location) { r.news <- locations }

func (r *reducer) Next(ctx context.Context) ([]Location, error) {
	select {
	case locations := <-r.news:
		return locations, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *reducer) Failed(at Location, err error) {
	r.blamed[at.Attempt] = err
	if r.onFailed != nil {
		r.onFailed(at, err)
	}
}

func (r *reducer) Receive(_ context.Context, seg Segment, payload io.Reader) error {
	if r.refuse != nil {
		return r.refuse
	}
	var b bytes.Buffer
	if _, err := io.CopyN(&b, payload, seg.Size); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.got[seg.Map] += b.String()
	return nil
}

func (r *reducer) Adopt(ctx context.Context, seg Segment, path string, offset int64) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	r.adopted++
	return r.Receive(ctx, seg, bytes.NewReader(data[offset:]))
}

func properties(settings ...string) *conf.Config {
	cfg := conf.New()
	cfg.Set("mapreduce.reduce.shuffle.fetch.retry.interval-ms", "1", "test")
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		cfg.Set(name, value, "test")
	}
	return cfg
}

func newTestFetcher(t testing.TB, settings ...string) *Fetcher {
	f, err := NewFetcher(ReadSettings(properties(settings...).Read()), testApp, testSecret, nil)
	check(t, err)
	t.Cleanup(f.Close)
	return f
}

// expect fetches partition 1 and compares it with one payload per map.
func (r *reducer) expect(t *testing.T, f *Fetcher, payloads ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(t, f.Fetch(ctx, 1, len(payloads), r, r))
	for i, want := range payloads {
		if r.got[i] != want {
			t.Errorf("map %d: got %.40q, want %.40q", i, r.got[i], want)
		}
	}
}

func (r *reducer) expectNoBlame(t *testing.T, f *Fetcher, payloads ...string) {
	t.Helper()
	if r.expect(t, f, payloads...); len(r.blamed) > 0 {
		t.Errorf("blamed %v", r.blamed)
	}
}

// firstComplaint fetches until something is reported.
func firstComplaint(t *testing.T, f *Fetcher, at Location) error {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := newReducer(at)
	r.onFailed = func(_ Location, err error) { cancel(err) }
	return f.Fetch(ctx, 1, 1, r, r)
}

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}
