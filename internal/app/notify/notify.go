// Package notify calls mapreduce.job.end-notification.url when a job has ended, as Hadoop's two
// JobEndNotifier classes do: MRAppMaster's for a job on YARN, and LocalJobRunner's for a local one.
package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"bobbin/job/ids"
	"bobbin/job/stat"
)

// maxRedirects is HttpURLConnection's.
const maxRedirects = 20

// Send tells the URL, if there is one, of a job's final state, and returns when it has or when the tries
// are used up. An error is worth a warning, and changes nothing about the job. Of the URL it shows only
// the scheme and the host.
func (s Settings) Send(ctx context.Context, id ids.Job, state stat.State) error {
	plan := s.wanted
	if !id.Local {
		plan = schedule{min(plan.tries, s.limit.tries), min(plan.interval, s.limit.interval)}
	}
	if plan.tries == 0 {
		return nil
	}
	target, ok := fill(s.template, id, state)
	if !ok {
		return fmt.Errorf("%s is no URL once $jobId and $jobStatus are filled in", urlProperty)
	}
	client := s.client(id.Local)
	for try := int64(1); ; try++ {
		err := get(ctx, client, target)
		if err == nil {
			return nil
		}
		if try == plan.tries || !pause(ctx, plan.interval) {
			return fmt.Errorf("cannot tell %s://%s of the job's end (try %d of %d): %w; check %s",
				target.Scheme, target.Host, try, plan.tries, err, urlProperty)
		}
	}
}

func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (s Settings) client(local bool) *http.Client {
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: s.timeout}).DialContext,
		TLSHandshakeTimeout: s.timeout, ResponseHeaderTimeout: s.timeout, DisableKeepAlives: true,
	}
	if !local {
		transport.Proxy = http.ProxyURL(s.proxy)
	}
	return &http.Client{
		Transport: transport,
		Timeout:   4 * s.timeout, // for what the transport does not time, such as a proxy's handshake
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			next.Header.Del("Referer")
			// HttpURLConnection follows no redirect to another scheme; the local runner's HttpClient does.
			if len(via) >= maxRedirects || !local && next.URL.Scheme != via[0].URL.Scheme {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

func get(ctx context.Context, client *http.Client, target *url.URL) error {
	req := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{"Accept": {"*/*"}}}
	resp, err := client.Do(req.WithContext(ctx))
	if ctx.Err() != nil && err != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return withoutURL(err)
	}
	_ = resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered with HTTP status %d, where 200 is wanted", resp.StatusCode)
	}
	return nil
}

// withoutURL keeps only the causes that cannot quote the request, as a server's garbled reply may.
func withoutURL(err error) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return fmt.Errorf("it did not answer within %s", timeoutProperty)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return untrusted
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it hung up without an answer")
	}
	return errors.New("no proper HTTP answer came from it, or from its proxy")
}
