package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/store"
	"bobbin/internal/wire/kms"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/web"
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
	files, paths := c.FS.With(ctx), touchedPaths(plan, spec)
	if fetched, err = files.DelegationTokens(renewer, paths...); err != nil {
		return creds, nil, err
	}
	fetched = append(fetched, logToken(files, logFolder(plan.Job.Props.Read()), renewer, paths)...)
	for _, t := range fetched {
		creds.Add(t)
	}
	servers, err := files.KeyServers(renewer, paths...)
	if err == nil {
		err = addKeyTokens(ctx, &creds, servers, identity, c.Props)
	}
	if spec.JavaArgs == nil {
		if err != nil && ctx.Err() == nil { // bobbin itself reads no encrypted file
			slog.Warn(fmt.Sprintf("The job's programs will not be able to use encryption zones: %v", err))
		}
		return creds, fetched, context.Cause(ctx)
	} else if err != nil {
		return creds, fetched, err
	}
	// The streaming jar has no Kerberos login with which to submit its job.
	submitter, err := manager.DelegationToken(ctx)
	if err != nil {
		return creds, fetched, fmt.Errorf("the launcher needs a token of the ResourceManager's: %w", err)
	}
	creds.Add(submitter)
	return creds, fetched, nil
}

// touchedPaths has a path on every file system that the job uses.
func touchedPaths(plan *Plan, spec *staging.Spec) []string {
	paths := append([]string{"/", spec.Record, plan.Job.Output}, plan.Job.Props.Read().List("mapreduce.job.hdfs-servers")...)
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

// logFolder is where NodeManagers put a job's logs, or "". They write in the first of the formats
// (LogAggregationFileController.extractRemoteRootLogDir).
func logFolder(r *conf.Reader) string {
	if !r.Bool("yarn.log-aggregation-enable", false) {
		return ""
	}
	format := append(r.List("yarn.log-aggregation.file-formats"), "TFile")[0]
	return cmp.Or(r.String("yarn.log-aggregation."+format+".remote-app-log-dir", ""), r.String("yarn.nodemanager.remote-app-log-dir", "/tmp/logs"))
}

// logToken returns the log folder's token, unless its store is one of those of paths. A job can run
// without, so a failure is a warning, as in YarnClientImpl.submitApplication.
func logToken(files *store.FS, folder, renewer string, paths []string) []token.Token {
	if folder == "" {
		return nil
	}
	covered, _ := files.Stores(paths...) // an error has ended the submission already
	needed, err := files.Stores(folder)
	var tokens []token.Token
	if slices.ContainsFunc(needed, func(name string) bool { return !slices.Contains(covered, name) }) {
		tokens, err = files.DelegationTokens(renewer, folder)
	}
	if err != nil {
		slog.Warn(fmt.Sprintf("The job's logs may not be kept in %s: %v", folder, err))
	}
	return tokens
}

// addKeyTokens adds a token of each key server that creds has none of.
func addKeyTokens(ctx context.Context, creds *token.Credentials, servers []store.KeyServer, identity *login.Identity, props *conf.Config) error {
	var failures []error
	for _, server := range servers {
		if _, held := creds.Tokens[server.Provider]; held {
			continue
		}
		request := kms.Request{Provider: server.Provider, Renewer: server.Renewer, DoAs: identity.ActsFor(), Negotiate: identity.Negotiate}
		var err error
		if strings.HasPrefix(server.Provider, "kms://https@") {
			if request.Transport, err = web.Transport(props); err != nil {
				return err
			}
		}
		keys, first, err := kms.Token(ctx, request)
		if failures = append(failures, err); err == nil {
			creds.Add(keys)
			creds.Tokens[identity.TokenService(first)] = keys
		}
	}
	return errors.Join(failures...)
}

// checkLauncherTokens is for a client that has only tokens itself, as under a workflow's launcher.
func checkLauncherTokens(creds token.Credentials) error {
	if len(creds.OfKind(token.KindRM)) == 0 {
		return fmt.Errorf("a job that is handed to Hadoop's streaming jar needs a Kerberos login, or else an %s among the delegation tokens", token.KindRM)
	}
	return nil
}
