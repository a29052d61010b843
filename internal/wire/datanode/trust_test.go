package datanode

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/wire/hdfspb"
)

const (
	whitelist = resolverPackage + "WhitelistBasedTrustedChannelResolver"
	own       = "198.51.100.1"
)

// trustWith takes settings below dfs.datatransfer. The value of one that names a file is its text.
func trustWith(t *testing.T, class string, settings map[string]string) *Trust {
	cfg := conf.New()
	cfg.Set(resolverSetting, class, "the test")
	for name, value := range settings {
		if strings.HasSuffix(name, ".file") {
			file := filepath.Join(t.TempDir(), "list")
			if err := os.WriteFile(file, []byte(value), 0o600); err != nil {
				t.Fatal(err)
			}
			value = file
		}
		cfg.Set("dfs.datatransfer."+name, value, "the test")
	}
	trust := ReadTrust(cfg.Read())
	if trust != nil {
		trust.hostname = own
	}
	return trust
}

func TestWhitelists(t *testing.T) {
	const servers, clients = "server.fixedwhitelist.file", "client.fixedwhitelist.file"
	for i, c := range []struct {
		settings map[string]string
		want     bool
	}{
		{map[string]string{servers: "*\n"}, true},
		{map[string]string{servers: own + "\r\n192.0.2.7\r\n"}, true},
		{map[string]string{servers: "192.0.2.1/29", clients: own}, true},
		{map[string]string{servers: "192.0.2.8/29", clients: "*"}, false},
		{map[string]string{servers: "*", clients: "198.51.100.99"}, false},
		{map[string]string{servers: "", clients: "*", "server.variablewhitelist.file": "192.0.2.7"}, false},
		{map[string]string{servers: "", clients: "*", "server.variablewhitelist.file": "192.0.2.7", "server.variablewhitelist.enable": "true"}, true},
	} {
		if got := trustWith(t, whitelist, c.settings).covers(t.Context(), netip.MustParseAddr("192.0.2.7")); got != c.want {
			t.Errorf("case %d, %v: got %v", i, c.settings, got)
		}
	}

	// A DataNode that trusts the client takes a handshake for a bad request, and hangs up.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			socket.Close()
		}
	}()
	for class, want := range map[string]string{whitelist: "<nil>", "": "check dfs.data.transfer.protection", "com.site.Trust": "com.site.Trust, which bobbin does not support"} {
		d := Dialer{Trust: trustWith(t, class, map[string]string{servers: "*"}), Key: func(*hdfspb.TransferKey) (*hdfspb.TransferKey, error) { return &hdfspb.TransferKey{}, nil }}
		c, err := d.dial(t.Context(), listener.Addr().String(), nil, connectTimeout)
		if err == nil {
			c.Close()
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", class, err, want)
		}
	}
}
