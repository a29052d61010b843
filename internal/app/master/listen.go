package master

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/app/control"
)

const portsSetting = "yarn.app.mapreduce.am.job.client.port-range"

func readPorts(r *conf.Reader) (ranges [][2]int) {
	for _, text := range r.List(portsSetting) {
		first, last, isRange := strings.Cut(text, "-")
		if !isRange {
			last = first
		}
		low, lowErr := strconv.ParseUint(cmp.Or(strings.TrimSpace(first), "0"), 10, 16)
		high, highErr := strconv.ParseUint(cmp.Or(strings.TrimSpace(last), "65535"), 10, 16)
		if errors.Join(lowErr, highErr) != nil || low > high {
			r.Reject(portsSetting, "ports or ranges such as 50000-50050,50100")
		}
		ranges = append(ranges, [2]int{int(low), int(high)})
	}
	if ranges == nil {
		return [][2]int{{0, 0}}
	}
	return ranges
}

// listen opens the workers' port within the range that MRAppMaster would keep to.
func listen(host string, secret []byte, ranges [][2]int) (listener *control.Listener, err error) {
	for _, ports := range ranges {
		for port := ports[0]; port <= ports[1]; port++ {
			if listener, err = control.Listen(net.JoinHostPort(bindTo(host), strconv.Itoa(port)), secret); err == nil {
				return listener, nil
			}
		}
	}
	return nil, fmt.Errorf("the master cannot open a port for its workers (see %s): %w", portsSetting, err)
}

// bindTo is every address, as in TaskAttemptListenerImpl, since the node's name may mean another of them
// elsewhere. A node that goes by a loopback address has no other nodes to be reached from.
func bindTo(host string) string {
	if net.ParseIP(host).IsLoopback() {
		return host
	}
	return ""
}

// addressesOf lists what a worker tries: the node's name, and then what that means here, for nodes that
// do not know it.
func addressesOf(host string, resolved []string, port int) string {
	addresses := []string{net.JoinHostPort(host, strconv.Itoa(port))}
	for _, ip := range resolved {
		if address := net.JoinHostPort(ip, strconv.Itoa(port)); !net.ParseIP(ip).IsLoopback() && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return strings.Join(addresses, ",")
}
