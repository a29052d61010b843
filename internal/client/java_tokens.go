package client

import (
	"context"
	"fmt"

	"bobbin/internal/token"
)

// javaTokens returns what the streaming jar needs beyond a native job's tokens. It has no Kerberos
// login, so it can fetch none itself.
func (s *Session) javaTokens(ctx context.Context) ([]token.Token, error) {
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	submitter, err := cluster.DelegationToken(ctx)
	if err != nil {
		return nil, fmt.Errorf("the launcher needs a token of the ResourceManager's: %w", err)
	}
	return []token.Token{submitter}, nil
}

// checkLauncherTokens is for a client that has only tokens itself, as under a workflow's launcher.
func checkLauncherTokens(creds token.Credentials) error {
	if len(creds.OfKind(token.KindRM)) == 0 {
		return fmt.Errorf("a job that is handed to Hadoop's streaming jar needs a Kerberos login, or else an %s among the delegation tokens", token.KindRM)
	}
	return nil
}
