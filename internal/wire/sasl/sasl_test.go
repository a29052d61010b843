package sasl

import (
	"strings"
	"testing"
)

const exampleChallenge = `realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`

func TestDigestMatchesTheExampleOfRFC2831(t *testing.T) {
	d := &digest{user: "chris", password: "secret", uri: "imap/elwood.innosoft.com", clientNonce: "OA6MHXh6VqTrRk", wanted: levels}
	response, err := d.Step([]byte(exampleChallenge))
	if err != nil || !strings.Contains(string(response), "response=d388dad90d4bbd760a152321f2143af7") {
		t.Fatalf("got %s, %v", response, err)
	}
	for proof, good := range map[string]bool{"rspauth=ea40f60335c427b5527b84dbabcdfffd": true, "rspauth=00": false, "": false} {
		if _, err := d.Finish([]byte(proof)); (err == nil) != good {
			t.Errorf("%q gave %v", proof, err)
		}
	}
}

func TestDigestNeverSettlesForLess(t *testing.T) {
	for challenge, cause := range map[string]string{
		exampleChallenge: "hadoop.rpc.protection",
		`nonce=n`:        "hadoop.rpc.protection",
		`nonce=n,qop=auth-conf,cipher="des,rc4-40"`:  "only rc4",
		`nonce=n,qop=auth-conf,cipher=rc4,maxbuf=16`: "buffer size",
		`qop=auth-conf,cipher=rc4`:                   "no nonce",
		`nonce="n`:                                   "quoted string",
	} {
		if _, err := NewDigest(nil, nil, "/default", []Level{Privacy}).Step([]byte(challenge)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v", challenge, err)
		}
	}
}

// clearContext protects nothing.
type clearContext struct{}

func (clearContext) InitialToken() []byte                  { return nil }
func (clearContext) Accept([]byte) error                   { return nil }
func (clearContext) Wrap(m []byte, _ bool) ([]byte, error) { return m, nil }
func (clearContext) Unwrap(t []byte) ([]byte, bool, error) { return t, false, nil }

func TestGSSAPIRefusesShortCuts(t *testing.T) {
	g := NewGSSAPI(clearContext{}, []Level{Privacy})
	for _, challenge := range []string{"", "", "\x07\x01\x00\x00"} {
		if _, err := g.Finish(nil); err == nil {
			t.Error("success was believed before the exchange had ended")
		}
		if _, err := g.Step([]byte(challenge)); err != nil {
			t.Fatal(err)
		}
	}
	layer, err := g.Finish(nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := layer.Unwrap([]byte("clear")); err == nil {
		t.Error("a message in clear was accepted at the privacy level")
	}
}

func FuzzChallenge(f *testing.F) {
	f.Add([]byte(exampleChallenge), []byte{})
	f.Add([]byte(`nonce="a\"b",qop="auth-int,auth-conf",cipher="3des,rc4",maxbuf=1000`), make([]byte, 30))
	f.Add([]byte("\x06\x01\x00\x00"), []byte{1})
	f.Fuzz(func(t *testing.T, challenge, token []byte) {
		wanted := []Level{Privacy, Integrity, Authentication}
		d := NewDigest([]byte("id"), []byte("secret"), "/default", wanted).(*digest)
		if _, err := d.Step(challenge); err == nil {
			layer, err := d.Finish([]byte("rspauth=" + d.proof("")))
			if err != nil {
				t.Fatal(err)
			}
			if layer != nil {
				if _, err := layer.Unwrap(token); err == nil || layer.MaxMessage() <= 0 {
					t.Errorf("a forged token gave %v, with room for %d bytes", err, layer.MaxMessage())
				}
			}
		}
		g := &gssapi{context: clearContext{}, wanted: wanted, steps: 2}
		if _, err := g.Step(challenge); err == nil && g.level != Authentication && g.MaxMessage() <= 0 {
			t.Errorf("there is room for %d bytes", g.MaxMessage())
		}
	})
}
