package yarn

import (
	"math"
	"net"
	"slices"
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

// Settings say where the ResourceManagers are.
type Settings struct{ forClients, forMasters login.Endpoint }

// ReadSettings reads them.
func ReadSettings(r *conf.Reader) Settings {
	return Settings{forClients(r), forMasters(r)}
}

// Addresses returns the host:port of each ResourceManager.
func (s Settings) Addresses() []string { return slices.Clone(s.forClients.Addresses) }

func forClients(r *conf.Reader) login.Endpoint {
	return resourceManager(r, "ApplicationClientProtocolPB", "yarn.resourcemanager.address", "8032")
}

func forMasters(r *conf.Reader) login.Endpoint {
	return resourceManager(r, "ApplicationMasterProtocolPB", "yarn.resourcemanager.scheduler.address", "8030")
}

// resourceManager describes one port of the ResourceManagers, following HAUtil.
func resourceManager(r *conf.Reader, protocol, key, port string) login.Endpoint {
	e := login.Endpoint{Server: "ResourceManager", Protocol: protocolPrefix + protocol, Setting: key, RetryFor: math.MaxInt64}
	if wait := r.Int64("yarn.resourcemanager.connect.max-wait.ms", 900_000); wait >= 0 {
		e.RetryFor = time.Duration(max(1, wait)) * time.Millisecond
	}
	if !r.Bool("yarn.resourcemanager.ha.enabled", false) {
		e.Addresses = []string{withPort(r.String(key, r.String(rmHostKey, "0.0.0.0")), port)}
		return e
	}
	e.Setting += ".<id>"
	for _, id := range r.List("yarn.resourcemanager.ha.rm-ids") {
		address := r.String(key+"."+id, r.String(rmHostKey+"."+id, ""))
		if address == "" {
			r.Reject(rmHostKey+"."+id, "set, or else "+key+"."+id+", for each of yarn.resourcemanager.ha.rm-ids")
		}
		e.Addresses = append(e.Addresses, withPort(address, port))
	}
	if len(e.Addresses) == 0 {
		r.Reject("yarn.resourcemanager.ha.rm-ids", "the names of the ResourceManagers, since yarn.resourcemanager.ha.enabled is true")
	}
	return e
}

func withPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), port)
}
