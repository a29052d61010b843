package login

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"

	"bobbin/internal/wire/kerberos"
	"bobbin/internal/wire/sasl"
)

// ServerPrincipal fills in the _HOST of a configured principal from a server's address, as
// SecurityUtil.getServerPrincipal does.
func ServerPrincipal(configured, address string) string {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if strings.Contains(configured, "/_HOST") && (host == "" || host == "0.0.0.0") {
		host, _ = os.Hostname()
		host = canonicalHost(host)
	}
	return strings.Replace(configured, "/_HOST", "/"+strings.ToLower(host), 1)
}

// canonicalHost is Java's InetAddress.getCanonicalHostName: the name that the host's address maps
// back to, or else the host as given.
func canonicalHost(host string) string {
	if ip, err := net.ResolveIPAddr("ip", host); err == nil {
		if names, _ := net.LookupAddr(ip.String()); len(names) > 0 {
			return strings.TrimSuffix(names[0], ".")
		}
	}
	return host
}

// openKerberos starts a context with the principal service/host, which the server at address claims.
func (id *Identity) openKerberos(ctx context.Context, key, address, service, host string) (sasl.SecurityContext, error) {
	if id.kerberos == nil {
		return nil, fmt.Errorf("none of the given tokens is for this server, and Kerberos cannot be used: %w", id.noKerberos)
	}
	realm := kerberos.ParsePrincipal(id.cfg.Get(key)).Realm
	if err := id.checkServer(key, address, kerberos.Principal{Name: service + "/" + host, Realm: realm}); err != nil {
		return nil, err
	}
	return id.kerberos.Open(ctx, service, host, realm)
}

// checkServer keeps a server from naming a principal of its own choice, as SaslRpcClient does.
func (id *Identity) checkServer(key, address string, claimed kerberos.Principal) error {
	pattern, set := id.cfg.Lookup(key + ".pattern")
	if !set && key == "dfs.namenode.kerberos.principal" {
		pattern = "*" // the default of hdfs-default.xml, for the sake of other clusters' NameNodes
	}
	if pattern = strings.TrimSpace(pattern); pattern != "" {
		if id.kerberos != nil {
			claimed.Realm = cmp.Or(claimed.Realm, id.kerberos.Principal().Realm)
		}
		if ok, err := regexp.MatchString(globToRegexp(pattern), claimed.String()); err != nil || !ok {
			return fmt.Errorf("the server says that it is %v, which does not match %s.pattern (%s): correct that, or the address", claimed, key, pattern)
		}
		return nil
	}
	configured := id.cfg.Get(key)
	if configured == "" {
		return fmt.Errorf("the server says that it is %v, but %s is not set: copy it from the cluster's configuration", claimed, key)
	}
	isClaimed := func(host string) bool {
		return kerberos.ParsePrincipal(ServerPrincipal(configured, host)).Name == claimed.Name
	}
	if host, _, _ := net.SplitHostPort(address); isClaimed(host) || strings.Contains(configured, "/_HOST") && isClaimed(canonicalHost(host)) {
		return nil
	}
	return fmt.Errorf("the server says that it is %v, but %s gives %s: correct that, or use the server's full host name in its address",
		claimed, key, ServerPrincipal(configured, address))
}

// globToRegexp translates the syntax of Hadoop's GlobPattern.
func globToRegexp(glob string) string {
	return "^(?:" + strings.NewReplacer("*", ".*", "?", ".", "{", "(?:", ",", "|", "}", ")", "[!", "[^",
		".", `\.`, "$", `\$`, "(", `\(`, ")", `\)`, "|", `\|`, "+", `\+`).Replace(glob) + ")$"
}
