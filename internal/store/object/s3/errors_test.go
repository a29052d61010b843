package s3

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"bobbin/internal/store/object"
)

func TestEachCallExplainsEachRefusal(t *testing.T) {
	for _, test := range []struct {
		status          int
		code, words     string
		passing, denied bool
	}{
		{404, "NoSuchBucket", "the bucket bkt does not exist", false, false},
		{403, "AccessDenied: Access\nDenied", "denied to the credentials from fs.s3a.access.key (AccessDenied: Access Denied)", false, true},
		{403, "InvalidAccessKeyId", "does not know the access key from fs.s3a.access.key", false, false},
		{403, "SignatureDoesNotMatch", "correct fs.s3a.secret.key", false, false},
		{400, "ExpiredToken", "has expired; renew fs.s3a.session.token", false, false},
		{400, "AuthorizationHeaderMalformed: the region 'x' is wrong; expecting 'eu-west-3'", "set fs.s3a.endpoint.region=eu-west-3", false, false},
		{301, "PermanentRedirect", "is in another region", false, false},
		{403, "RequestTimeTooSkewed", "clock", false, false},
		{403, "InvalidObjectState", "archived", false, false},
		{400, "InvalidRequest: The object was stored using a form of Server Side Encryption", "fs.s3a.encryption.key", false, false},
		{407, "", "fs.s3a.proxy.username", false, false},
		{400, "", "answered HTTP 400 Bad Request; check the scheme", false, false},
		{400, "InvalidPart", object.ErrPartLost.Error(), false, false},
		{503, "SlowDown", "busy", true, false},
		{500, "InternalError", "fs.s3a.retry.limit", true, false},
		{502, "", "HTTP 502", true, false},
		{429, "", "HTTP 429", true, false},
		{400, "RequestTimeout", "RequestTimeout", true, false},
		{400, "BadDigest", "BadDigest", true, false},
		{409, "ConditionalRequestConflict", "ConditionalRequestConflict", true, false},
	} {
		b, m := onAWS(t, someKeys, refuse(test.status, test.code))
		for call, err := range everyCall(t, b) {
			wantLine(t, err, test.words)
			if object.IsPassing(err) != test.passing || errors.Is(err, fs.ErrPermission) != test.denied || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s is of the wrong kind: %v", call, err)
			}
		}
		if n := strings.Count(m.operations(), "Begin"); test.passing && n != 1 {
			t.Errorf("%d %s: Begin was sent %d times", test.status, test.code, n)
		}
	}
}

func TestAnErrorOrNothingInAReplyOf200(t *testing.T) {
	for _, op := range []string{"Begin", "CopyPart", "Complete", "DeleteMany", "List"} {
		for code, passing := range map[string]bool{"InternalError": true, "SlowDown": true, "AccessDenied": false, "InvalidPart": false} {
			b, _ := onLoopback(t, "", except(op, refuse(200, code)))
			if err := everyCall(t, b)[op]; object.IsPassing(err) != passing {
				t.Errorf("%s with %s: %v", op, code, err)
			} else {
				wantLine(t, err, code)
			}
		}
	}
	for _, op := range []string{"Begin", "PutPart", "CopyPart", "Complete"} {
		for _, text := range []string{"", "  \n ", "<?xml version=\"1.0\"?>\n ", "<Result><ETag>"} {
			b, _ := onLoopback(t, "", except(op, say(text)))
			if err := everyCall(t, b)[op]; !object.IsPassing(err) {
				t.Errorf("%s with %q: %v", op, text, err)
			}
		}
	}
	b, _ := onAWS(t, someKeys, refuse(200, "PreconditionFailed"))
	if err := b.Complete(t.Context(), upload, true); !errors.Is(err, fs.ErrExist) {
		t.Error(err)
	}
}

func TestAMissingKeyCostsASecondRequestOnlyOnce(t *testing.T) {
	b, m := onAWS(t, someKeys, refuse(404, "NoSuchKey"))
	for range 2 {
		if _, err := b.Head(t.Context(), "k"); !errors.Is(err, fs.ErrNotExist) {
			t.Error(err)
		}
	}
	if m.operations() != "Head Get Head" {
		t.Errorf("sent %s", m.operations())
	}
}

