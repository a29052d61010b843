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

const (
	portsSetting     = "yarn.app.mapreduce.am.job.client.port-range"
	pagePortsSetting = "yarn.app.mapreduce.am.webapp.port-range"
)

// readPorts gives the workers' ports, and checks the page's, so that the client does.
func readPorts(r *conf.Reader) [][2]int {
	readRanges(r, pagePortsSetting)
	return readRanges(r, portsSetting)
}

func readRanges(r *conf.Reader, setting string) (ranges [][2]int) {
	for _, text := range r.List(setting) {
		first, last, isRange := strings.Cut(text, "-")
		if !isRange {
			last = first
		}
		low, lowErr := strconv.ParseUint(cmp.Or(strings.TrimSpace(first), "0"), 10, 16)
		high, highErr := strconv.ParseUint(cmp.Or(strings.TrimSpace(last), "65535"), 10, 16)
		if errors.Join(lowErr, highErr) != nil || low > high {
			r.Reject(setting, "ports or ranges such as 50000-50050,50100")
		}
		ranges = append(ranges, [2]int{int(low), int(high)})
	}
	if ranges == nil {
		return [][2]int{{0, 0}}
	}
	return ranges
}

// listen opens the workers' port within the range that MRAppMaster would keep to.
func listen(host string, secret []byte, ranges [][2]int) (*control.Listener, error) {
	listener, err := onFreePort(host, ranges, func(address string) (*control.Listener, error) { return control.Listen(address, secret) })
	if err != nil {
		return nil, fmt.Errorf("the master cannot open a port for its workers (see %s): %w", portsSetting, err)
	}
	return listener, nil
}

func onFreePort[L any](host string, ranges [][2]int, open func(address string) (L, error)) (listener L, err error) {
	for _, ports := range ranges {
		for port := ports[0]; port <= ports[1]; port++ {
			if listener, err = open(net.JoinHostPort(bindTo(host), strconv.Itoa(port))); err == nil {
				return listener, nil
			}
		}
	}
	return listener, err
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
