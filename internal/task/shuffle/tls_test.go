package shuffle

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"testing"
	"time"
)

// selfSigned makes a certificate as keytool does by default, with a common name only.
func selfSigned(t *testing.T, name string) (tls.Certificate, []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func TestFetchOverTLS(t *testing.T) {
	for _, c := range []struct {
		name, verifier string
		trusted        bool
		problem        string
	}{
		{"127.0.0.1", "DEFAULT", true, ""},
		{"127.0.0.1", "DEFAULT", false, "unknown authority"},
		{"other.invalid", "DEFAULT", true, "cannot validate certificate for 127.0.0.1"},
		{"other.invalid", "DEFAULT_AND_LOCALHOST", true, ""},
		{"other.invalid", "ALLOW_ALL", true, ""},
		{"other.invalid", "ALLOW_ALL", false, "unknown authority"},
	} {
		certificate, trustPEM := selfSigned(t, c.name)
		if !c.trusted {
			_, trustPEM = selfSigned(t, "stranger")
		}
		s := newUnstartedService(t)
		s.TLS, s.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
		s.StartTLS()
		f, err := NewFetcher(ReadSettings(properties(tlsProperty+"=true", "hadoop.ssl.hostname.verifier="+c.verifier).Read()), testApp, testSecret, trustPEM)
		check(t, err)
		if at := s.add(t, 0, 0, "a"); c.problem == "" {
			newReducer(at).expect(t, f, "a")
		} else {
			mentions(t, firstComplaint(t, f, at), c.problem)
		}
		f.Close()
	}
}

func TestTheWrongProtocolIsNotWaitedFor(t *testing.T) {
	certificate, trustPEM := selfSigned(t, "127.0.0.1")
	secure := listenFor(t, func(conn net.Conn) { // like Netty, and unlike Go's server, it has no reply for plain text
		_ = tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{certificate}}).Handshake()
	})
	mentions(t, firstComplaint(t, newTestFetcher(t), Location{Address: secure}), "set "+tlsProperty+"=true")

	f, err := NewFetcher(ReadSettings(properties(tlsProperty+"=true").Read()), testApp, testSecret, trustPEM)
	check(t, err)
	mentions(t, firstComplaint(t, f, newService(t).add(t, 0, 0, "a")), "does not look like a TLS handshake")
}

func TestAHandshakeThatIsCutIsWaitedFor(t *testing.T) {
	certificate, trustPEM := selfSigned(t, "127.0.0.1")
	s := newUnstartedService(t)
	s.Listener, s.TLS = &fullListener{Listener: s.Listener, refusals: 5}, &tls.Config{Certificates: []tls.Certificate{certificate}}
	s.StartTLS()
	f, err := NewFetcher(ReadSettings(properties(tlsProperty+"=true").Read()), testApp, testSecret, trustPEM)
	check(t, err)
	defer f.Close()
	newReducer(s.add(t, 0, 0, "a")).expectNoBlame(t, f, "a")
}
