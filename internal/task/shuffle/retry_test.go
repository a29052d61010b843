package shuffle

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
)

const (
	connectTimeout = "mapreduce.reduce.shuffle.connect.timeout"
	retryTimeout   = "mapreduce.reduce.shuffle.fetch.retry.timeout-ms"
)

var errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}

// beforeDial lets a test fail or hold each new connection.
func beforeDial(f *Fetcher, before func(ctx context.Context, address string) error) {
	dial := f.transport.DialContext
	f.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := before(ctx, address); err != nil {
			return nil, err
		}
		return dial(ctx, network, address)
	}
}

func listenFor(t *testing.T, serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serve(conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// fullListener turns its first connections away unread, as a service at its limit does.
type fullListener struct {
	net.Listener
	refusals int
	reply    string
}

func (l *fullListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if l.refusals--; l.refusals < 0 || err != nil {
			return conn, err
		}
		_, _ = io.WriteString(conn, l.reply)
		_ = conn.Close()
	}
}

func TestARestartIsNotReported(t *testing.T) {
	for name, c := range map[string]struct {
		strangers int32
		settings  []string
	}{
		"by default":                  {20, nil},
		"with recovery":               {20, []string{"yarn.nodemanager.recovery.enabled=true"}},
		"where the site rules it out": {1, []string{"yarn.nodemanager.recovery.enabled=false"}},
		"longer than cuts may last":   {1, []string{retryTimeout + "=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, f := newService(t), newTestFetcher(t, c.settings...)
			var refusals, strangers atomic.Int32
			s.meddle = func(w http.ResponseWriter, r *http.Request, request int, body []byte) {
				switch {
				case request == 1:
					_, _ = w.Write(body[:len(body)-6])
					w.(http.Flusher).Flush()
					refusals.Store(20)
					panic(http.ErrAbortHandler)
				case strangers.Add(1) <= c.strangers:
					http.Error(w, "unknown job", http.StatusUnauthorized)
				default:
					_, _ = w.Write(body)
				}
			}
			beforeDial(f, func(context.Context, string) error {
				if refusals.Add(-1) >= 0 {
					return errRefused
				}
				return nil
			})
			newReducer(s.add(t, 0, 0, "first"), s.add(t, 1, 0, "second")).expectNoBlame(t, f, "first", "second")
		})
	}
}

func TestANodeThatStaysAwayIsReported(t *testing.T) {
	f := newTestFetcher(t, connectTimeout+"=20")
	beforeDial(f, func(context.Context, string) error { return errRefused })
	mentions(t, firstComplaint(t, f, newService(t).add(t, 0, 0, "a")), "refused")
	hangsUp := listenFor(t, func(net.Conn) {})
	mentions(t, firstComplaint(t, newTestFetcher(t, connectTimeout+"=20"), Location{Address: hangsUp}), "hung up")
}

func TestOnlyTheMapWhoseReplyAlwaysBreaksIsReported(t *testing.T) {
	s := newService(t)
	locations := []Location{s.add(t, 0, 0, "a"), s.add(t, 1, 0, "#"), s.add(t, 2, 0, "c")}
	s.meddle = func(w http.ResponseWriter, _ *http.Request, _ int, body []byte) {
		for i := range body {
			if body[i] == '#' && body[i-1] == 1 { // the partition's number comes just before
				body = body[:i]
				break
			}
		}
		_, _ = w.Write(body)
	}
	r := newReducer(locations...)
	r.onFailed = func(at Location, _ error) { r.tell(Location{Attempt: at.Attempt, Abandoned: true}) }
	if r.expect(t, newTestFetcher(t, retryTimeout+"=20"), "a", "", "c"); len(r.blamed) != 1 {
		t.Errorf("blamed %v", r.blamed)
	}
}

// The reducer has one copy at a time, and hears of the other maps only while it is after the absent one.
func TestAnAbsentNodeHoldsUpNothing(t *testing.T) {
	for name, away := range map[string]func(context.Context) error{
		"refusing":    func(context.Context) error { return errRefused },
		"unreachable": func(ctx context.Context) error { <-ctx.Done(); return errRefused },
	} {
		t.Run(name, func(t *testing.T) {
			absent, sound := newService(t), newService(t)
			gone, other, rerun := absent.add(t, 0, 0, "a"), sound.add(t, 1, 0, "b"), sound.add(t, 0, 1, "a")
			r := newReducer(gone)
			f := newTestFetcher(t, "mapreduce.reduce.shuffle.parallelcopies=1", "mapreduce.reduce.shuffle.fetch.retry.interval-ms=600000",
				"mapreduce.reduce.shuffle.retry-delay.max.ms=600000")
			beforeDial(f, func(ctx context.Context, address string) error {
				if address != gone.Address {
					return nil
				}
				r.tell(other)
				return away(ctx)
			})
			sound.meddle = func(w http.ResponseWriter, _ *http.Request, _ int, body []byte) {
				r.tell(Location{Attempt: gone.Attempt, Lost: true}, rerun)
				_, _ = w.Write(body)
			}
			r.expectNoBlame(t, f, "a", "b")
		})
	}
}

func TestANewMapOnAReportedNodeIsFetchedAtOnce(t *testing.T) {
	s := newService(t)
	s.meddle = func(w http.ResponseWriter, _ *http.Request, request int, body []byte) {
		if request == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = w.Write(body)
	}
	r, rerun := newReducer(s.add(t, 0, 0, "old")), s.add(t, 0, 1, "new")
	r.onFailed = func(Location, error) { r.tell(rerun) }
	r.expect(t, newTestFetcher(t, "mapreduce.reduce.shuffle.fetch.retry.interval-ms=600000", "mapreduce.reduce.shuffle.retry-delay.max.ms=600000"), "new")
}

func TestABusyServiceIsNeverReported(t *testing.T) {
	s := newService(t)
	s.meddle = func(w http.ResponseWriter, _ *http.Request, request int, body []byte) {
		if request <= 15 {
			w.Header().Set("Retry-After", "100") // as seconds, these would outlast the test
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = w.Write(body)
	}
	// Every limit passes during the wait.
	f := newTestFetcher(t, connectTimeout+"=1000", retryTimeout+"=1", "mapreduce.reduce.shuffle.read.timeout=1000")
	newReducer(s.add(t, 0, 0, "a")).expectNoBlame(t, f, "a")
}

func TestAFullServiceIsNotAskedToKeepAlive(t *testing.T) {
	for name, reply := range map[string]string{
		"429":     "HTTP/1.1 429 Too Many Requests\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n",
		"hang-up": "",
	} {
		t.Run(name, func(t *testing.T) {
			s, f := newUnstartedService(t), newTestFetcher(t)
			s.Listener = &fullListener{s.Listener, 10, reply}
			s.meddle = func(w http.ResponseWriter, r *http.Request, _ int, body []byte) {
				if r.URL.Query().Has("keepAlive") || !r.Close {
					t.Errorf("%s may leave its connection open", r.URL)
				}
				_, _ = w.Write(body)
			}
			s.Start()
			for i := range 2 {
				newReducer(s.add(t, 0, i, "a")).expectNoBlame(t, f, "a")
			}
		})
	}
}
