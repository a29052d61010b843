package notify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

var (
	onYARN = ids.Job{Cluster: 1766678400000, Sequence: 7}
	local  = ids.Job{Cluster: 5, Sequence: 1, Local: true}
)

// read takes NAME=value, where a name that starts with a dot is short for one of this package's.
func read(settings ...string) (Settings, error) {
	cfg := conf.New()
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if name[0] == '.' {
			name = prefix + name[1:]
		}
		cfg.Set(name, value, "-D")
	}
	r := cfg.Read()
	s := ReadSettings(r)
	return s, r.Err()
}

func mustRead(t *testing.T, settings ...string) Settings {
	t.Helper()
	s, err := read(append([]string{".retry.interval=1"}, settings...)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type listener struct {
	*httptest.Server
	mu    sync.Mutex
	calls []string
}

// listen answers with each status in turn, and then always with the last.
func listen(t *testing.T, statuses ...int) *listener {
	l := new(listener)
	l.Server = serve(t, func(w http.ResponseWriter, r *http.Request) {
		l.mu.Lock()
		defer l.mu.Unlock()
		w.WriteHeader(statuses[min(len(l.calls), len(statuses)-1)])
		l.calls = append(l.calls, r.Method+" "+r.RequestURI+r.Referer())
	})
	return l
}

func serve(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server
}

func (l *listener) expect(t *testing.T, err error, calls ...string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil || !slices.Equal(l.calls, calls) {
		t.Errorf("got %q and %v, want %q", l.calls, err, calls)
	}
}

func TestTheURLGetsTheJobAndItsState(t *testing.T) {
	for _, id := range []ids.Job{onYARN, local} {
		for _, state := range []stat.State{stat.Succeeded, stat.Failed, stat.Killed} {
			l := listen(t, 200)
			s := mustRead(t, ".url="+l.URL+"/oozie/$jobId?id=0001-W@count&job=$jobId&status=$jobStatus&")
			l.expect(t, s.Send(t.Context(), id, state), fmt.Sprintf("GET /oozie/%s?id=0001-W@count&job=%s&status=%s&", id, id, state))
		}
	}
}

func TestNoURLMeansNothingToDo(t *testing.T) {
	s := mustRead(t, ".url= ", ".proxy=nonsense", ".custom-notifier-class=a.B")
	warnings, err := s.CheckNative(true)
	if err = errors.Join(err, s.Send(t.Context(), onYARN, stat.Failed), s.Send(t.Context(), local, stat.Failed)); err != nil || warnings != nil {
		t.Error(warnings, err)
	}
}

func TestTries(t *testing.T) {
	for _, c := range []struct {
		id       ids.Job
		settings string
		statuses []int
		tries    int
		fails    bool
	}{
		{onYARN, "", []int{500}, 1, true},
		{onYARN, ".retry.attempts=3", []int{500, 204, 200}, 3, false},
		{onYARN, "job.end.retry.attempts=2", []int{404}, 3, true},
		{onYARN, ".retry.attempts=9", []int{500}, 5, true},
		{onYARN, ".retry.attempts=2147483647 .max.attempts=9", []int{500}, 5, true},
		{onYARN, ".retry.attempts=9 .max.attempts=2", []int{500}, 2, true},
		{onYARN, ".max.attempts=0", []int{500}, 0, false},
		{onYARN, ".retry.attempts=1 .retry.interval=3600000 .max.retry.interval=1", []int{500}, 2, true},
		{local, "", []int{500}, 1, true},
		{local, ".retry.attempts=9 .max.attempts=2", []int{500}, 10, true},
	} {
		l := listen(t, c.statuses...)
		err := mustRead(t, append(strings.Fields(c.settings), "job.end.notification.url="+l.URL)...).Send(t.Context(), c.id, stat.Killed)
		if l.Close(); len(l.calls) != c.tries || (err != nil) != c.fails {
			t.Errorf("%v with %q: %d tries, and %v", c.id, c.settings, len(l.calls), err)
		}
	}
}

func TestIntervals(t *testing.T) {
	for settings, want := range map[string][2]time.Duration{
		"":                          {time.Second, 5 * time.Second},
		"job.end.retry.interval=20": {20 * time.Millisecond, 5 * time.Second},
		".retry.interval=-1 .max.retry.interval=9000": {5 * time.Second, 5 * time.Second},
	} {
		s, err := read(append(strings.Fields(settings), ".url=http://127.0.0.1")...)
		if got := [2]time.Duration{s.wanted.interval, s.limit.interval}; err != nil || got != want || s.timeout != 5*time.Second {
			t.Errorf("%q: got %v, a timeout of %v, and %v", settings, got, s.timeout, err)
		}
	}
}

func TestTheEndOfTheContextEndsTheTries(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	s := mustRead(t, ".url="+server.URL, ".retry.attempts=1", ".retry.interval=3600000", ".timeout=0")
	if err := s.Send(ctx, local, stat.Failed); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestErrorsShowOnlyTheSchemeAndHost(t *testing.T) {
	raw := func(reply func(*http.Request) string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := w.(http.Hijacker).Hijack()
			_, _ = io.WriteString(conn, reply(r))
			_ = conn.Close()
		}).URL
	}
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for _, c := range []struct{ server, timeout, want string }{
		{listen(t, 403).URL, "0", "status 403"},
		{untrusted.URL, "0", "certificate"},
		{serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).URL, "20", "within " + timeoutProperty},
		{raw(func(*http.Request) string { return "" }), "0", "hung up"},
		{raw(func(r *http.Request) string { return r.RequestURI + "\r\n\r\n" }), "0", "no proper HTTP answer"},
		{raw(func(r *http.Request) string { return "HTTP/1.1 302 x\r\nLocation: /%" + r.RequestURI + "\r\n\r\n" }), "0", "no proper HTTP answer"},
		{raw(func(r *http.Request) string { return "HTTP/1.1 302 x\r\nLocation: " + r.RequestURI + "\r\n\r\n" }), "0", "status 302"},
	} {
		secretURL := strings.Replace(c.server, "//", "//hunter2:hunter2@", 1) + "/hunter2?k=hunter2"
		text := fmt.Sprint(mustRead(t, ".url="+secretURL, ".timeout="+c.timeout).Send(t.Context(), onYARN, stat.Failed))
		if !strings.Contains(text, c.server+" ") || !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("got %s, want %q", text, c.want)
		}
	}
}

