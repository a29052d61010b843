// Package security decides who the user is, as Hadoop's UserGroupInformation does, and connects to
// Hadoop's services as that user.
package security

import (
	"cmp"
	"context"
	"fmt"
	"os/user"
	"strings"

	"bobbin/conf"
	"bobbin/internal/token"
)

// An Identity is a user and their credentials. It is safe for concurrent use.
type Identity struct {
	cfg      *conf.Config
	user     string // short and effective
	realUser string // set only when acting as a proxy for user
	tokens   token.Credentials
	// inContainer says that the cluster is known to exist, so that an outage is worth waiting out.
	inContainer bool
}

// Login finds the credentials of whoever runs the program.
func Login(ctx context.Context, cfg *conf.Config, getenv func(string) string) (*Identity, error) {
	id := &Identity{cfg: cfg}
	if path := getenv("HADOOP_TOKEN_FILE_LOCATION"); path != "" {
		var err error
		if id.tokens, err = token.ReadFile(path); err != nil {
			return nil, err
		}
	}
	if id.user = getenv("HADOOP_USER_NAME"); id.user == "" {
		if u, err := user.Current(); err == nil {
			id.user = u.Username
		}
	}
	if id.user = cmp.Or(id.user, getenv("USER")); id.user == "" {
		return nil, fmt.Errorf("this user has no name: set HADOOP_USER_NAME")
	}
	if proxy := getenv("HADOOP_PROXY_USER"); proxy != "" {
		id.user, id.realUser = proxy, id.user
	}
	return id, nil
}

// FromTokens returns the identity of a process inside a container.
func FromTokens(user string, creds token.Credentials, cfg *conf.Config) *Identity {
	return &Identity{cfg: cfg, user: user, tokens: creds.Without(), inContainer: true}
}

// User returns the short name of the user on whose behalf calls are made.
func (id *Identity) User() string { return id.user }

// Secure reports whether the cluster is configured for Kerberos.
func (id *Identity) Secure() bool {
	return strings.EqualFold(id.cfg.Get("hadoop.security.authentication"), "kerberos")
}

// HasKerberos reports whether there is a Kerberos login, without which no delegation token is issued.
func (id *Identity) HasKerberos() bool { return false }

// Credentials returns a copy of the tokens and secrets that the identity was given.
func (id *Identity) Credentials() token.Credentials { return id.tokens.Without() }
