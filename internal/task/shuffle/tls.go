package shuffle

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"strings"

	"bobbin/conf"
)

// trust checks a shuffle service's certificate as Hadoop's SSLHostnameVerifier would.
type trust struct {
	roots        *x509.CertPool // nil for the system's
	anyName      bool
	anyLocalName bool
}

func newTrust(cfg *conf.Config, trustPEM []byte) (*trust, error) {
	const verifier = "hadoop.ssl.hostname.verifier"
	t, r := &trust{}, cfg.Read()
	switch strings.ToUpper(r.String(verifier, "DEFAULT")) {
	case "DEFAULT", "STRICT", "STRICT_IE6":
	case "DEFAULT_AND_LOCALHOST":
		t.anyLocalName = true
	case "ALLOW_ALL":
		t.anyName = true
	default:
		r.Reject(verifier, "DEFAULT, DEFAULT_AND_LOCALHOST, STRICT, STRICT_IE6 or ALLOW_ALL")
	}
	if len(trustPEM) > 0 {
		t.roots = x509.NewCertPool()
		if !t.roots.AppendCertsFromPEM(trustPEM) {
			return nil, errors.New("none of the certificates in the shuffle's trust store can be read")
		}
	}
	return t, r.Err()
}

func (t *trust) dial(plain *net.Dialer) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		dialer := tls.Dialer{NetDialer: plain, Config: &tls.Config{
			// verify stands in for the usual check, which refuses the many
			// cluster certificates that have only a common name.
			InsecureSkipVerify: true,
			VerifyConnection:   func(s tls.ConnectionState) error { return t.verify(host, s.PeerCertificates) },
		}}
		return dialer.DialContext(ctx, network, address)
	}
}

func (t *trust) verify(host string, chain []*x509.Certificate) error {
	leaf, intermediates := *chain[0], x509.NewCertPool()
	for _, c := range chain[1:] {
		intermediates.AddCert(c)
	}
	if _, err := leaf.Verify(x509.VerifyOptions{Roots: t.roots, Intermediates: intermediates}); err != nil {
		return err
	}
	if t.anyName || t.anyLocalName && (strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()) {
		return nil
	}
	if len(leaf.DNSNames) == 0 && len(leaf.IPAddresses) == 0 {
		if strings.EqualFold(leaf.Subject.CommonName, host) {
			return nil
		}
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	return leaf.VerifyHostname(host)
}

// SiteTransport reaches the site's other web services, trusting what the shuffle would.
func SiteTransport(cfg *conf.Config) (*http.Transport, error) {
	cfg = cfg.Clone()
	cfg.Set(tlsProperty, "true", "a web service with TLS")
	cfg.Unset("hadoop.ssl.require.client.cert")
	trustPEM, err := TrustedCertificates(cfg)
	if err != nil {
		return nil, err
	}
	t, err := newTrust(cfg, trustPEM)
	if err != nil {
		return nil, err
	}
	return &http.Transport{DialTLSContext: t.dial(&net.Dialer{}), DisableKeepAlives: true}, nil
}
