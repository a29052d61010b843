package security

import (
	"net"
	"os"
	"strings"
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
