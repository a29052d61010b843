package store

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/wire/namenode"
	"bobbin/internal/wire/token"
)

// DelegationTokens returns one token for each HDFS that paths lead to, with its
// service filled in, and none on a cluster without security. Like TokenCache, it
// passes on a token that the identity came with instead of fetching another.
func (f *FS) DelegationTokens(renewer string, paths ...string) ([]token.Token, error) {
	roots, err := f.hdfsRoots(paths)
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	if id, err := f.identity(); err != nil || !id.Secure() {
		return nil, err
	}
	var tokens []token.Token
	seen := map[volume]bool{}
	for _, root := range roots {
		v, err := f.volume(root)
		if err == nil && !seen[v] {
			seen[v] = true
			var t token.Token
			if t, err = f.tokenFor(v.(*remote).client, f.renewerFor(root, renewer)); err == nil {
				tokens = append(tokens, t)
			}
		}
		if err != nil && !errors.Is(err, namenode.ErrNoTokens) {
			return nil, errors.Join(fmt.Errorf("getting a delegation token for %s: %w", root.Root(), err), f.CancelTokens(tokens))
		}
	}
	return tokens, nil
}

// renewerFor is empty for a file system that the ResourceManager cannot reach.
func (f *FS) renewerFor(root fspath.Path, renewer string) string {
	host, _, _ := strings.Cut(root.Authority, ":")
	if slices.Contains(f.cfg.Read().List("mapreduce.job.hdfs-servers.token-renewal.exclude"), host) {
		return ""
	}
	return renewer
}

func (f *FS) tokenFor(client *namenode.Client, renewer string) (token.Token, error) {
	if t, ok := client.HeldToken(); ok {
		return t, nil
	}
	t, err := client.NewToken(renewer)
	if err == nil {
		f.issuers.Store(string(t.Identifier), client)
	}
	return t, err
}

func (f *FS) hdfsRoots(paths []string) ([]fspath.Path, error) {
	var roots []fspath.Path
	for _, name := range paths {
		p, err := f.qualify(name)
		if err != nil {
			return nil, err
		}
		if p.Scheme != "viewfs" {
			roots = append(roots, p)
			continue
		}
		table, err := f.mountTable(p)
		if err != nil {
			return nil, err
		}
		roots = append(roots, table.targets(p)...)
	}
	return slices.DeleteFunc(roots, func(p fspath.Path) bool { return p.Scheme != "hdfs" }), nil
}

// targets are the real paths that a path or pattern can lead to.
func (t *mountTable) targets(p fspath.Path) []fspath.Path {
	if i := strings.IndexAny(p.Name, `*?[{\`); i >= 0 {
		p.Name = path.Dir(p.Name[:i])
	}
	var targets []fspath.Path
	if at := t.resolve(p); at.volume == nil {
		targets = append(targets, at.real)
	} else if t.fallback != nil {
		targets = append(targets, *t.fallback)
	}
	for _, source := range slices.Sorted(maps.Keys(t.links)) {
		if rest, ok := fspath.Below(p.Name, source); ok && rest != "" {
			targets = append(targets, t.links[source])
		}
	}
	return targets
}

// CancelTokens cancels those of tokens that this FS fetched.
func (f *FS) CancelTokens(tokens []token.Token) error {
	var errs []error
	for _, t := range tokens {
		if client, ok := f.issuers.LoadAndDelete(string(t.Identifier)); ok {
			if err := client.(*namenode.Client).CancelToken(t); err != nil {
				errs = append(errs, fmt.Errorf("cancelling the %s: %w", t, err))
			}
		}
	}
	return errors.Join(errs...)
}
