package shuffle

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/hadoop/writable"
	"bobbin/job/ids"
)

// sign is SecureShuffleUtils' hash.
func sign(secret []byte, text string) string {
	mac := hmac.New(sha1.New, secret)
	mac.Write([]byte(text))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// copyRemote fetches locations on one node with one request, and returns how
// many it delivered. The end of request stops the transfer but not the sink.
func (x *fetch) copyRemote(ctx, request context.Context, locations []*Location, onSlowDial func()) (int, error) {
	request, cancel := context.WithCancelCause(request)
	defer cancel(nil)
	watchdog := time.AfterFunc(x.stallLimit, func() {
		cancel(fmt.Errorf("nothing came for %v (mapreduce.reduce.shuffle.read.timeout)", x.stallLimit))
	})
	defer watchdog.Stop()
	dialling := time.AfterFunc(slowDial, onSlowDial)
	defer dialling.Stop()

	resp, err := x.get(httptrace.WithClientTrace(request, &httptrace.ClientTrace{
		GetConn: func(string) { watchdog.Stop(); dialling.Reset(slowDial) },
		GotConn: func(httptrace.GotConnInfo) { dialling.Stop(); watchdog.Reset(x.stallLimit) },
	}), locations)
	if err != nil {
		return 0, fmt.Errorf("shuffle service %s: %w", locations[0].Address, err)
	}
	defer resp.Body.Close()
	watchdog.Stop()

	size := resp.ContentLength
	if size < 0 {
		size = math.MaxInt64
	}
	body := bufio.NewReaderSize(&watchedReader{resp.Body, watchdog, x.stallLimit}, int(min(size, 64<<10)))
	n, err := readReply(ctx, body, size, x.partition, locations, x.sink)
	if request.Err() == nil && (errors.Is(err, io.ErrUnexpectedEOF) || is[*net.OpError](err)) {
		err = cutError{err}
	}
	if err != nil {
		return n, fmt.Errorf("shuffle service %s: output of %s: %w", locations[n].Address, locations[n].Attempt, err)
	}
	return n, nil
}

// get returns a reply that is known to come from a holder of the job's secret.
func (x *fetch) get(ctx context.Context, locations []*Location) (*http.Response, error) {
	attempts := make([]string, len(locations))
	for i, at := range locations {
		attempts[i] = at.Attempt.String()
	}
	path := fmt.Sprintf("/mapOutput?job=%s&reduce=%d&map=%s", ids.Job(x.app), x.partition, strings.Join(attempts, ","))
	keepAlive := !x.crowded.Load()
	if keepAlive {
		path += "&keepAlive=true"
	}
	_, port, err := net.SplitHostPort(locations[0].Address)
	if err != nil {
		return nil, nodeError{err}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, x.scheme+"://"+locations[0].Address+path, nil)
	if err != nil {
		return nil, nodeError{err}
	}
	hash := sign(x.secret, port+path)
	req.Header = http.Header{"name": {"mapreduce"}, "version": {"1.0.0"}, "UrlHash": {hash}}
	req.Close = !keepAlive
	resp, err := x.roundTrip(req)
	if err != nil {
		return nil, err
	}
	if err := checkReply(resp, sign(x.secret, hash)); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

func checkReply(resp *http.Response, replyHash string) error {
	if resp.StatusCode == http.StatusOK {
		if !hmac.Equal([]byte(resp.Header.Get("ReplyHash")), []byte(replyHash)) {
			return nodeError{errors.New("the reply is not signed with the job's secret")}
		}
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 300))
	err := fmt.Errorf("HTTP status %d: %q", resp.StatusCode, text)
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		// ShuffleHandler gives Retry-After in milliseconds, where HTTP has seconds.
		millis, _ := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32)
		return busyError{err, time.Duration(millis) * time.Millisecond}
	case http.StatusInternalServerError:
		return someMapError{err}
	case http.StatusUnauthorized:
		return strangerError{fmt.Errorf("%w; the node does not know the job's secret, as after a restart without recovery", err)}
	}
	return nodeError{err}
}

// readReply delivers the segments in a body of at most size bytes, and returns how many.
func readReply(ctx context.Context, body *bufio.Reader, size int64, partition int, locations []*Location, sink Sink) (int, error) {
	for i, at := range locations {
		payload, err := readHeader(body, at.Attempt.String(), partition)
		if err != nil {
			return i, cutShort(err)
		}
		if payload > size {
			return i, fmt.Errorf("a segment of %d bytes cannot be in a reply of %d", payload, size)
		}
		if err := deliver(ctx, sink, Segment{at.Attempt.Task.Index, payload}, body); err != nil {
			return i, err
		}
	}
	return len(locations), nil
}

// readHeader reads a ShuffleHeader and returns the length of the payload.
func readHeader(body *bufio.Reader, attempt string, partition int) (int64, error) {
	want := append(writable.AppendVInt(nil, int64(len(attempt))), attempt...)
	got := make([]byte, len(want))
	if _, err := io.ReadFull(body, got); err != nil {
		return 0, err
	}
	if string(got) != string(want) {
		return 0, fmt.Errorf("the reply has %q in its place", got)
	}
	var fields [3]int64
	for i := range fields {
		var err error
		if fields[i], err = writable.ReadVInt(body); err != nil {
			return 0, err
		}
	}
	stored, payload, reduce := fields[0], fields[1], fields[2]
	if !validLengths(payload, stored) {
		return 0, fmt.Errorf("the lengths %d and %d do not belong together", payload, stored)
	}
	if reduce != int64(partition) {
		return 0, fmt.Errorf("the reply has partition %d in place of %d", reduce, partition)
	}
	return payload, nil
}

// watchedReader runs the watchdog only during a read, so that a sink which
// takes its time is not taken for a stalled node.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
	limit    time.Duration
}

func (w *watchedReader) Read(b []byte) (int, error) {
	w.watchdog.Reset(w.limit)
	defer w.watchdog.Stop()
	return w.Reader.Read(b)
}
