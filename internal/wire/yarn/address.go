package yarn

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/internal/wire/login"
)

const (
	protocolPrefix = "org.apache.hadoop.yarn.api."
	rmPrincipalKey = "yarn.resourcemanager.principal"
	rmHostKey      = "yarn.resourcemanager.hostname"
)

// resourceManager describes one port of the ResourceManagers, following HAUtil.
func resourceManager(cfg *conf.Config, protocol, key, port string) (login.Endpoint, error) {
	r := cfg.Read()
	e := login.Endpoint{Server: "ResourceManager", Protocol: protocolPrefix + protocol, Setting: key, RetryFor: math.MaxInt64}
	if wait := r.Int64("yarn.resourcemanager.connect.max-wait.ms", 900_000); wait >= 0 {
		e.RetryFor = time.Duration(max(1, wait)) * time.Millisecond
	}
	if !r.Bool("yarn.resourcemanager.ha.enabled", false) {
		e.Addresses = []string{withPort(cmp.Or(cfg.Get(key), cfg.Get(rmHostKey), "0.0.0.0"), port)}
		return e, r.Err()
	}
	e.Setting += ".<id>"
	for _, id := range r.List("yarn.resourcemanager.ha.rm-ids") {
		address := cmp.Or(cfg.Get(key+"."+id), cfg.Get(rmHostKey+"."+id))
		if address == "" {
			return e, fmt.Errorf("ResourceManager %s has no address: set %s.%[1]s or %[3]s.%[1]s", id, rmHostKey, key)
		}
		e.Addresses = append(e.Addresses, withPort(address, port))
	}
	if len(e.Addresses) == 0 {
		return e, fmt.Errorf("yarn.resourcemanager.ha.enabled is true but no ResourceManager is named: set yarn.resourcemanager.ha.rm-ids")
	}
	return e, r.Err()
}

func withPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), port)
}
