//go:build integration

package integration

import (
	"bytes"
	"os"
	"testing"
	"time"
)

func TestOracleKDCRenewal(t *testing.T) {
	k := startKDC(t, "A.TEST")
	k.add("svc/host@A.TEST", "")
	k.admin("A.TEST", "modprinc -maxrenewlife 1h krbtgt/A.TEST@A.TEST")
	k.run("kinit", "-r", "1h", "-kt", k.add("brief@A.TEST", "-maxlife 4s -maxrenewlife 1h"), "brief")
	written, err := os.ReadFile(k.path("cache"))
	k.check(err)
	login, err := k.login("", "")
	k.check(err)
	// The first connection sees the older ticket in the cache, and none is made while that expires.
	for _, idle := range []time.Duration{2500 * time.Millisecond, 5 * time.Second} {
		time.Sleep(idle)
		_, err = login.Open(t.Context(), "svc", "host", "")
		k.check(err)
	}
	k.wantError(k.reach("", "", "host"), "expired at")
	if now, _ := os.ReadFile(k.path("cache")); !bytes.Equal(now, written) {
		t.Error("the cache was written to")
	}
}
