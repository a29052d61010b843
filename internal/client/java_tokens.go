package client

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bobbin/internal/task/shuffle"
	"bobbin/internal/wire/kms"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
)

// addJavaTokens adds what the streaming jar needs beyond a native job's tokens. It has no Kerberos
// login, so it can fetch none itself.
func (s *Session) addJavaTokens(ctx context.Context, creds *token.Credentials, identity *login.Identity, cluster *yarn.Client, renewer string) error {
	submitter, err := cluster.DelegationToken(ctx)
	if err != nil {
		return fmt.Errorf("the launcher needs a token of the ResourceManager's: %w", err)
	}
	creds.Add(submitter)

	provider := cmp.Or(s.Props.Get("hadoop.security.key.provider.path"), s.Props.Get("dfs.encryption.key.provider.uri"))
	if !strings.HasPrefix(provider, "kms:") {
		return nil
	}
	request := kms.Request{Provider: provider, Renewer: renewer, DoAs: identity.ActsFor(), Negotiate: identity.Negotiate}
	if strings.HasPrefix(provider, "kms://https@") {
		if request.Transport, err = shuffle.SiteTransport(s.Props); err != nil {
			return err
		}
	}
	keys, first, err := kms.Token(ctx, request)
	if err != nil {
		return err
	}
	creds.Add(keys)
	creds.Tokens[identity.TokenService(first)] = keys
	return nil
}

// checkLauncherTokens is for a client that has only tokens itself, as under a workflow's launcher.
func checkLauncherTokens(creds token.Credentials) error {
	if len(creds.OfKind(token.KindRM)) == 0 {
		return fmt.Errorf("a job that is handed to Hadoop's streaming jar needs a Kerberos login, or else an %s among the delegation tokens", token.KindRM)
	}
	return nil
}
