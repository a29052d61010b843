package pipeline

import (
	"crypto/rand"
	"os"
	"strings"
	"time"
)

const (
	heartbeatInterval = 20 * time.Second
	// staleAfter is how long a holder may be silent. A wrong guess costs that run its work, but no data.
	staleAfter = 3 * time.Minute
)

// holder is a run that holds, or held, a workspace.
type holder struct {
	Version  int
	Host     string
	Machine  string // tells whose process IDs PID is among
	PID      int
	Started  time.Time
	Seen     time.Time
	Released bool
}

func newToken() string { return strings.ToLower(rand.Text()[:12]) }

func thisProcess() holder {
	host, _ := os.Hostname()
	// On Linux, machines and containers that share a host name differ in these.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	machine := host + " " + strings.TrimSpace(string(boot)) + " " + namespace
	return holder{Version: holderVersion, Host: host, Machine: machine, PID: os.Getpid(), Started: time.Now()}
}

// gone reports whether the run judging may take h's place.
func (h holder) gone(judge holder) bool {
	return h.Released || time.Since(h.Seen) > staleAfter || h.Machine == judge.Machine && !processExists(h.PID)
}
