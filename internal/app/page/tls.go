package page

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
)

// ProxyTLS is nil unless yarn.resourcemanager.application-https.policy has had ProxyCA give this master a key.
// The proxy must then show its own certificate, so no other process on its machine can pass for it.
func ProxyTLS(getenv func(string) string) (*tls.Config, error) {
	if getenv("KEYSTORE_FILE_LOCATION") == "" {
		return nil, nil
	}
	keys, keysErr := loadStore(getenv, "KEYSTORE")
	trusted, trustedErr := loadStore(getenv, "TRUSTSTORE")
	if err := errors.Join(keysErr, trustedErr); err != nil {
		return nil, err
	}
	entry, err := keys.GetPrivateKeyEntry("server", []byte(getenv("KEYSTORE_PASSWORD")))
	if err != nil {
		return nil, fmt.Errorf("the master's key: %w", err)
	}
	var own tls.Certificate
	if own.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey); err != nil {
		return nil, fmt.Errorf("the master's key: %w", err)
	}
	for _, certificate := range entry.CertificateChain {
		own.Certificate = append(own.Certificate, certificate.Content)
	}
	proxy, err := trusted.GetTrustedCertificateEntry("client")
	if err != nil {
		return nil, fmt.Errorf("the proxy's certificate: %w", err)
	}
	// The proxy shows the authority's own certificate. Those that it has signed are other applications'.
	return &tls.Config{
		Certificates: []tls.Certificate{own}, ClientAuth: tls.RequireAnyClientCert,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, proxy.Certificate.Content) {
				return errors.New("the peer is not YARN's web proxy")
			}
			return nil
		},
	}, nil
}

func loadStore(getenv func(string) string, kind string) (keystore.KeyStore, error) {
	store, path := keystore.New(), getenv(kind+"_FILE_LOCATION")
	data, err := os.ReadFile(path)
	if err != nil {
		return store, err
	}
	if err := store.Load(bytes.NewReader(data), []byte(getenv(kind+"_PASSWORD"))); err != nil {
		return store, fmt.Errorf("%s: %w", path, err)
	}
	return store, nil
}
