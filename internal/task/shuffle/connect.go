package shuffle

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// probeLimit is how long a service gets to show that it speaks TLS.
const probeLimit = 2 * time.Second

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// blameHandshakes tells a handshake that one side refused from a connection that failed.
func blameHandshakes(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		op, isOp := errors.AsType[*net.OpError](err)
		const alert = "remote error" // crypto/tls's name for it
		if err == nil || isOp && op.Op != alert || errors.Is(err, context.DeadlineExceeded) || errors.Is(cutShort(err), io.ErrUnexpectedEOF) {
			return conn, err
		}
		return nil, nodeError{err}
	}
}

// roundTrip sends a request, and sorts the ways in which no reply comes.
func (f *Fetcher) roundTrip(req *http.Request) (*http.Response, error) {
	resp, err := f.transport.RoundTrip(req)
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		f.answered.Store(true)
		if resp.StatusCode == http.StatusTooManyRequests {
			f.makeRoom()
		}
		return resp, nil
	case req.Context().Err() != nil, is[nodeError](err):
		return nil, nodeError{err}
	case isOp && op.Op == "dial":
		return nil, silenceError{err}
	case f.tls == nil && !f.answered.Load() && speaksTLS(req.Context(), req.URL.Host):
		return nil, nodeError{fmt.Errorf("the service uses TLS; set %s=true", tlsProperty)}
	}
	f.makeRoom()
	return nil, silenceError{fmt.Errorf("it hung up without a reply, as it may at mapreduce.shuffle.max.connections: %w", err)}
}

// makeRoom gives up keep-alive, since ShuffleChannelHandler counts idle connections against its limit.
func (f *Fetcher) makeRoom() {
	if !f.crowded.Swap(true) {
		f.transport.CloseIdleConnections()
	}
}

// speaksTLS spares a job with the wrong setting the wait for a service that only seems to be full.
func speaksTLS(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	conn, err := new(tls.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil || is[*tls.CertificateVerificationError](err)
}
