package namenode

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"

	"bobbin/conf"
)

const defaultPort = "8020"

// A service is where a nameservice's NameNodes are.
type service struct {
	addresses []string
	setting   string // where the addresses came from, for messages
	logical   string // the service name of its tokens, if it is highly available
}

func findService(cfg *conf.Config, authority string, dns resolver) (service, error) {
	name := strings.TrimSuffix(authority, ":"+defaultPort)
	addressKey := "dfs.namenode.rpc-address." + name
	ids := cfg.Read().List("dfs.ha.namenodes." + name)
	switch {
	case len(ids) > 0:
		s := service{setting: addressKey + ".*", logical: "ha-hdfs:" + name}
		for _, id := range ids {
			address := cfg.Get(addressKey + "." + id)
			if address == "" {
				return s, fmt.Errorf("dfs.ha.namenodes.%s lists %s, but %s.%s is not set; copy the cluster's hdfs-site.xml", name, id, addressKey, id)
			}
			s.addresses = append(s.addresses, withPort(address))
		}
		err := s.arrange(cfg.Read(), name, dns)
		return s, err
	case cfg.Get(addressKey) != "":
		return service{addresses: []string{withPort(cfg.Get(addressKey))}, setting: addressKey}, nil
	case slices.Contains(cfg.Read().List("dfs.nameservices"), name) && !strings.Contains(name, "."):
		return service{}, fmt.Errorf("the nameservice %s has no NameNodes: set dfs.ha.namenodes.%s or %s", name, name, addressKey)
	}
	return service{addresses: []string{withPort(authority)}, setting: "the path or fs.defaultFS"}, nil
}

func withPort(address string) string {
	address = strings.TrimPrefix(address, "hdfs://")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + defaultPort
	}
	return address
}

// A resolver is the part of net.Resolver that is used here.
type resolver interface {
	LookupHost(ctx context.Context, host string) ([]string, error)
	LookupAddr(ctx context.Context, address string) ([]string, error)
}

// arrange follows AbstractNNFailoverProxyProvider.getProxyAddresses. One name may stand for several
// servers, and a random order spreads clients over Routers.
func (s *service) arrange(r *conf.Reader, name string, dns resolver) error {
	const prefix = "dfs.client.failover."
	if r.Bool(prefix+"resolve-needed."+name, false) {
		const stock = "org.apache.hadoop.net.DNSDomainNameResolver"
		if class := r.String(prefix+"resolver.impl."+name, stock); class != stock {
			return fmt.Errorf("%sresolver.impl.%s is %s, and bobbin finds NameNodes only by DNS: list them in dfs.ha.namenodes.%[2]s, "+
				"and set %[1]sresolve-needed.%[2]s to false", prefix, name, class)
		}
		var all []string
		for _, address := range s.addresses {
			all = append(all, expand(address, r.Bool(prefix+"resolver.useFQDN."+name, true), dns)...)
		}
		s.addresses = all
	}
	if r.Bool(prefix+"random.order."+name, r.Bool(prefix+"random.order", true)) {
		rand.Shuffle(len(s.addresses), func(i, j int) { s.addresses[i], s.addresses[j] = s.addresses[j], s.addresses[i] })
	}
	return r.Err()
}

// expand gives each server behind an address, by its own name if Kerberos is to know it. An address
// that does not resolve is kept, for the first call to try again and report.
func expand(address string, byName bool, dns resolver) []string {
	host, port, _ := net.SplitHostPort(address)
	hosts, err := dns.LookupHost(context.Background(), host)
	if err != nil {
		return []string{address}
	}
	for i, host := range hosts {
		if byName {
			if names, _ := dns.LookupAddr(context.Background(), host); len(names) > 0 {
				host = strings.TrimSuffix(names[0], ".")
			}
		}
		hosts[i] = net.JoinHostPort(host, port)
	}
	return hosts
}
