package shuffle

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestBatchesOverOneConnection(t *testing.T) {
	s := newService(t)
	var locations []Location
	var payloads []string
	for i := range 3 * remoteBatch {
		payloads = append(payloads, strings.Repeat(fmt.Sprint(i), i*i)) // the first is empty
		locations = append(locations, s.add(t, i, 0, payloads[i]))
	}
	newReducer(locations...).expect(t, newTestFetcher(t), payloads...)
	if s.requests != 3 || s.connections != 1 {
		t.Errorf("%d requests over %d connections", s.requests, s.connections)
	}
}

func TestNodesAreAskedAtOnce(t *testing.T) {
	var arrived sync.WaitGroup
	var locations []Location
	for i := range 3 {
		s := newService(t)
		arrived.Add(1)
		s.meddle = func(w http.ResponseWriter, _ *http.Request, _ int, body []byte) {
			arrived.Done()
			arrived.Wait()
			_, _ = w.Write(body)
		}
		locations = append(locations, s.add(t, i, 0, "x"))
	}
	newReducer(locations...).expect(t, newTestFetcher(t), "x", "x", "x")
}

func TestOnlyTheDamagedMapIsBlamed(t *testing.T) {
	flip := func(path string) error {
		b, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		b[len(b)-6]++
		return os.WriteFile(path, b, 0o600)
	}
	damages := map[string]func(dir string) error{
		"missing":       os.RemoveAll,
		"corrupt data":  func(dir string) error { return flip(filepath.Join(dir, dataName)) },
		"corrupt index": func(dir string) error { return flip(filepath.Join(dir, indexName)) },
	}
	for name, damage := range damages {
		for _, local := range []bool{false, true} {
			for _, size := range []int{10, 3 * inPlaceSize} {
				t.Run(fmt.Sprintf("%s/local=%v/%d", name, local, size), func(t *testing.T) {
					s, b := newService(t), strings.Repeat("b", size)
					all := []Location{s.add(t, 0, 0, "a"), s.add(t, 1, 0, b), s.add(t, 2, 0, "c"), s.add(t, 1, 1, b)}
					for i := range all {
						if local {
							all[i].Address, all[i].Dir = "", OutputDir(s.dir, all[i].Attempt)
						}
					}
					check(t, damage(OutputDir(s.dir, all[1].Attempt)))
					r, reports := newReducer(all[:3]...), 0
					r.onFailed = func(Location, error) {
						if reports++; reports == 3 {
							r.tell(Location{Attempt: all[1].Attempt, Lost: true})
							r.tell(all[3])
						}
					}
					r.expect(t, newTestFetcher(t), "a", b, "c")
					if len(r.blamed) != 1 || r.blamed[all[1].Attempt] == nil {
						t.Errorf("blamed %v", r.blamed)
					}
					if want := local && size > inPlaceSize; (r.adopted == 1) != want {
						t.Errorf("%d segments were read in place", r.adopted)
					}
				})
			}
		}
	}
}

func TestAReplyCutAnywhereIsResumed(t *testing.T) {
	s, f := newService(t), newTestFetcher(t)
	locations := []Location{s.add(t, 0, 0, "first"), s.add(t, 1, 0, ""), s.add(t, 2, 0, "third")}
	cuts := make(chan int, 1)
	s.meddle = func(w http.ResponseWriter, _ *http.Request, _ int, body []byte) {
		select {
		case cut := <-cuts:
			body = body[:min(cut, len(body))]
		default:
		}
		_, _ = w.Write(body)
	}
	for cut := range 150 {
		cuts <- cut
		newReducer(locations...).expectNoBlame(t, f, "first", "", "third")
	}
}

func stallAfter(bytes int, stalling func()) func(http.ResponseWriter, *http.Request, int, []byte) {
	return func(w http.ResponseWriter, r *http.Request, _ int, body []byte) {
		if bytes > 0 {
			_, _ = w.Write(body[:bytes])
			w.(http.Flusher).Flush()
		}
		stalling()
		<-r.Context().Done()
	}
}

func TestAStallIsReported(t *testing.T) {
	for _, bytes := range []int{0, 43} {
		s := newService(t)
		s.meddle = stallAfter(bytes, func() {})
		f := newTestFetcher(t, "mapreduce.reduce.shuffle.read.timeout=50")
		mentions(t, firstComplaint(t, f, s.add(t, 0, 0, "payload")), "nothing came for 50ms")
	}
}

func TestANewLocationEndsAStall(t *testing.T) {
	stuck, sound := newService(t), newService(t)
	r, rerun := newReducer(stuck.add(t, 0, 0, "payload")), sound.add(t, 0, 1, "payload")
	stuck.meddle = stallAfter(43, func() { r.tell(rerun) })
	r.expect(t, newTestFetcher(t), "payload")
}

func TestADeadNodeIsReportedForAllItsMaps(t *testing.T) {
	dead := newService(t)
	dead.meddle = func(http.ResponseWriter, *http.Request, int, []byte) { panic(http.ErrAbortHandler) }
	r := newReducer(dead.add(t, 0, 0, "a"), dead.add(t, 1, 0, "b"))
	r.onFailed = func(at Location, _ error) { r.tell(Location{Attempt: at.Attempt, Abandoned: true}) }
	r.expect(t, newTestFetcher(t, connectTimeout+"=20"), "", "")
	if len(r.blamed) != 2 {
		t.Errorf("blamed %v", r.blamed)
	}
}

func TestBothSidesMustKnowTheSecret(t *testing.T) {
	s, f := newService(t), newTestFetcher(t, retryTimeout+"=20")
	s.meddle = func(w http.ResponseWriter, _ *http.Request, _ int, body []byte) {
		w.Header().Set("ReplyHash", sign([]byte("another"), "x"))
		_, _ = w.Write(body)
	}
	at := s.add(t, 0, 0, "a")
	mentions(t, firstComplaint(t, f, at), "not signed")
	f.secret = []byte("another")
	mentions(t, firstComplaint(t, f, at), "status 401")
}

func TestASinksErrorEndsTheFetch(t *testing.T) {
	r := newReducer(newService(t).add(t, 0, 0, "a"))
	r.refuse = errors.New("the disk is full")
	if err := newTestFetcher(t).Fetch(t.Context(), 1, 1, r, r); !errors.Is(err, r.refuse) || len(r.blamed) > 0 {
		t.Errorf("got %v, and blamed %v", err, r.blamed)
	}
}

// BenchmarkLocalSparse is one reducer of 1,000 after 5,000 maps that each filled ten partitions.
func BenchmarkLocalSparse(b *testing.B) {
	const maps, reduces = 5000, 1000
	root, locations := b.TempDir(), make([]Location, maps)
	for i := range locations {
		partitions := make([]string, reduces)
		for p := i % 100; p < reduces; p += 100 {
			partitions[p] = "a record"
		}
		locations[i] = Location{Attempt: mapAttempt(i, 0), Dir: OutputDir(root, mapAttempt(i, 0))}
		writeOutput(b, locations[i].Dir, partitions...)
	}
	f := newTestFetcher(b)
	b.ReportAllocs()
	for p := 0; b.Loop(); p++ {
		r := newReducer(locations...)
		check(b, f.Fetch(b.Context(), p%reduces, maps, r, r))
	}
}
