// Package kerberos logs in from a ticket cache or a keytab and opens GSS-API contexts with services.
//
// gokrb5 supplies the messages, the ciphers and the keytab format. Its client is not used, because
// that reads only file caches and only once, rejects common krb5.conf files, cannot be cancelled,
// and reduces the KDC's refusals to text.
package kerberos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
)

// A source yields ticket-granting tickets that have not expired.
type source interface {
	fmt.Stringer
	grantingTicket(context.Context) (ticket, error)
	// stale reports whether it is time to look for a newer ticket than this one.
	stale(ticket) bool
}

// A Login is one principal's access to Kerberos. It is safe for concurrent use.
type Login struct {
	config    *Config
	source    source
	principal Principal

	mu       sync.Mutex
	granting ticket
	original []byte            // granting as the source gave it, before any renewal
	services map[string]ticket // by name; got with granting
	renewal  *time.Timer
}

// FromCache logs in from the ticket cache that MIT's kinit would write. The cache is read again for
// each connection. If principal is not "", the cache must belong to it.
func FromCache(ctx context.Context, config *Config, getenv func(string) string, principal string) (*Login, error) {
	l, err := newLogin(ctx, config, findCache(config, getenv, runtime.GOOS))
	if err == nil && principal != "" && !ParsePrincipal(principal).matches(l.principal) {
		return nil, fmt.Errorf("%v belongs to %v, not to the principal %s: run kinit %[3]s, or give its keytab in BOBBIN_KEYTAB", l.source, l.principal, principal)
	}
	return l, err
}

// FromKeytab logs in with a keytab, now and again whenever the ticket nears its end. The principal
// may be "" if the keytab has only one.
func FromKeytab(ctx context.Context, config *Config, path, principal string) (*Login, error) {
	return newLogin(ctx, config, keytabSource{config, strings.TrimPrefix(path, "FILE:"), ParsePrincipal(principal)})
}

func newLogin(ctx context.Context, config *Config, s source) (*Login, error) {
	t, err := s.grantingTicket(ctx)
	if err != nil {
		return nil, err
	}
	l := &Login{config: config, source: s, principal: t.client, original: t.encoded}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.take(t)
	return l, nil
}

func (l *Login) take(granting ticket) {
	l.granting, l.services = granting, map[string]ticket{}
	l.planRenewal()
}

// planRenewal keeps a renewable ticket alive in memory, even while nothing connects, since one that has
// expired cannot be renewed. Each try comes when half of what is left has passed.
func (l *Login) planRenewal() {
	if l.renewal != nil {
		l.renewal.Stop()
	}
	left := time.Until(l.granting.end)
	if !l.granting.renewUntil.After(l.granting.end) || left < time.Second {
		return
	}
	login := weak.Make(l) // a Login has no Close
	l.renewal = time.AfterFunc(left/2, func() {
		if l := login.Value(); l != nil {
			l.renew()
		}
	})
}

func (l *Login) renew() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t, err := l.config.renew(context.Background(), l.granting); err == nil {
		l.take(t)
	} else {
		l.planRenewal() // if all tries fail, Open says that the ticket has expired
	}
}

// Principal returns who has logged in.
func (l *Login) Principal() Principal { return l.principal }

// String says who has logged in, from where and until when.
func (l *Login) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return fmt.Sprintf("%v from %v, valid until %s", l.principal, l.source, l.granting.end.Local().Format(timeLayout))
}

// refresh takes a newer ticket if there is one. It fails only once the present one has expired, so
// a job survives an outage of the KDC, or the logout that destroys its cache.
func (l *Login) refresh(ctx context.Context) error {
	if !l.source.stale(l.granting) {
		return nil
	}
	t, err := l.source.grantingTicket(ctx)
	if err == nil && t.client != l.principal {
		err = fmt.Errorf("the Kerberos ticket of %v has expired, and %v now belongs to %v: run kinit %[1]v", l.principal, l.source, t.client)
	}
	switch {
	case err != nil && time.Now().Before(l.granting.end):
		return nil
	case err == nil && !bytes.Equal(t.encoded, l.original):
		l.original = t.encoded
		l.take(t)
	}
	return err
}

// Open starts a context with service/host. The realm is that of the service's configured principal,
// or "". It is tried after the one that [domain_realm] gives, and before the default one.
func (l *Login) Open(ctx context.Context, service, host, realm string) (*Context, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return nil, err
	}
	name := service + "/" + host
	t := l.services[name]
	if time.Until(t.end) < time.Minute {
		var err error
		if t, err = l.search(ctx, name, l.config.realmOf(host), realm, l.config.DefaultRealm()); err != nil {
			return nil, err
		}
		l.services[name] = t
	}
	return newContext(t)
}

// search tries each realm, and last the user's own, until one knows the service.
func (l *Login) search(ctx context.Context, name string, realms ...string) (ticket, error) {
	var first error
	realms = append(realms, l.principal.Realm)
	for i, realm := range realms {
		if realm == "" || slices.Contains(realms[:i], realm) {
			continue
		}
		t, err := l.serviceTicket(ctx, Principal{name, realm})
		if err == nil {
			return t, nil
		}
		if first == nil {
			first = l.explain(Principal{name, realm}, err)
		}
		if !isRefusal(err, errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN) {
			break
		}
	}
	return ticket{}, first
}

// maxHops bounds the realms on the way to a service.
const maxHops = 10

func (l *Login) serviceTicket(ctx context.Context, service Principal) (ticket, error) {
	t := l.granting
	route := l.config.route(l.principal.Realm, service.Realm)
	for range maxHops {
		realm, isGranting := t.server.grantsIn()
		if !isGranting {
			return t, nil
		}
		route = route[slices.Index(route, realm)+1:]
		next := service.Name
		if len(route) > 0 {
			next = grantingService(route[0], realm).Name
		}
		var err error
		if t, err = l.config.ask(ctx, t, next); err != nil {
			return ticket{}, err
		}
	}
	return ticket{}, fmt.Errorf("the way to %v passes through more than %d realms: check [capaths] in %s", service, maxHops, l.config.source)
}

func (l *Login) explain(service Principal, err error) error {
	_, refused := errors.AsType[refusal](err)
	switch {
	case isRefusal(err, errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN) && service.Realm != l.principal.Realm:
		return fmt.Errorf("the KDC does not know %v, or its realm does not trust %s: run kinit as a principal of the cluster's realm, "+
			"or check [domain_realm] and [capaths] in %s", service, l.principal.Realm, l.config.source)
	case isRefusal(err, errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN):
		return fmt.Errorf("the KDC does not know %v: check that %s is the cluster's, and its [domain_realm]", service, l.config.source)
	case isRefusal(err, errorcode.KRB_AP_ERR_TKT_EXPIRED):
		return fmt.Errorf("the Kerberos ticket of %v has expired: run kinit %[1]v", l.principal)
	case isRefusal(err, errorcode.KDC_ERR_ETYPE_NOSUPP):
		return fmt.Errorf("%v has no key of an encryption type that bobbin has and %s allows: have it given AES keys", service, l.config.source)
	case refused, errors.Is(err, errWrongKey):
		return fmt.Errorf("cannot get a ticket for %v as %v: %w: run kinit again, and compare with kvno %[1]v", service, l.principal, err)
	}
	return err
}
