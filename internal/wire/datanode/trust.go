package datanode

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"bobbin/conf"
)

const (
	resolverSetting = "dfs.trustedchannel.resolver.class"
	resolverPackage = "org.apache.hadoop.hdfs.protocol.datatransfer."
)

// Trust says which connections go without a handshake, as WhitelistBasedTrustedChannelResolver does.
// A nil Trust trusts none.
type Trust struct {
	unsupported              string // the class of any other resolver
	hostname                 string // stands for this machine, whichever interface a connection uses
	serverFiles, clientFiles []string
	keepFor                  time.Duration

	mu      sync.Mutex
	readAt  time.Time
	servers []netip.Prefix // nil if this machine is not trusted itself
}

// ReadTrust reads the settings, and no list yet.
func ReadTrust(r *conf.Reader) *Trust {
	switch class := r.String(resolverSetting, ""); class {
	case "", resolverPackage + "TrustedChannelResolver":
		return nil
	case resolverPackage + "WhitelistBasedTrustedChannelResolver":
	default:
		return &Trust{unsupported: class}
	}
	t := &Trust{keepFor: time.Hour}
	t.hostname, _ = os.Hostname()
	fixed, variable := "/etc/hadoop/fixedwhitelist", ""
	// The client's lists default to the server's.
	files := func(side, defaultVariable string) []string {
		prefix := "dfs.datatransfer." + side
		fixed = r.String(prefix+".fixedwhitelist.file", fixed)
		if r.Bool(prefix+".variablewhitelist.enable", false) {
			variable = r.String(prefix+".variablewhitelist.file", cmp.Or(variable, defaultVariable))
			t.keepFor = min(t.keepFor, time.Duration(r.Int(prefix+".variablewhitelist.cache.secs", 3600))*time.Second)
		}
		return []string{fixed, variable}
	}
	t.serverFiles = files("server", "/etc/hadoop/whitelist")
	t.clientFiles = files("client", "")
	return t
}

// covers reports whether both this machine and a DataNode are trusted.
func (t *Trust) covers(ctx context.Context, node netip.Addr) bool {
	if t == nil || t.unsupported != "" {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.readAt) >= t.keepFor {
		ctx = context.WithoutCancel(ctx) // the answer is kept for other callers
		t.readAt, t.servers = time.Now(), nil
		if listed(readLists(ctx, t.clientFiles), resolve(ctx, t.hostname)) {
			t.servers = readLists(ctx, t.serverFiles)
		}
	}
	return listed(t.servers, node.Unmap())
}

// advice is for a handshake that failed.
func (t *Trust) advice() string {
	switch {
	case t == nil:
		return "check dfs.data.transfer.protection"
	case t.unsupported != "":
		return fmt.Sprintf("%s is %s, which bobbin does not support: if that trusts this machine, have the site use WhitelistBasedTrustedChannelResolver",
			resolverSetting, t.unsupported)
	}
	return fmt.Sprintf("check dfs.data.transfer.protection, and that this machine has the DataNodes' %s for %s", t.serverFiles[0], resolverSetting)
}

func listed(list []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(list, func(p netip.Prefix) bool { return p.Contains(address) })
}

// readLists reads a host, an address or a range from each line. A file that cannot be read is empty
// (FileBasedIPList), and 127.0.0.1 is always listed (CombinedIPWhiteList).
func readLists(ctx context.Context, files []string) []netip.Prefix {
	list := []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	for _, file := range files {
		text, _ := os.ReadFile(file)
		lines := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
		for _, line := range lines {
			if line == "*" && len(lines) == 1 {
				list = append(list, netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0"))
			} else if network, err := netip.ParsePrefix(line); err == nil {
				list = append(list, network)
			} else if address := resolve(ctx, line); address.IsValid() {
				list = append(list, netip.PrefixFrom(address, address.BitLen()))
			}
		}
	}
	return list
}

// resolve prefers IPv4, as Java does. It gives the zero address for an unknown host.
func resolve(ctx context.Context, host string) netip.Addr {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if len(addresses) == 0 {
		return netip.Addr{}
	}
	return addresses[max(0, slices.IndexFunc(addresses, func(a netip.Addr) bool { return a.Unmap().Is4() }))].Unmap()
}
