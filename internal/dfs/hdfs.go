package dfs

import (
	"context"
	"errors"

	"bobbin/conf"
	"bobbin/internal/fspath"
	"bobbin/internal/security"
	"bobbin/internal/token"
)

var errNoHDFS = errors.New("this build has no HDFS client")

func newHDFS(context.Context, *conf.Config, *security.Identity, fspath.Path) (volume, error) {
	return nil, errNoHDFS
}

// DelegationTokens returns one token for each HDFS that paths lead to.
func (f *FS) DelegationTokens(renewer string, paths ...string) ([]token.Token, error) {
	return nil, errNoHDFS
}

// CancelTokens cancels those of tokens that this FS fetched.
func (f *FS) CancelTokens(tokens []token.Token) error { return errNoHDFS }
