package ipc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/sasl"
	"bobbin/internal/wire/token"
)

func echo(r request) { r.answer(r.body) }

func mustEcho(t *testing.T, c *Client, text string) {
	t.Helper()
	if got, err := c.CallRaw(t.Context(), "echo", []byte(text)); err != nil || string(got) != text {
		t.Errorf("%q came back as %q, %v", text, got, err)
	}
}

func mustFail(t *testing.T, c *Client, parts ...string) error {
	t.Helper()
	_, err := c.CallRaw(t.Context(), "echo", nil)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, part)
		}
	}
	return err
}

func TestRepliesFindTheirCallsInAnyOrder(t *testing.T) {
	const calls = 20
	var held []request
	c := connectTo(t, Options{}, serve(t, func(r request) {
		if held = append(held, r); len(held) == calls {
			for _, r := range slices.Backward(held) {
				echo(r)
			}
		}
	}))
	var all sync.WaitGroup
	for i := range calls {
		all.Go(func() { mustEcho(t, c, fmt.Sprint(i)) })
	}
	all.Wait()
}

func TestFailoverKeepsTheCallID(t *testing.T) {
	seen := make(chan request, 10)
	recording := func(handle func(request)) string {
		return serve(t, func(r request) { seen <- r; handle(r) })
	}
	var ready atomic.Bool
	c := connectTo(t, Options{CallTimeout: 500 * time.Millisecond},
		closedAddress(t),
		recording(func(r request) { r.throw(hadooppb.ReplyHeader_CALL_FAILED, "org.apache.hadoop.ipc.StandbyException") }),
		recording(func(r request) { r.conn.Close() }),
		recording(func(request) {}),
		recording(func(r request) {
			if ready.Swap(true) {
				echo(r)
			} else {
				r.throw(hadooppb.ReplyHeader_CALL_FAILED, "org.apache.hadoop.ipc.RetriableException")
			}
		}))
	mustEcho(t, c, "rename")
	if len(seen) != 5 {
		t.Fatalf("%d tries reached a server", len(seen))
	}
	for last := <-seen; len(seen) > 0; {
		next := <-seen
		if next.GetCallId() != last.GetCallId() || !bytes.Equal(next.ClientId, last.ClientId) || next.GetRetries() != last.GetRetries()+1 {
			t.Errorf("%v was followed by %v", last.FrameHeader, next.FrameHeader)
		}
		last = next
	}
	if mustEcho(t, c, "next"); len(seen) != 1 {
		t.Error("the next call did not go straight to the active server")
	}
}

func TestALostReply(t *testing.T) {
	var calls atomic.Int32
	c := connectTo(t, Options{}, serve(t, func(r request) {
		if calls.Add(1) <= 2 {
			r.conn.Close()
		}
		echo(r)
	}))
	if err := c.CallOnce(t.Context(), "start", &hadooppb.Empty{}, &hadooppb.Empty{}); err == nil || calls.Load() != 1 {
		t.Errorf("CallOnce was sent %d times and gave %v", calls.Load(), err)
	}
	mustEcho(t, c, "repeated")
}

func TestExceptionsAreNotRetried(t *testing.T) {
	for _, status := range []hadooppb.ReplyHeader_Status{hadooppb.ReplyHeader_CALL_FAILED, hadooppb.ReplyHeader_CONNECTION_FAILED} {
		var calls atomic.Int32
		c := connectTo(t, Options{}, serve(t, func(r request) {
			calls.Add(1)
			r.throw(status, "org.apache.hadoop.security.token.SecretManager$InvalidToken")
		}))
		if err := mustFail(t, c, "the cause"); !IsRemote(err, "InvalidToken") || calls.Load() != 1 {
			t.Errorf("%v: %d calls gave %v", status, calls.Load(), err)
		}
	}
}

func TestAServiceThatNeverAnsweredIsNotWaitedFor(t *testing.T) {
	first, second := closedAddress(t), closedAddress(t)
	err := mustFail(t, connectTo(t, Options{RetryFor: time.Hour}, first, second), "NameNode", first, second, "refused", "fs.defaultFS")
	if _, ok := errors.AsType[*UnreachableError](err); !ok {
		t.Errorf("got a %T", err)
	}
}

