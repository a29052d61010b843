package store

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/wire/token"
)

// DelegationTokens returns one token for each store that paths lead to and that needs one, with its
// service filled in, and none on a cluster without security. Like TokenCache, it passes on a token
// that the identity came with instead of fetching another.
func (f *FS) DelegationTokens(renewer string, paths ...string) ([]token.Token, error) {
	roots, err := f.storesOf(paths)
	if err != nil || len(roots) == 0 {
		return nil, err
	}
	if id, err := f.identity(f.ctx); err != nil || !id.Secure() {
		return nil, err
	}
	var tokens []token.Token
	for _, root := range roots {
		t, issued, err := f.tokenFor(root, renewer)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("getting a delegation token for %s: %w", root.Root(), err), f.CancelTokens(tokens))
		} else if issued {
			tokens = append(tokens, t)
		}
	}
	return tokens, nil
}

func (f *FS) tokenFor(root fspath.Path, renewer string) (t token.Token, issued bool, err error) {
	d, err := f.driver(root)
	issuer, ok := d.(tokenIssuer)
	if !ok {
		return t, false, err
	}
	if t, held := issuer.HeldToken(); held {
		return t, true, nil
	}
	if t, issued, err = issuer.NewToken(f.ctx, f.renewerAt(root, renewer)); issued {
		f.issuers.Store(string(t.Identifier), issuer)
	}
	return t, issued, err
}

// renewerAt gives "" for a store that the ResourceManager cannot reach.
func (f *FS) renewerAt(root fspath.Path, renewer string) string {
	if host, _, _ := strings.Cut(root.Authority, ":"); slices.Contains(f.settings.renewalExcluded, host) {
		return ""
	}
	return renewer
}

// A KeyServer is a provider such as kms://https@host:9600/kms, and who may renew its token.
type KeyServer struct{ Provider, Renewer string }

// KeyServers returns those of the stores that paths lead to. What a store says comes before the
// client's files, as in HdfsKMSUtil.getKeyProviderUri.
func (f *FS) KeyServers(renewer string, paths ...string) (servers []KeyServer, err error) {
	roots, err := f.storesOf(paths)
	for _, root := range roots {
		d, err := f.driver(root)
		if err != nil {
			return nil, err
		}
		holder, ok := d.(keyHolder)
		var provider string
		if ok && !f.settings.ownKeyProviderOnly {
			if provider, err = holder.KeyProvider(f.ctx); err != nil {
				return nil, fmt.Errorf("asking %s for its key server: %w", root.Root(), err)
			}
		}
		provider = cmp.Or(provider, f.settings.keyProvider)
		// Other kinds of provider are files, which issue no token.
		if ok && strings.HasPrefix(provider, "kms:") && !slices.ContainsFunc(servers, func(s KeyServer) bool { return s.Provider == provider }) {
			servers = append(servers, KeyServer{provider, f.renewerAt(root, renewer)})
		}
	}
	return servers, err
}

// Stores names the stores from which DelegationTokens would want a token.
func (f *FS) Stores(paths ...string) (names []string, err error) {
	roots, err := f.storesOf(paths)
	for _, root := range roots {
		names = append(names, key(root).Root())
	}
	return names, err
}

// storesOf returns a path on each remote store, of those that have a driver, that paths or patterns
// can lead to.
func (f *FS) storesOf(paths []string) ([]fspath.Path, error) {
	var roots []fspath.Path
	schemes := f.schemes()
	for _, name := range paths {
		p, err := f.qualify(name)
		if err != nil {
			return nil, err
		}
		targets := []fspath.Path{p}
		if p.Scheme == "viewfs" {
			table, err := f.driver(p)
			if err != nil {
				return nil, err
			}
			if i := strings.IndexAny(p.Name, `*?[{\`); i >= 0 {
				p.Name = path.Dir(p.Name[:i])
			}
			targets = table.(mountTable).Targets(p.Name)
		}
		for _, target := range targets {
			seen := slices.ContainsFunc(roots, func(root fspath.Path) bool { return key(root) == key(target) })
			if !seen && target.Scheme != "file" && schemes[target.Scheme] != nil {
				roots = append(roots, target)
			}
		}
	}
	return roots, nil
}

// CancelTokens cancels those of tokens that this FS fetched.
func (f *FS) CancelTokens(tokens []token.Token) error {
	var errs []error
	for _, t := range tokens {
		if issuer, ok := f.issuers.LoadAndDelete(string(t.Identifier)); ok {
			if err := issuer.(tokenIssuer).CancelToken(f.ctx, t); err != nil {
				errs = append(errs, fmt.Errorf("cancelling the %s: %w", t, err))
			}
		}
	}
	return errors.Join(errs...)
}
