package login

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/sasl"
	"bobbin/internal/wire/token"
)

// An Endpoint is one of Hadoop's IPC services.
type Endpoint struct {
	Server    string   // what messages call it, such as "NameNode"
	Protocol  string   // the Java name of the protocol
	Addresses []string // host:port of each server, of which one is active
	Setting   string   // the property that gave the addresses, for messages

	// PrincipalKey is the property that holds the server's Kerberos principal. Without it Kerberos
	// is not tried.
	PrincipalKey string
	// Token returns the token for the server at address; see Identity.FindToken. Without it no
	// token is tried.
	Token func(address string) (token.Token, bool)

	RetryFor time.Duration // how long to wait out a failover; 0 takes the default
}

// Settings are those of every connection to one of Hadoop's servers.
type Settings struct {
	allowSimple         bool
	protection          []sasl.Level
	connect, call, ping time.Duration
}

// ReadSettings reads them.
func ReadSettings(r *conf.Reader) Settings {
	milliseconds := func(name string) time.Duration { return time.Duration(max(0, r.Int64(name, 0))) * time.Millisecond }
	s := Settings{
		allowSimple: r.Bool("ipc.client.fallback-to-simple-auth-allowed", false),
		connect:     milliseconds("ipc.client.connect.timeout"), call: milliseconds("ipc.client.rpc-timeout.ms"), ping: milliseconds("ipc.ping.interval"),
	}
	for _, name := range r.List("hadoop.rpc.protection") {
		level, err := sasl.ParseLevel(name)
		if err != nil {
			r.Reject("hadoop.rpc.protection", "some of authentication, integrity and privacy")
		}
		s.protection = append(s.protection, level)
	}
	r.Bool(useIPKey, true)
	return s
}

// Connect returns a client that calls e as this identity. It connects when first used.
func (id *Identity) Connect(e Endpoint) (*ipc.Client, error) {
	r := id.cfg.Read()
	settings := ReadSettings(r)
	if r.Err() != nil {
		return nil, r.Err()
	}
	o := ipc.Options{
		Server:    e.Server,
		Protocol:  e.Protocol,
		Addresses: e.Addresses,
		Setting:   e.Setting,
		Auth: ipc.Auth{
			User:        id.user,
			RealUser:    id.realUser,
			Token:       e.Token,
			Secure:      id.Secure(),
			AllowSimple: settings.allowSimple,
			Protection:  settings.protection,
		},
		ConnectTimeout: settings.connect,
		CallTimeout:    settings.call,
		PingInterval:   settings.ping,
		RetryFor:       e.RetryFor,
		KnownToExist:   id.inContainer,
	}
	if e.PrincipalKey != "" && (id.kerberos != nil || id.noKerberos != nil) {
		o.Auth.Kerberos = func(ctx context.Context, address, service, host string) (sasl.SecurityContext, error) {
			return id.openKerberos(ctx, e.PrincipalKey, address, service, host)
		}
	}
	for _, address := range e.Addresses {
		if host, port, err := net.SplitHostPort(address); err != nil || host == "" || port == "" {
			return nil, fmt.Errorf("the %s's address %q is not host:port: correct %s", e.Server, address, e.Setting)
		}
	}
	return ipc.NewClient(o), nil
}

const useIPKey = "hadoop.security.token.service.use_ip"

// TokenService returns the name under which Hadoop looks for the token of the server at address
// (SecurityUtil.buildTokenService). A host that does not resolve keeps its name.
func (id *Identity) TokenService(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return address
	}
	if id.cfg.Read().Bool(useIPKey, true) {
		if ip, err := net.ResolveIPAddr("ip", host); err == nil {
			host = ip.String()
		}
	}
	return strings.ToLower(host) + ":" + port
}

// FindToken returns the token of a kind for the first of the services that has one. A service is a
// logical name such as "ha-hdfs:ns1", or an address, which matches by name or by IP address.
func (id *Identity) FindToken(kind string, services ...string) (token.Token, bool) {
	for _, service := range services {
		for _, t := range id.tokens.OfKind(kind) {
			// The token of ResourceManagers in HA lists them all.
			listed := strings.Split(t.Service, ",")
			if slices.Contains(listed, service) || hasPort(service) && slices.Contains(listed, id.TokenService(service)) {
				return t, true
			}
		}
	}
	return token.Token{}, false
}

func hasPort(service string) bool {
	_, port, err := net.SplitHostPort(service)
	return err == nil && strings.Trim(port, "0123456789") == ""
}
