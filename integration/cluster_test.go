//go:build integration

package integration

import (
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
)

// These check the cluster itself, since other tests' conclusions rest on it.

func TestSimpleClusterIsFaithful(t *testing.T)     { checkCluster(t, useCluster(t, "simple")) }
func TestKerberosClusterIsFaithful(t *testing.T)   { checkCluster(t, useCluster(t, "kerberos")) }
func TestHAClusterIsFaithful(t *testing.T)         { checkCluster(t, useCluster(t, "ha")) }
func TestProductionClusterIsFaithful(t *testing.T) { checkCluster(t, useCluster(t, "production")) }

func checkCluster(t *testing.T, c *testCluster) {
	t.Run("files come back as written", func(t *testing.T) {
		dir := c.Dir(t)
		content := strings.Repeat("a line\n", 1000)
		c.Put(t, dir+"/a b", content, "blocksize=2048")
		if got := c.Read(t, dir+"/a b"); got != content {
			t.Errorf("read %d bytes that differ from the %d written", len(got), len(content))
		}
		if got := c.List(t, dir); !slices.Equal(got, []string{"a b"}) || c.Exists(t, dir+"/absent") {
			t.Errorf("the folder holds %q", got)
		}
		if !strings.Contains(c.Log(t, "hdfs-audit"), dir) {
			t.Errorf("the audit log does not mention %s", dir)
		}
	})
	t.Run("the user is not the superuser", func(t *testing.T) {
		_, err := c.callWebHDFS(http.MethodPut, c.As("bob").Dir(t)+"/new", "op=MKDIRS", nil)
		if err == nil || !strings.Contains(err.Error(), "Permission denied") {
			t.Errorf("writing in bob's folder gave %v", err)
		}
	})
	t.Run("daemons listen on loopback only", func(t *testing.T) {
		addresses := strings.Fields(c.Control(t, "ports"))
		if !slices.Contains(addresses, "127.0.0.2:21123") {
			t.Errorf("the first node's shuffle port is not among %q", addresses)
		}
		for _, address := range addresses {
			if parsed, err := netip.ParseAddrPort(address); err != nil || !parsed.Addr().IsLoopback() {
				t.Errorf("a daemon listens on %s", address)
			}
		}
	})
}

func TestOracleStockJarRunsLocally(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/in", []byte("b\na\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	localStock(t, "-input", dir+"/in", "-output", dir+"/out", "-mapper", "cat", "-reducer", "cat").OK(t)
	got := invocation{}.Run(t, clusterScript, "--local", "fs", "-cat", dir+"/out/part-00000").OK(t).Stdout
	if want := "a\t\nb\t\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
