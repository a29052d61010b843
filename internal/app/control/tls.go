package control

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"net"
	"time"
)

// handshakeTimeout is how long a stranger can hold a connection.
const handshakeTimeout = 30 * time.Second

// Listener accepts the workers of one job.
type Listener struct {
	net.Listener
	config *tls.Config
}

// Listen opens a port for those who hold the secret.
func Listen(address string, secret []byte) (*Listener, error) {
	config, err := tlsConfig(secret)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Listener{listener, config}, nil
}

// Serve calls handle, in a goroutine of its own, for each peer that proves the secret. Nothing
// from any other peer is decoded. It returns when the Listener is closed.
func (l *Listener) Serve(ctx context.Context, handle func(*Worker)) {
	for {
		raw, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors; some will come free
			continue
		}
		go func() {
			socket := tls.Server(raw, l.config)
			if handshake(ctx, socket) == nil {
				handle(overSocket[Order, Report](socket, raw))
			}
		}()
	}
}

// Dial connects a worker to its master.
func Dial(ctx context.Context, address string, secret []byte) (*Master, error) {
	config, err := tlsConfig(secret)
	if err != nil {
		return nil, err
	}
	return dialWith(ctx, address, config)
}

func dialWith(ctx context.Context, address string, config *tls.Config) (*Master, error) {
	dialer := net.Dialer{Timeout: handshakeTimeout}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	socket := tls.Client(raw, config)
	if err := handshake(ctx, socket); err != nil {
		return nil, err
	}
	return overSocket[Report, Order](socket, raw), nil
}

func handshake(ctx context.Context, socket *tls.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	err := socket.HandshakeContext(ctx)
	if err != nil {
		_ = socket.NetConn().Close()
	}
	return err
}

// tlsConfig derives one key pair from the secret. Each side signs the handshake with it, and
// accepts only that key, so no authority, host name or clock is involved.
func tlsConfig(secret []byte) (*tls.Config, error) {
	if len(secret) == 0 {
		return nil, errors.New("the container's credentials hold no job secret")
	}
	seed, err := hkdf.Key(sha256.New, secret, nil, "bobbin control channel", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true, // VerifyConnection pins the key instead
		SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !key.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the peer does not hold this job's secret")
			}
			return nil
		},
	}, nil
}
