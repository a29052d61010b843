package page

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"slices"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"bobbin/conf"
	"bobbin/job/stat"
)

func settings(pairs ...string) *conf.Config {
	props := conf.New()
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		props.Set(name, value, "-D")
	}
	return props
}

func TestOnlyTheTokenLetsIn(t *testing.T) {
	path, gate := BehindToken()
	other, _ := BehindToken()
	for target, allowed := range map[string]bool{path: true, path + "?jobs": true, "/": false, other: false, path[:10]: false, "/?" + path: false} {
		if err := gate(httptest.NewRequest(http.MethodGet, target, nil)); (err == nil) != allowed {
			t.Errorf("%s: %v", target, err)
		}
	}
}

func TestProxyHosts(t *testing.T) {
	const rm = "yarn.resourcemanager."
	ha := []string{rm + "ha.enabled=true", rm + "ha.rm-ids=a, b", rm + "hostname.a=one", rm + "hostname.b=two"}
	for want, given := range map[string][]string{
		"node":     nil,
		"rm":       {rm + "hostname=rm"},
		"rpc":      {rm + "address=rpc:8032", rm + "webapp.address=0.0.0.0:8088"},
		"web":      {rm + "hostname=rm", rm + "webapp.address=web:8088", rm + "webapp.https.address=secure:8090"},
		"secure":   {"yarn.http.policy=https_only", rm + "webapp.address=web:8088", rm + "webapp.https.address=secure:8090"},
		"::1":      {rm + "webapp.address=[::1]:8088"},
		"one web2": append(slices.Clip(ha), rm+"webapp.address.b=web2:8088"),
		"proxy":    append(slices.Clip(ha), "yarn.web-proxy.address= proxy:9046\r\n"),
	} {
		if got := strings.Join(proxyHosts(settings(given...).Read(), "node"), " "); got != want {
			t.Errorf("%q: %s, not %s", given, got, want)
		}
	}
}

func TestWhoMayViewThroughTheProxy(t *testing.T) {
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	group, err := user.LookupGroupId(me.Gid)
	if err != nil {
		t.Fatal(err)
	}
	const view, proxy = "mapreduce.job.acl-view-job=", "192.0.2.1:4000"
	for _, test := range []struct {
		setting, peer, user string
		allowed             bool
	}{
		{view + " ", proxy, "alice", true},
		{view + " ", "[::ffff:192.0.2.1]:4000", "alice", true},
		{view + "*", "192.0.2.2:4000", "alice", false},
		{view + " ", proxy, "Alice", false},
		{view + " ", proxy, "dr.who", false},
		{view + " ", proxy, "", false},
		{view + ", ,", proxy, "", false},
		{"mapreduce.cluster.acls.enabled=false", proxy, "bob", false},
		{view + "*", proxy, "", true},
		{view + "carol,bob", proxy, "bob", true},
		{view + "carol, bob", proxy, "bob", false}, // a group, to Hadoop too
		{view + "bob@CORP", proxy, "bob%40CORP", true},
		{view + " ops,staff", proxy, "bob", true},
		{view + " ops", proxy, "bob", false},
		{view + " " + group.Name, proxy, me.Username, true},
		{view + " " + group.Name, proxy, me.Uid, false},
		{view + " " + group.Name, proxy, "--zero", false},
		{"mapreduce.cluster.administrators=admin staff", proxy, "bob", true},
	} {
		props := settings("yarn.resourcemanager.hostname=192.0.2.1", "hadoop.user.group.static.mapping.overrides=dr.who=;bob=users,staff", test.setting)
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		if request.RemoteAddr = test.peer; test.user != "" {
			request.AddCookie(&http.Cookie{Name: "proxy-user", Value: test.user})
		}
		reply := httptest.NewRecorder()
		siteOf(recordOf(conf.New(), stat.News{})).handler(BehindProxy(props, "alice", "node")).ServeHTTP(reply, request)
		if shown := strings.Contains(reply.Body.String(), theJob.String()); shown != test.allowed || (reply.Code == http.StatusForbidden) == test.allowed {
			t.Errorf("%+v: %d %.200s", test, reply.Code, reply.Body)
		}
	}
}

func TestTLSLetsInTheProxyAlone(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	newPair := func() tls.Certificate {
		public, private, _ := ed25519.GenerateKey(nil)
		der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
		must(err)
		return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}
	}
	proxy, master, keys, trusted := newPair(), newPair(), keystore.New(), keystore.New()
	key, err := x509.MarshalPKCS8PrivateKey(master.PrivateKey)
	must(err)
	chain := []keystore.Certificate{{Type: "X.509", Content: master.Certificate[0]}, {Type: "X.509", Content: proxy.Certificate[0]}}
	must(keys.SetPrivateKeyEntry("server", keystore.PrivateKeyEntry{PrivateKey: key, CertificateChain: chain}, []byte("KEYSTORE")))
	must(trusted.SetTrustedCertificateEntry("client", keystore.TrustedCertificateEntry{Certificate: chain[1]}))
	env := map[string]string{}
	for kind, store := range map[string]keystore.KeyStore{"KEYSTORE": keys, "TRUSTSTORE": trusted} {
		file, err := os.Create(t.TempDir() + "/jks")
		must(err)
		must(store.Store(file, []byte(kind)))
		must(file.Close())
		env[kind+"_FILE_LOCATION"], env[kind+"_PASSWORD"] = file.Name(), kind
	}

	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS, err = ProxyTLS(func(name string) string { return env[name] })
	must(err)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	for who, shown := range map[string][]tls.Certificate{"proxy": {proxy}, "master": {master}, "nobody": nil} {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: shown}}}
		reply, err := client.Get(server.URL)
		if err == nil {
			reply.Body.Close()
		}
		if (err == nil) != (who == "proxy") {
			t.Errorf("%s: %v", who, err)
		}
	}
}
