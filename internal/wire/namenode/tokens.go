package namenode

import (
	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/hdfspb"
	"bobbin/internal/wire/ipc"
	"bobbin/internal/wire/token"
)

func (c *Client) heldToken(address string) (token.Token, bool) {
	if c.service.logical != "" {
		return c.id.FindToken(token.KindHDFS, c.service.logical, address)
	}
	return c.id.FindToken(token.KindHDFS, address)
}

// HeldToken returns the delegation token that the identity came with, if any.
func (c *Client) HeldToken() (token.Token, bool) { return c.heldToken(c.service.addresses[0]) }

// NewToken fetches a delegation token and names its service as Hadoop would. A NameNode that runs
// without security issues none.
func (c *Client) NewToken(renewer string) (t token.Token, issued bool, err error) {
	var reply hadooppb.TokenReply
	if err := c.call("getDelegationToken", &hadooppb.TokenRequest{Renewer: &renewer}, &reply); err != nil {
		return t, false, err
	}
	if reply.Token == nil {
		return t, false, nil
	}
	t = token.FromProto(reply.Token)
	if t.Service = c.service.logical; t.Service == "" {
		t.Service = c.id.TokenService(c.service.addresses[0])
	}
	return t, true, nil
}

// CancelToken ends a token. One that has already ended is no error.
func (c *Client) CancelToken(t token.Token) error {
	err := c.call("cancelDelegationToken", &hdfspb.CancelRequest{Token: t.Proto()}, &hdfspb.Empty{})
	if ipc.IsRemote(err, "InvalidToken") {
		return nil
	}
	return err
}

// KeyProvider is the address of the nameservice's key server, or "" if the NameNode names none.
func (c *Client) KeyProvider() (string, error) {
	defaults, err := c.serverDefaults()
	return defaults.GetKeyProvider(), err
}