func TestASlowCallPingsAndCanBeEnded(t *testing.T) {
	pinged := make(chan bool, 1000)
	c := connectTo(t, Options{PingInterval: 5 * time.Millisecond}, serve(t, func(r request) {
		if r.GetCallId() == pingCallID {
			pinged <- true
		}
	}))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-pinged; cancel() }()
	if _, err := c.CallRaw(ctx, "slow", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	go func() { <-pinged; c.Close() }()
	if err := mustFail(t, c); !errors.Is(err, ErrClosed) {
		t.Errorf("closing gave %v", err)
	}
}

func TestFallingBackToSimpleNeedsPermission(t *testing.T) {
	success := &hadooppb.Sasl{State: hadooppb.Sasl_SUCCESS.Enum()}
	offer := &hadooppb.Sasl{State: hadooppb.Sasl_NEGOTIATE.Enum(), Offers: []*hadooppb.Sasl_Offer{{Method: new(methodToken)}, {Method: new(methodSimple)}}}
	for _, opening := range []*hadooppb.Sasl{success, offer} {
		address := serve(t, func(r request) {
			switch {
			case r.GetCallId() != saslCallID:
				echo(r)
			case bytes.Equal(r.body, encode(&hadooppb.Sasl{State: hadooppb.Sasl_NEGOTIATE.Enum()})):
				r.answer(encode(opening))
			default:
				r.answer(encode(success))
			}
		})
		_ = mustFail(t, connectTo(t, Options{Auth: Auth{Secure: true}}, address), address, "ipc.client.fallback-to-simple-auth-allowed")
		mustEcho(t, connectTo(t, Options{Auth: Auth{Secure: true, AllowSimple: true}}, address), "allowed")
	}
}

// tinyLayer changes nothing, but takes only a few bytes at a time.
type tinyLayer struct{}

func (tinyLayer) Wrap(m []byte) ([]byte, error)   { return m, nil }
func (tinyLayer) Unwrap(m []byte) ([]byte, error) { return m, nil }
func (tinyLayer) MaxMessage() int                 { return 3 }

func TestOnlyWrappedRepliesAreReadThroughALayer(t *testing.T) {
	plain := successFrame(1, []byte("body"))
	wrapped := []byte{}
	for chunk := range slices.Chunk(plain, 3) {
		wrapped = append(wrapped, successFrame(saslCallID, encode(&hadooppb.Sasl{State: hadooppb.Sasl_WRAP.Enum(), Token: chunk}))...)
	}
	in := &unwrapper{source: bytes.NewReader(append(wrapped, plain...)), layer: tinyLayer{}}
	if r, err := readReply(in); err != nil || string(r.body) != "body" {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err := readReply(in); err == nil || remedyFor(err) != giveUp {
		t.Errorf("a reply in clear gave %v", err)
	}
	if _, err := readReply(in); remedyFor(err) != tryNextServer {
		t.Errorf("the end of the connection gave %v", err)
	}
}

func FuzzReplies(f *testing.F) {
	step := func(state hadooppb.Sasl_State, offers ...*hadooppb.Sasl_Offer) []byte {
		return successFrame(saslCallID, encode(&hadooppb.Sasl{State: &state, Offers: offers, Token: successFrame(1, nil)}))
	}
	digest := &hadooppb.Sasl_Offer{Method: new(methodToken), Mechanism: new("DIGEST-MD5"), Challenge: []byte("nonce=n,qop=auth-int")}
	f.Add(successFrame(1, []byte("body")))
	f.Add(step(hadooppb.Sasl_WRAP))
	f.Add(append(step(hadooppb.Sasl_NEGOTIATE, digest), step(hadooppb.Sasl_SUCCESS)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, in := range []io.Reader{bytes.NewReader(data), &unwrapper{source: bytes.NewReader(data), layer: tinyLayer{}}} {
			for {
				if _, err := readReply(in); err != nil {
					_ = err.Error()
					break
				}
			}
		}
		auth := Auth{Secure: true, Protection: []sasl.Level{sasl.Integrity}, Token: func(string) (token.Token, bool) { return token.Token{}, true }}
		h := handshake{Auth: auth, in: bytes.NewReader(data), out: io.Discard}
		if _, err := h.run(t.Context()); err == nil {
			t.Error("a server that does not know the token was accepted")
		}
	})
}