func TestABucketInAnotherRegion(t *testing.T) {
	elsewhere := func(w http.ResponseWriter, r *http.Request) {
		if _, region := signedBy(r); region == "eu-west-3" && strings.Contains(r.URL.Host, region) {
			agree(w, r)
		} else {
			refuse(301, "PermanentRedirect", "X-Amz-Bucket-Region", "eu-west-3")(w, r)
		}
	}
	b, m := onAWS(t, someKeys, elsewhere)
	if err := errors.Join(b.Put(t.Context(), "k", []byte("hello"), object.Write{}), errOf(b.Head(t.Context(), "k"))); err != nil || m.operations() != "Put Put Head" || m.all()[1].body != "hello" {
		t.Errorf("sent %s: %v", m.operations(), err)
	}
	for settings, words := range map[string]string{
		"cross.region.access.enabled=false bucket.bkt.endpoint.region=us-west-1": "is in the region eu-west-3; set fs.s3a.bucket.bkt.endpoint.region=eu-west-3",
		"endpoint=s3.us-west-1.amazonaws.com":                                    "and fs.s3a.endpoint to that region's",
	} {
		b, _ := onAWS(t, someKeys+settings, elsewhere)
		wantLine(t, errOf(b.Head(t.Context(), "k")), words)
	}
}

func TestAWrongClockIsCorrected(t *testing.T) {
	ahead := func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().Add(time.Hour).UTC()
		w.Header().Set("Date", now.Format(http.TimeFormat))
		if signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signed).Abs() > 15*time.Minute {
			refuse(403, "RequestTimeTooSkewed")(w, r)
		} else {
			agree(w, r)
		}
	}
	first, _ := onLoopback(t, "", ahead)
	second, _ := onLoopback(t, "", ahead)
	if err := errors.Join(errOf(first.Head(t.Context(), "k")), errOf(second.Begin(t.Context(), upload))); err != nil {
		t.Error(err)
	}
}

type brokenNetwork struct{ err error }

func (n brokenNetwork) Do(r *http.Request) (*http.Response, error) {
	return nil, &url.Error{Op: r.Method, URL: r.URL.String(), Err: n.err}
}

func TestAnEndpointThatNeverAnsweredIsSoonGivenUp(t *testing.T) {
	refused := &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	unknown := &net.OpError{Op: "dial", Err: &net.DNSError{Name: "bkt.store.example", IsNotFound: true}}
	for _, test := range []struct {
		err               error
		trying            time.Duration
		answered, passing bool
		words             string
	}{
		{unknown, -time.Hour, false, false, "the name bkt.store.example does not resolve); check fs.s3a.endpoint, or set fs.s3a.path.style.access=true"},
		{unknown, time.Hour, true, true, "does not resolve"},
		{refused, -time.Hour, false, true, "cannot reach https://store.example (connection refused); check fs.s3a.endpoint"},
		{refused, time.Hour, false, false, "connection refused"},
		{refused, time.Hour, true, true, "connection refused"},
		{&net.OpError{Op: "proxyconnect", Err: refused}, time.Hour, false, false, "fs.s3a.proxy.host"},
		{&net.OpError{Op: "read", Err: syscall.ECONNRESET}, time.Hour, false, true, "reset"},
		{io.EOF, time.Hour, false, true, "closed"},
	} {
		b := openWith(t, "s3a://bkt/", someKeys+"endpoint=store.example", brokenNetwork{test.err})
		b.answered.Store(test.answered)
		b.firstSent = func() time.Time { return time.Now().Add(-test.trying) }
		_, err := b.Head(t.Context(), "k")
		if wantLine(t, err, test.words); object.IsPassing(err) != test.passing {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestASilentServiceTimesOut(t *testing.T) {
	stall := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for _, setting := range []string{"connection.timeout=20ms", "connection.request.timeout=20ms"} {
		b, _ := onLoopback(t, setting, stall)
		_, err := b.Head(t.Context(), "k")
		if wantLine(t, err, "timed out"); !object.IsPassing(err) {
			t.Errorf("%s: %v", setting, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	b, _ := onLoopback(t, "", func(w http.ResponseWriter, r *http.Request) { cancel(); stall(w, r) })
	if _, err := b.Head(ctx, "k"); !errors.Is(err, context.Canceled) || object.IsPassing(err) {
		t.Error(err)
	}
}

func TestCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(agree))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, plain := listen(t, agree)
	for endpoint, words := range map[string]string{server.URL: "AWS_CA_BUNDLE", strings.TrimPrefix(plain, "http://"): "does not speak TLS"} {
		_, err := openWith(t, "s3a://bkt/", someKeys+"endpoint="+endpoint, nil).Head(t.Context(), "k")
		if wantLine(t, err, words); object.IsPassing(err) {
			t.Errorf("%v is taken to pass", err)
		}
	}
	t.Setenv("AWS_CA_BUNDLE", tempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	for call, err := range everyCall(t, openWith(t, "s3a://bkt/", someKeys+"endpoint="+server.URL, nil)) {
		if err != nil {
			t.Errorf("%s: %v", call, err)
		}
	}
}
