//go:build integration

package integration

import (
	"bytes"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
)

// submitter returns the user that the ResourceManager sees behind the probe.
func (p yarnProbe) submitter() string {
	p.Helper()
	app, err := p.submit(yarn.Submission{Master: yarn.Launch{Command: "true"}})
	p.check(err)
	report, err := p.client.Report(p.Context(), app)
	p.check(err)
	if report.User != p.id.User() {
		p.Errorf("the ResourceManager sees %s and bobbin %v", report.User, p.id)
	}
	return report.User
}

func TestSimpleProxyUser(t *testing.T) {
	c := useCluster(t, "simple").With("HADOOP_PROXY_USER=bob")
	if user := newYARNProbe(t, c.As("gateway")).submitter(); user != "bob" {
		t.Errorf("submitted as %s", user)
	}
	p := newYARNProbe(t, c)
	_, err := p.client.Nodes(t.Context())
	p.wantError(err, "impersonate", "HADOOP_PROXY_USER")
}

func TestKerberosLogins(t *testing.T) {
	c := useCluster(t, "kerberos")
	noCache := c.With("KRB5CCNAME=FILE:" + filepath.Join(t.TempDir(), "absent"))

	p := newYARNProbe(t, c)
	var creds token.Credentials
	delegated, err := p.client.DelegationToken(t.Context())
	p.check(err)
	creds.Add(delegated)
	tokenFile := filepath.Join(t.TempDir(), "tokens")
	p.check(os.WriteFile(tokenFile, creds.Marshal(), 0o600))

	for _, login := range []struct {
		name, user string
		cluster    *testCluster
	}{
		{"cache", "alice", c},
		{"keytab", "bob", noCache.With("BOBBIN_KEYTAB=" + c.As("bob").Keytab())},
		{"proxy", "bob", c.As("gateway").With("HADOOP_PROXY_USER=bob")},
		{"token", "alice", noCache.With("HADOOP_TOKEN_FILE_LOCATION=" + tokenFile)},
	} {
		t.Run(login.name, func(t *testing.T) {
			if user := newYARNProbe(t, login.cluster).submitter(); user != login.user {
				t.Errorf("submitted as %s", user)
			}
		})
	}

	// The ResourceManager renews an application's tokens before it accepts it.
	_, err = p.submit(yarn.Submission{Master: yarn.Launch{Command: "true", Credentials: creds}})
	p.check(err)

	delegated.Password[0]++
	p.check(os.WriteFile(tokenFile, creds.Marshal(), 0o600))
	_, err = newYARNProbe(t, noCache.With("HADOOP_TOKEN_FILE_LOCATION="+tokenFile)).client.Nodes(t.Context())
	p.wantError(err, "RM_DELEGATION_TOKEN was refused")
}

func TestKerberosWrongSettings(t *testing.T) {
	c := useCluster(t, "kerberos")
	otherLevel := "integrity"
	if newYARNProbe(t, c).cfg.Get("hadoop.rpc.protection") == otherLevel {
		otherLevel = "privacy"
	}
	for setting, remedy := range map[string]string{
		"hadoop.security.authentication=simple":               "run kinit",
		"hadoop.rpc.protection=" + otherLevel:                 "set it to the cluster's value",
		"yarn.resourcemanager.principal=nn/_HOST@BOBBIN.TEST": "yarn.resourcemanager.principal gives nn/localhost",
		"yarn.resourcemanager.principal.pattern=nn/*":         "does not match",
	} {
		p := newYARNProbe(t, c, setting)
		_, err := p.client.Nodes(t.Context())
		p.wantError(err, remedy)
	}
}

// recordTraffic returns the address of a relay to target, and what has passed it in each direction.
func recordTraffic(t *testing.T, target string) (address string, sent, received *liveOutput) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	sent, received = &liveOutput{}, &liveOutput{}
	pass := func(to, from net.Conn, record io.Writer) {
		defer to.Close()
		_, _ = io.Copy(to, io.TeeReader(from, record))
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", target); err == nil {
				go pass(far, near, sent)
				go pass(near, far, received)
			}
		}
	}()
	return strings.Replace(listener.Addr().String(), "127.0.0.1", "localhost", 1), sent, received
}

// The server would also accept requests in clear, so only the bytes show that they are wrapped.
func TestKerberosRPCProtection(t *testing.T) {
	site := newYARNProbe(t, useCluster(t, "kerberos")).cfg
	const clientKey, masterKey = "yarn.resourcemanager.address", "yarn.resourcemanager.scheduler.address"
	clientRelay, byKerberos, toClient := recordTraffic(t, site.Get(clientKey))
	masterRelay, byToken, _ := recordTraffic(t, site.Get(masterKey))
	p := newYARNProbe(t, useCluster(t, "kerberos"), clientKey+"="+clientRelay, masterKey+"="+masterRelay)
	m, app := p.becomeMaster()
	p.runContainer(m, p.grant(m, oneContainer(1)), yarn.Launch{})
	p.finish(m, app)
	_, err := p.submit(yarn.Submission{Master: yarn.Launch{Command: "true", Credentials: token.Credentials{Secrets: map[string][]byte{"long": bytes.Repeat([]byte("x"), 200_000)}}}})
	p.check(err)

	private := site.Get("hadoop.rpc.protection") == "privacy"
	for marker, traffic := range map[string]*liveOutput{t.Name(): byKerberos, "ApplicationClientProtocolPB": byKerberos, "PROBE": toClient, "all done": byToken} {
		if inClear := strings.Contains(traffic.String(), marker); inClear == private || traffic.String() == "" {
			t.Errorf("at the level %s, %q in clear: %v", site.Get("hadoop.rpc.protection"), marker, inClear)
		}
	}
}
