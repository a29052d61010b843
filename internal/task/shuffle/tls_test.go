package shuffle

import (
	"bytes"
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
	"os"
	"path/filepath"
	"testing"
	"time"
)

// The stores in testdata hold trust.pem, were written by Java's keytool, and have the password "changeit".
func TestTrustStores(t *testing.T) {
	want, err := os.ReadFile("testdata/trust.pem")
	check(t, err)
	messy := filepath.Join(t.TempDir(), "messy.pem")
	withKey := append(bytes.Clone(want), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")})...)
	check(t, os.WriteFile(messy, append([]byte("\ufeff"), bytes.ReplaceAll(withKey, []byte("\n"), []byte("\r\n"))...), 0o600))

	for _, c := range []struct{ path, kind, password, problem string }{
		{"testdata/trust.jks", "JKS", "changeit", ""},
		{"testdata/trust.jks", "", "", ""},
		{"testdata/trust.p12", "pkcs12", "changeit", ""},
		{"testdata/trust.p12", "jks", "changeit", ""},
		{"testdata/trust.pem", "pem", "", ""},
		{messy, "pem", "", ""},
		{"testdata/trust.jks", "jks", "mistaken", passwordProperty},
		{"testdata/trust.p12", "pkcs12", "mistaken", passwordProperty},
		{"testdata/trust.jks", "pem", "", "no trusted certificate"},
		{"testdata/trust.jks", "bcfks", "", "jks, pkcs12 or pem"},
		{"testdata/absent", "jks", "", locationProperty},
	} {
		got, err := TrustedCertificates(properties(tlsProperty+"=true",
			locationProperty+"="+c.path, typeProperty+"="+c.kind, passwordProperty+"="+c.password))
		if c.problem != "" {
			mentions(t, err, c.problem)
		} else if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	if got, err := TrustedCertificates(properties(locationProperty + "=testdata/absent")); got != nil || err != nil {
		t.Errorf("without TLS: got %q, %v", got, err)
	}
}

func TestSSLClientXMLNamesTheStore(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HADOOP_CONF_DIR", dir)
	check(t, os.WriteFile(filepath.Join(dir, "ssl-client.xml"), []byte(`<configuration>
		<property><name>ssl.client.truststore.location</name><value>testdata/trust.p12</value></property>
		<property><name>ssl.client.truststore.password</name><value>changeit</value></property>
	</configuration>`), 0o600))
	cfg := properties(tlsProperty + "=true")
	got, err := TrustedCertificates(cfg)
	if err != nil || !bytes.Contains(got, []byte("BEGIN CERTIFICATE")) || cfg.Get(passwordProperty) != "" {
		t.Errorf("got %q, %v, and the job's properties have the password %q", got, err, cfg.Get(passwordProperty))
	}
}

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
		f, err := NewFetcher(properties(tlsProperty+"=true", "hadoop.ssl.hostname.verifier="+c.verifier), testJob, testSecret, trustPEM)
		check(t, err)
		if at := s.add(t, 0, 0, "a"); c.problem == "" {
			newReducer(at).expect(t, f, "a")
		} else {
			mentions(t, firstComplaint(t, f, at), c.problem)
		}
		f.Close()
	}
}
