package yarn

import (
	"context"
	"fmt"
	"strings"

	"bobbin/internal/hadooppb"
	"bobbin/internal/ipc"
	"bobbin/internal/security"
	"bobbin/internal/token"
)

// Renewer returns the ResourceManager's principal, which must be named as the renewer of every
// delegation token that an application carries.
func (c *Client) Renewer() (string, error) {
	principal := c.cfg.Get(rmPrincipalKey)
	if principal == "" {
		return "", fmt.Errorf("%s is not set, so nobody could renew the job's tokens: copy it from the cluster's yarn-site.xml", rmPrincipalKey)
	}
	return security.ServerPrincipal(principal, c.addresses[0]), nil
}

// DelegationToken returns a token with which a container can submit applications as this user.
// It needs a Kerberos login.
func (c *Client) DelegationToken(ctx context.Context) (token.Token, error) {
	return c.fetchToken(ctx, c.rm, c.addresses)
}

// HistoryToken returns a token for the job history server, which Hadoop's own job client demands
// once it holds a DelegationToken. The result is false if no history server is configured.
func (c *Client) HistoryToken(ctx context.Context) (token.Token, bool, error) {
	const key = "mapreduce.jobhistory.address"
	address := c.cfg.Get(key)
	if address == "" {
		return token.Token{}, false, nil
	}
	addresses := []string{withPort(address, "10020")}
	server, err := c.id.Connect(security.Endpoint{
		Server:       "job history server",
		Protocol:     "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB",
		Addresses:    addresses,
		Setting:      key,
		PrincipalKey: "mapreduce.jobhistory.principal",
	})
	if err != nil {
		return token.Token{}, false, err
	}
	defer server.Close()
	t, err := c.fetchToken(ctx, server, addresses)
	return t, err == nil, err
}

func (c *Client) fetchToken(ctx context.Context, issuer *ipc.Client, addresses []string) (token.Token, error) {
	renewer, err := c.Renewer()
	if err != nil {
		return token.Token{}, err
	}
	var reply hadooppb.TokenReply
	if err := issuer.Call(ctx, "getDelegationToken", &hadooppb.TokenRequest{Renewer: &renewer}, &reply); err != nil {
		return token.Token{}, fmt.Errorf("getting a delegation token: %w", err)
	}
	// The issuer does not know by what name its clients reach it.
	t := token.FromProto(reply.Token)
	t.Service = strings.Join(convert(addresses, c.id.TokenService), ",")
	return t, nil
}
