package login

import (
	"context"
	"errors"
	"strings"
)

// Negotiate returns the proof for a host's web service, to send as "Authorization: Negotiate".
// Hadoop's servers take a bare Kerberos token there.
func (id *Identity) Negotiate(ctx context.Context, host string) ([]byte, error) {
	if id.kerberos == nil {
		return nil, errors.New("a web service needs a Kerberos login")
	}
	opened, err := id.kerberos.Open(ctx, "HTTP", strings.ToLower(host), "")
	if err != nil {
		return nil, err
	}
	return opened.InitialToken(), nil
}

// ActsFor returns the user whom the one who has logged in impersonates, or "".
func (id *Identity) ActsFor() string {
	if id.realUser == "" {
		return ""
	}
	return id.user
}
