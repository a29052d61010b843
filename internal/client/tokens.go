package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/wire/kms"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/web"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

// credentials returns what the job's containers act with, and the tokens that were fetched for it.
func (c *Client) credentials(ctx context.Context, plan *Plan, spec *staging.Spec) (creds token.Credentials, fetched []token.Token, err error) {
	identity, err := c.Identity(ctx)
	if err != nil {
		return creds, nil, err
	}
	creds = identity.Credentials().Without(token.KindMaster)
	if identity.Secure() && !identity.HasKerberos() && spec.JavaArgs != nil {
		return creds, nil, checkLauncherTokens(creds)
	}
	if !identity.Secure() || !identity.HasKerberos() {
		return creds, nil, nil
	}
	manager, err := c.YARN.Client(ctx)
	if err != nil {
		return creds, nil, err
	}
	renewer, err := manager.Renewer()
	if err != nil {
		return creds, nil, err
	}
	fetched, err = c.FS.With(ctx).DelegationTokens(renewer, touchedPaths(plan, spec)...)
	if err == nil && spec.JavaArgs != nil {
		err = c.addJavaTokens(ctx, &creds, identity, manager, renewer)
	}
	for _, t := range fetched {
		creds.Add(t)
	}
	return creds, fetched, err
}

// touchedPaths has a path on every file system that the job, or a NodeManager on its behalf, uses.
func touchedPaths(plan *Plan, spec *staging.Spec) []string {
	paths := append([]string{"/", spec.Record, plan.Job.Output}, plan.settings.tokenPaths...)
	if spec.JavaArgs != nil {
		paths = append(paths, plan.Job.Inputs...)
	}
	for _, resource := range slices.Concat(spec.Shipped, spec.LibJars) {
		paths = append(paths, resource.Path)
	}
	for _, split := range spec.Splits {
		for _, part := range split.Parts {
			paths = append(paths, part.Path)
		}
	}
	return paths
}

// addJavaTokens adds what the streaming jar needs beyond a native job's tokens. It has no Kerberos
// login, so it can fetch none itself.
func (c *Client) addJavaTokens(ctx context.Context, creds *token.Credentials, identity *login.Identity, manager *yarn.Client, renewer string) error {
	submitter, err := manager.DelegationToken(ctx)
	if err != nil {
		return fmt.Errorf("the launcher needs a token of the ResourceManager's: %w", err)
	}
	creds.Add(submitter)

	provider := c.settings.keyProvider
	if !strings.HasPrefix(provider, "kms:") {
		return nil
	}
	request := kms.Request{Provider: provider, Renewer: renewer, DoAs: identity.ActsFor(), Negotiate: identity.Negotiate}
	if strings.HasPrefix(provider, "kms://https@") {
		if request.Transport, err = web.Transport(c.Props); err != nil {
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
