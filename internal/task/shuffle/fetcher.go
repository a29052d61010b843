package shuffle

import (
	"net"
	"net/http"
	"path/filepath"
	"time"

	"bobbin/conf"
)

// OutputDir returns the folder in which the shuffle service looks for a map
// attempt's output, given an entry of the container's LOCAL_DIRS.
func OutputDir(localDir, attempt string) string { return filepath.Join(localDir, "output", attempt) }

// Fetcher fetches map output for one job. A process needs only one: its reduce
// attempts may use it at the same time, and share its connections and indexes.
type Fetcher struct {
	// Shelf, if set, is looked at before a local folder.
	Shelf *Shelf

	jobID     string
	secret    []byte
	scheme    string
	transport *http.Transport
	indexes   indexCache

	parallel             int
	stallLimit           time.Duration
	firstDelay, maxDelay time.Duration
	restartGrace         time.Duration // how long a node may be unreachable before that is reported
}

// NewFetcher returns a Fetcher. trustPEM is what TrustedCertificates returned on the client.
func NewFetcher(cfg *conf.Config, jobID string, secret, trustPEM []byte) (*Fetcher, error) {
	r := cfg.Read()
	positive := func(name string, def int) int {
		n := r.Int(name, def)
		if n <= 0 {
			r.Reject(name, "at least 1")
		}
		return n
	}
	millis := func(name string, def int) time.Duration { return time.Duration(positive(name, def)) * time.Millisecond }
	f := &Fetcher{
		jobID: jobID, secret: secret, scheme: "http",
		parallel:   positive("mapreduce.reduce.shuffle.parallelcopies", 5),
		stallLimit: millis("mapreduce.reduce.shuffle.read.timeout", 180_000),
		firstDelay: millis("mapreduce.reduce.shuffle.fetch.retry.interval-ms", 1000),
		maxDelay:   millis("mapreduce.reduce.shuffle.retry-delay.max.ms", 60_000),
	}
	const retry, recovery = "mapreduce.reduce.shuffle.fetch.retry.enabled", "yarn.nodemanager.recovery.enabled"
	restarts := r.Bool(recovery, false)
	if cfg.Get(retry) != "${"+recovery+"}" {
		restarts = r.Bool(retry, restarts)
	}
	if restarts {
		f.restartGrace = millis("mapreduce.reduce.shuffle.fetch.retry.timeout-ms", 30_000)
	}
	dialer := &net.Dialer{Timeout: millis("mapreduce.reduce.shuffle.connect.timeout", 180_000)}
	f.transport = &http.Transport{
		DialContext:        dialer.DialContext,
		DisableCompression: true,
		IdleConnTimeout:    4 * time.Second, // the service drops a connection after 5
	}
	if r.Bool(tlsProperty, false) {
		trust, err := newTrust(cfg, trustPEM)
		if err != nil {
			return nil, err
		}
		f.scheme, f.transport.DialTLSContext = "https", trust.dial(dialer)
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return f, nil
}

// Close drops idle connections.
func (f *Fetcher) Close() { f.transport.CloseIdleConnections() }