func TestARedirectIsFollowedWithoutTellingOfTheURL(t *testing.T) {
	l := listen(t, 200)
	first := serve(t, http.RedirectHandler(l.URL+"/moved", http.StatusFound).ServeHTTP)
	l.expect(t, mustRead(t, ".url="+first.URL+"/secret").Send(t.Context(), onYARN, stat.Failed), "GET /moved")

	secure := serve(t, http.RedirectHandler(strings.Replace(l.URL, "http", "https", 1), http.StatusFound).ServeHTTP)
	if err := mustRead(t, ".url="+secure.URL).Send(t.Context(), onYARN, stat.Failed); !strings.Contains(fmt.Sprint(err), "status 302") {
		t.Errorf("a redirect to another scheme gave %v", err)
	}
}

func TestAnHTTPProxyServesOnlyJobsOnYARN(t *testing.T) {
	for _, kind := range []string{"", "http@", "other@"} {
		target, proxy := listen(t, 200), listen(t, 200)
		s := mustRead(t, ".url="+target.URL+"/$jobStatus", ".proxy="+kind+proxy.Listener.Addr().String())
		proxy.expect(t, s.Send(t.Context(), onYARN, stat.Failed), "GET "+target.URL+"/FAILED")
		target.expect(t, s.Send(t.Context(), local, stat.Killed), "GET /KILLED")
	}
}

// socksListener greets each connection as a SOCKS 5 proxy, and then lets its own server answer.
type socksListener struct{ net.Listener }

func (l socksListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		_, _ = io.CopyN(io.Discard, conn, 3)
		_, _ = conn.Write([]byte{5, 0})
		_, _ = io.CopyN(io.Discard, conn, 10)
		_, _ = conn.Write([]byte{5, 0, 0, 1, 127, 0, 0, 1, 0, 0})
	}
	return conn, err
}

func TestASOCKSProxy(t *testing.T) {
	target, behind := listen(t, 200), listen(t, 200)
	proxy := httptest.NewUnstartedServer(behind.Config.Handler)
	proxy.Listener = socksListener{proxy.Listener}
	proxy.Start()
	defer proxy.Close()
	s := mustRead(t, ".url="+target.URL+"/end", ".proxy=SOCKS@"+proxy.Listener.Addr().String())
	behind.expect(t, s.Send(t.Context(), onYARN, stat.Failed), "GET /end")
	target.expect(t, nil)
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, setting := range []string{
		".url=hunter2", ".url=127.0.0.1:80/hunter2", ".url=ftp://127.0.0.1/hunter2", ".url=http:///hunter2", ".url=http://127.0.0.1/?hunter2 x",
		".url=http://127.0.0.1/hunter2%", ".url=http://127.0.0.1:99999/hunter2", ".url=http://me:hunter2/x@127.0.0.1", ".url=http://127.0.0.1/\nhunter2",
		".proxy=127.0.0.1", ".proxy=127.0.0.1:port", ".proxy=http://127.0.0.1:80", ".proxy=socks@:80",
		".retry.attempts=-1", ".retry.interval=1s", ".timeout=-1", ".max.attempts=-1",
	} {
		name, _, _ := strings.Cut(setting[1:], "=")
		_, err := read(".url=http://127.0.0.1", setting)
		if text := fmt.Sprint(err); !strings.HasPrefix(text, prefix+name+" is ") || strings.Contains(text, "hunter2") {
			t.Errorf("%q: got %v", setting, err)
		}
	}
}

func TestNothingIsIgnoredInSilence(t *testing.T) {
	for _, c := range []struct {
		onYARN         bool
		settings, want string
	}{
		{true, ".retry.attempts=4 .retry.interval=5000 .proxy=127.0.0.1:80", "[] <nil>"},
		{true, ".custom-notifier-class=a.B", "this job needs Java: " + classProperty + "=a.B"},
		{true, ".retry.attempts=5", "at most 5 times"},
		{true, ".max.attempts=0", "at most 0 times"},
		{true, ".retry.attempts=1 .retry.interval=6000", "cut to 5s"},
		{false, ".retry.attempts=9 .retry.interval=6000", "[] <nil>"},
		{false, ".custom-notifier-class=a.B", classProperty + " has no effect"},
		{false, ".proxy=127.0.0.1:80", proxyProperty + " has no effect"},
	} {
		warnings, err := mustRead(t, append(strings.Fields(c.settings), ".url=http://127.0.0.1")...).CheckNative(c.onYARN)
		if got := fmt.Sprint(warnings, err); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %q", c.settings, got, c.want)
		}
	}
}
