package ipc

import (
	"context"
	"errors"
	"fmt"
	"io"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/sasl"
	"bobbin/internal/wire/token"
)

// Auth says who is calling. Its functions are called for each new connection, so they may return
// newer credentials each time.
type Auth struct {
	// User is the name given under simple authentication. If RealUser is set too, RealUser, or the
	// Kerberos principal, acts as a proxy for User.
	User, RealUser string
	// Token, if not nil, returns the token for the server at address.
	Token func(address string) (token.Token, bool)
	// Kerberos, if not nil, opens a context with the principal service/host, which the server at
	// address says is its own.
	Kerberos func(ctx context.Context, address, service, host string) (sasl.SecurityContext, error)
	// Secure says that the cluster uses Kerberos. A server that asks for simple authentication is
	// then refused, unless AllowSimple is set.
	Secure, AllowSimple bool
	// Protection lists the acceptable levels, the preferred one first. Empty means Authentication.
	Protection []sasl.Level
}

// Methods of authentication, as servers name them.
const (
	methodSimple   = "SIMPLE"
	methodToken    = "TOKEN"
	methodKerberos = "KERBEROS"
)

// A handshake authenticates one connection.
type handshake struct {
	Auth
	address string
	in      io.Reader
	out     io.Writer
	token   *token.Token
	method  string
}

// run returns the connection's security layer, if it has one.
func (h *handshake) run(ctx context.Context) (sasl.Layer, error) {
	h.method = methodSimple
	if len(h.Protection) == 0 {
		h.Protection = []sasl.Level{sasl.Authentication}
	}
	if h.Token != nil {
		if t, ok := h.Token(h.address); ok {
			h.token = &t
		}
	}
	useSASL := h.Secure || h.token != nil
	if _, err := h.out.Write(preamble(useSASL)); err != nil {
		return nil, linkError{err}
	}
	if !useSASL {
		return nil, nil
	}
	m, err := h.exchange(&hadooppb.Sasl{State: hadooppb.Sasl_NEGOTIATE.Enum()})
	if err != nil {
		return nil, err
	}
	if m.GetState() == hadooppb.Sasl_SUCCESS {
		return nil, h.checkFallback()
	}
	offer, mechanism, err := h.choose(ctx, m.Offers)
	if err != nil {
		return nil, err
	}
	h.method = offer.GetMethod()
	return h.authenticate(offer, mechanism)
}

func (h *handshake) exchange(m *hadooppb.Sasl) (*hadooppb.Sasl, error) {
	if _, err := h.out.Write(saslFrame(m)); err != nil {
		return nil, linkError{err}
	}
	return readSASL(h.in)
}

func (h *handshake) checkFallback() error {
	if h.Secure && !h.AllowSimple {
		return errors.New("the server asks for simple authentication, but this configuration demands Kerberos: " +
			"check the address, or set ipc.client.fallback-to-simple-auth-allowed=true")
	}
	return nil
}

// choose takes the first of the server's offers for which there are credentials.
func (h *handshake) choose(ctx context.Context, offers []*hadooppb.Sasl_Offer) (*hadooppb.Sasl_Offer, sasl.Mechanism, error) {
	var methods []string
	for _, o := range offers {
		switch method := o.GetMethod(); {
		case method == methodSimple:
			return o, simple{}, h.checkFallback()
		case method == methodToken && o.GetMechanism() == "DIGEST-MD5" && h.token != nil:
			return o, sasl.NewDigest(h.token.Identifier, h.token.Password, o.GetService()+"/"+o.GetHost(), h.Protection), nil
		case method == methodKerberos && h.Kerberos != nil:
			gss, err := h.Kerberos(ctx, h.address, o.GetService(), o.GetHost())
			return o, sasl.NewGSSAPI(gss, h.Protection), err
		}
		methods = append(methods, o.GetMethod()+" "+o.GetMechanism())
	}
	return nil, nil, fmt.Errorf("the server accepts only %q, and there is no such token for it and no Kerberos ticket: "+
		"run kinit; in a job, name its file system in mapreduce.job.hdfs-servers", methods)
}

func (h *handshake) authenticate(offer *hadooppb.Sasl_Offer, mechanism sasl.Mechanism) (sasl.Layer, error) {
	challenge := offer.Challenge
	offer.Challenge = nil
	next := &hadooppb.Sasl{State: hadooppb.Sasl_INITIATE.Enum(), Offers: []*hadooppb.Sasl_Offer{offer}}
	for {
		var err error
		if next.Token, err = mechanism.Step(challenge); err != nil {
			return nil, err
		}
		m, err := h.exchange(next)
		if err != nil {
			return nil, h.explain(err)
		}
		if m.GetState() == hadooppb.Sasl_SUCCESS {
			return mechanism.Finish(m.Token)
		}
		if m.GetState() != hadooppb.Sasl_CHALLENGE || h.method == methodSimple {
			return nil, fmt.Errorf("the server sent the SASL state %v out of turn", m.GetState())
		}
		challenge, next = m.Token, &hadooppb.Sasl{State: hadooppb.Sasl_RESPONSE.Enum()}
	}
}

// explain adds what the server leaves out when it refuses credentials.
func (h *handshake) explain(err error) error {
	switch {
	case remedyFor(err) != giveUp:
		return err
	case h.method == methodKerberos:
		return fmt.Errorf("the Kerberos ticket was refused (%w): check that this machine's clock agrees with the server's, "+
			"and run kinit again in case the ticket is older than the server's key", err)
	case h.method == methodToken:
		return fmt.Errorf("the %s was refused (%w): it has expired or been cancelled, so a new one is needed", h.token.Kind, err)
	}
	return err
}

// user follows ProtoUtil.makeIpcConnectionContext: only what the method has not proved is sent.
func (h *handshake) user() *hadooppb.ConnectionContext_User {
	switch {
	case h.method == methodSimple && h.RealUser != "":
		return &hadooppb.ConnectionContext_User{Effective: &h.User, Real: &h.RealUser}
	case h.method == methodSimple, h.method == methodKerberos && h.RealUser != "":
		return &hadooppb.ConnectionContext_User{Effective: &h.User}
	}
	return nil
}

// simple is the mechanism that proves nothing.
type simple struct{}

func (simple) Step([]byte) ([]byte, error)       { return nil, nil }
func (simple) Finish([]byte) (sasl.Layer, error) { return nil, nil }
