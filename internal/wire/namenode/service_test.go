package namenode

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
)

type zone map[string][]string

func (z zone) LookupHost(_ context.Context, name string) ([]string, error) {
	if z[name] == nil {
		return nil, errors.New("no such host")
	}
	return slices.Clone(z[name]), nil
}

func (z zone) LookupAddr(ctx context.Context, address string) ([]string, error) {
	return z.LookupHost(ctx, address)
}

func TestNameNodesAreResolvedAndShuffled(t *testing.T) {
	const (
		prefix           = "dfs.client.failover."
		inOrder, resolve = prefix + "random.order=false", prefix + "resolve-needed.ns=true"
	)
	dns := zone{"pool": {"192.0.2.1", "192.0.2.2"}, "192.0.2.1": {"first.test."}}
	for _, c := range []struct{ settings, want string }{
		{"", "pool:1 spare:2 | spare:2 pool:1"},
		{inOrder, "pool:1 spare:2"},
		{prefix + "random.order.ns=false", "pool:1 spare:2"},
		{inOrder + " " + prefix + "random.order.ns=true", "pool:1 spare:2 | spare:2 pool:1"},
		{inOrder + " " + resolve, "first.test:1 192.0.2.2:1 spare:2"},
		{inOrder + " " + resolve + " " + prefix + "resolver.useFQDN.ns=false", "192.0.2.1:1 192.0.2.2:1 spare:2"},
		{resolve + " " + prefix + "resolver.impl.ns=com.site.Finder", "finds NameNodes only by DNS"},
	} {
		cfg := configure(append(strings.Fields(c.settings), "dfs.ha.namenodes.ns=a,b", "dfs.namenode.rpc-address.ns.a=pool:1", "dfs.namenode.rpc-address.ns.b=spare:2")...)
		orders := map[string]bool{}
		for range 100 {
			s, err := findService(cfg, "ns", dns)
			if err != nil && strings.Contains(err.Error(), c.want) {
				s.addresses = []string{c.want}
			}
			orders[strings.Join(s.addresses, " ")] = true
		}
		if got := strings.Join(slices.Sorted(maps.Keys(orders)), " | "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.settings, got, c.want)
		}
	}
}
