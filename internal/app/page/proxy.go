package page

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"bobbin/conf"
)

// BehindProxy returns a Gate that lets in YARN's web proxy alone, as AmIpFilter does, and only for the job's
// viewers. Unlike AppController it refuses a user who is not named, and keeps to the ACL whether or not
// mapreduce.cluster.acls.enabled is set, since the page has records and stderr.
func BehindProxy(props *conf.Config, owner, node string) Gate {
	r := props.Read()
	hosts, viewers := proxyHosts(r, node), readViewers(r, owner)
	remedy := "Its owner can add you to mapreduce.job.acl-view-job when submitting a job."
	if !strings.EqualFold(r.String("hadoop.security.authentication", "simple"), "kerberos") {
		remedy += " This cluster has no Kerberos: to say who you are, add ?user.name=NAME to this URL."
	}
	return func(request *http.Request) error {
		if !comesFrom(request, hosts) {
			return errors.New("this page is served only through YARN's web proxy: open the application's tracking URL")
		}
		var user string
		if cookie, err := request.Cookie("proxy-user"); err == nil { // WebAppProxyServlet passes on no cookie of the browser's
			user, _ = url.QueryUnescape(cookie.Value)
		}
		if !viewers.include(request.Context(), user) {
			return fmt.Errorf("the user %q may not view this job. %s", user, remedy) //nolint:staticcheck // it is a page of text
		}
		return nil
	}
}

// proxyHosts follows WebAppUtils.getProxyHostsAndPortsForAmFilter. Without a proxy of its own a site has one
// in each ResourceManager.
func proxyHosts(r *conf.Reader, node string) (hosts []string) {
	const prefix = "yarn.resourcemanager."
	addresses := r.List("yarn.web-proxy.address")
	if len(addresses) == 0 {
		suffixes := []string{""}
		if r.Bool(prefix+"ha.enabled", false) {
			suffixes = nil
			for _, id := range r.List(prefix + "ha.rm-ids") {
				suffixes = append(suffixes, "."+id)
			}
		}
		web := prefix + "webapp.address"
		if strings.EqualFold(r.String("yarn.http.policy", ""), "HTTPS_ONLY") {
			web = prefix + "webapp.https.address"
		}
		for _, suffix := range suffixes {
			// A port that is open on every address is reached from the one by which the ResourceManager is known.
			named := []string{r.String(web+suffix, ""), r.String(prefix+"hostname"+suffix, ""), r.String(prefix+"address"+suffix, ""), node}
			addresses = append(addresses, named[max(0, slices.IndexFunc(named, func(address string) bool { return hostIn(address) != "" }))])
		}
	}
	for _, address := range addresses {
		hosts = append(hosts, hostIn(address))
	}
	return hosts
}

// hostIn is "" for an address that names no machine.
func hostIn(address string) string {
	if _, rest, isURL := strings.Cut(address, "://"); isURL {
		address = strings.TrimSuffix(rest, "/")
	}
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	if net.ParseIP(address).IsUnspecified() {
		return ""
	}
	return address
}

func comesFrom(request *http.Request, hosts []string) bool {
	peer, err := netip.ParseAddrPort(request.RemoteAddr)
	return err == nil && slices.ContainsFunc(hosts, func(host string) bool { return hasAddress(request.Context(), host, peer.Addr()) })
}

func hasAddress(ctx context.Context, host string, address netip.Addr) bool {
	known, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	return slices.ContainsFunc(known, func(other netip.Addr) bool { return other.Unmap() == address.Unmap() })
}
