package shuffle

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"bobbin/conf"
)

const (
	tlsProperty      = "mapreduce.shuffle.ssl.enabled"
	locationProperty = "ssl.client.truststore.location"
	passwordProperty = "ssl.client.truststore.password"
	typeProperty     = "ssl.client.truststore.type"

	jksMagic = "\xfe\xed\xfe\xed"
)

// TrustedCertificates returns the trust store that ssl-client.xml names, as
// PEM for NewFetcher. It returns nil if the shuffle does not use TLS, or if no
// store is named, in which case the nodes' own authorities are trusted.
func TrustedCertificates(cfg *conf.Config) ([]byte, error) {
	r := cfg.Read()
	if !r.Bool(tlsProperty, false) {
		return nil, r.Err()
	}
	if r.Bool("hadoop.ssl.require.client.cert", false) {
		return nil, &conf.NeedsJavaError{Reason: "hadoop.ssl.require.client.cert asks reducers for a private key, and bobbin sends none to the cluster"}
	}
	if _, err := newTrust(cfg, nil); err != nil {
		return nil, err
	}
	ssl, err := withSSLClient(cfg)
	if err = cmp.Or(r.Err(), err); err != nil {
		return nil, err
	}
	r = ssl.Read()
	path, kind := r.String(locationProperty, ""), strings.ToLower(r.String(typeProperty, "jks"))
	if kind != "jks" && kind != "pkcs12" && kind != "pem" {
		r.Reject(typeProperty, "jks, pkcs12 or pem")
	}
	if r.Err() != nil || path == "" {
		return nil, r.Err()
	}
	store, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the shuffle's trust store: %w; set %s to a copy on this machine", err, locationProperty)
	}
	password, _ := ssl.Lookup(passwordProperty)
	certificates, err := decodeStore(store, kind, password)
	if err == nil && len(certificates) == 0 {
		err = errors.New("it holds no trusted certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("the shuffle's trust store %s: %w; check %s and %s", path, err, passwordProperty, typeProperty)
	}
	var out []byte
	for _, der := range certificates {
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return out, nil
}

// withSSLClient returns a copy of cfg with ssl-client.xml read in. That file
// holds passwords, so it stays out of the job's own properties.
func withSSLClient(cfg *conf.Config) (*conf.Config, error) {
	if cfg.Get(locationProperty) != "" {
		return cfg, nil // the job names a store of its own
	}
	name := cfg.Read().String("hadoop.ssl.client.conf", "ssl-client.xml")
	for _, path := range sslClientPlaces(name) {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		ssl, _, err := conf.ParseGeneric([]string{"-conf", path}, cfg)
		return ssl, err
	}
	return cfg, nil
}

func sslClientPlaces(name string) []string {
	dir, home := os.Getenv("HADOOP_CONF_DIR"), os.Getenv("HADOOP_HOME")
	switch {
	case filepath.IsAbs(name):
		return []string{name}
	case dir != "":
		return []string{filepath.Join(dir, name)}
	case home != "":
		return []string{filepath.Join(home, "etc", "hadoop", name), filepath.Join(home, "conf", name)}
	}
	return nil
}

// decodeStore takes jks and pkcs12 for each other, as Java's KeyStore does:
// keytool has written PKCS12 into files named .jks since Java 9.
func decodeStore(store []byte, kind, password string) ([][]byte, error) {
	switch {
	case kind == "pem":
		return decodePEM(store)
	case bytes.HasPrefix(store, []byte(jksMagic)):
		return decodeJKS(store, password)
	}
	parsed, err := pkcs12.DecodeTrustStore(store, password)
	var certificates [][]byte
	for _, c := range parsed {
		certificates = append(certificates, c.Raw)
	}
	return certificates, err
}

// decodePEM leaves out any private key that shares the file.
func decodePEM(store []byte) ([][]byte, error) {
	var certificates [][]byte
	for block, rest := pem.Decode(bytes.TrimPrefix(store, []byte("\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, err
		}
		certificates = append(certificates, block.Bytes)
	}
	return certificates, nil
}

func decodeJKS(store []byte, password string) ([][]byte, error) {
	keys := keystore.New(keystore.WithOrderedAliases())
	// The password only guards the digest at the end, and Java skips that check when there is none.
	if err := keys.Load(bytes.NewReader(store), []byte(password)); err != nil && (password != "" || len(keys.Aliases()) == 0) {
		return nil, err
	}
	var certificates [][]byte
	for _, alias := range keys.Aliases() {
		if entry, err := keys.GetTrustedCertificateEntry(alias); err == nil {
			certificates = append(certificates, entry.Certificate.Content)
		} else if chain, err := keys.GetPrivateKeyEntryCertificateChain(alias); err == nil && len(chain) > 0 {
			certificates = append(certificates, chain[0].Content) // Java trusts a key's own certificate too
		}
	}
	return certificates, nil
}
