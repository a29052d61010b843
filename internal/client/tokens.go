package client

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"bobbin/conf"
	"bobbin/internal/store"
	"bobbin/internal/wire/token"
	"bobbin/staging"
)

const (
	furtherStoresSetting = "mapreduce.job.hdfs-servers"
	// historyTokenPatience keeps a store that is down from holding up a job.
	historyTokenPatience = 2 * time.Second
)

// credentials returns what the job's containers act with, and the tokens that were fetched for it.
func (c *Client) credentials(ctx context.Context, plan *Plan, spec *staging.Spec) (creds token.Credentials, fetched []token.Token, err error) {
	identity, err := c.Identity(ctx)
	if err != nil {
		return creds, nil, err
	}
	creds = identity.Credentials().Without(token.KindMaster)
	files, paths := c.FS.With(ctx), touchedPaths(plan, spec)
	files.ShareProviders(&creds)
	if !identity.Secure() || !identity.MayGetTokens() {
		if identity.Secure() && spec.JavaArgs != nil {
			return creds, nil, checkLauncherTokens(creds)
		} else if len(creds.OfKind(token.KindKMS)) == 0 {
			paths = nil // there is no spare token to get or to drop
		}
		fetched, err = addKeyTokens(ctx, files, &creds, plan.keyServers, "", paths)
		return creds, fetched, err
	}
	manager, err := c.YARN.Client(ctx)
	if err != nil {
		return creds, nil, err
	}
	renewer, err := manager.Renewer(ctx)
	if err != nil {
		return creds, nil, err
	}
	if fetched, err = files.DelegationTokens(renewer, paths...); err != nil {
		return creds, nil, err
	}
	addSpare := func(files *store.FS, what, folder string) {
		if more := spareToken(files, what, folder, renewer, paths); len(more) > 0 {
			fetched, paths = append(fetched, more...), append(paths, folder)
		}
	}
	addSpare(files, "logs", logFolder(plan.Job.Props.Read()))
	briefly, cancel := context.WithTimeout(ctx, historyTokenPatience)
	defer cancel()
	addSpare(files.With(briefly), "history", plan.Job.Props.HistoryFolder())
	for _, t := range fetched {
		creds.Add(t)
	}
	needed := plan.keyServers
	if spec.JavaArgs != nil { // the jar wants them all
		if needed, err = files.KeyServers(paths...); err != nil {
			return creds, fetched, err
		}
	}
	keyTokens, err := addKeyTokens(ctx, files, &creds, needed, renewer, paths)
	if fetched = append(fetched, keyTokens...); err != nil || spec.JavaArgs == nil {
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
	paths := slices.Concat([]string{"/", spec.Record, plan.Job.Output}, plan.Job.Props.Read().List(furtherStoresSetting), plan.client.FS.ProviderPaths())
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

// spareToken returns the token for the folder of a job's logs or history, unless its store is one of those of paths.
// A job can run without, so a failure is a warning, as in YarnClientImpl.submitApplication.
func spareToken(files *store.FS, what, folder, renewer string, paths []string) []token.Token {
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
		slog.Warn(fmt.Sprintf("The job's %s may not be kept in %s: %v", what, folder, err))
	}
	return tokens
}

// checkLauncherTokens is for a client that has only tokens itself, as under a workflow's launcher.
func checkLauncherTokens(creds token.Credentials) error {
	if len(creds.OfKind(token.KindRM)) == 0 {
		return fmt.Errorf("a job that is handed to Hadoop's streaming jar needs a Kerberos login, or else an %s among the delegation tokens", token.KindRM)
	}
	return nil
}
