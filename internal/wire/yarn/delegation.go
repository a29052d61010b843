package yarn

import (
	"context"
	"fmt"
	"strings"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
)

// Renewer returns the ResourceManager's principal, which must be named as the renewer of every
// delegation token that an application carries.
func (c *Client) Renewer() (string, error) {
	principal := c.cfg.Get(rmPrincipalKey)
	if principal == "" {
		return "", fmt.Errorf("%s is not set, so nobody could renew the job's tokens: copy it from the cluster's yarn-site.xml", rmPrincipalKey)
	}
	return login.ServerPrincipal(principal, c.addresses[0]), nil
}

// DelegationToken returns a token with which a container can submit applications as this user.
// It needs a Kerberos login.
func (c *Client) DelegationToken(ctx context.Context) (token.Token, error) {
	renewer, err := c.Renewer()
	if err != nil {
		return token.Token{}, err
	}
	var reply hadooppb.TokenReply
	if err := c.rm.Call(ctx, "getDelegationToken", &hadooppb.TokenRequest{Renewer: &renewer}, &reply); err != nil {
		return token.Token{}, fmt.Errorf("getting a delegation token: %w", err)
	}
	// The issuer does not know by what name its clients reach it.
	t := token.FromProto(reply.Token)
	t.Service = strings.Join(convert(c.addresses, c.id.TokenService), ",")
	return t, nil
}
