//go:build integration

package integration

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// wantPrinted checks the exit status, and both streams against regular expressions.
func wantPrinted(t *testing.T, out outcome, status int, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if out.Status != status || !regexp.MustCompile(pattern).MatchString(out.Stdout+out.Stderr) {
			t.Errorf("want status %d and /%s/: %v", status, pattern, out)
		}
	}
}

func TestSimpleThroughKnox(t *testing.T) {
	c := shareCluster(t, "simple")
	l := knoxLaptop(t, c, "aliddell") // whom the cluster knows as alice

	t.Run("a job outlasts a cut link", func(t *testing.T) {
		j := newGatedJob(t, c)
		j.hold("r_*")
		j.client = l.Start(t, bobbinBinary(t), j.args(inWorkers, "mapreduce.job.running.map.limit=2")...)
		id := j.id()
		j.await("r_000000_0")
		wantPrinted(t, l.Bobbin(t, "job", "list"), 0, id+`.*RUNNING`)
		l.Cut()
		j.hold("nothing")
		j.until("the job's end", func() bool { return c.Exists(t, j.output+"/_SUCCESS") })
		l.Mend(t, j.client)
		j.finish(`Shuffled Maps =8`)
		wantPrinted(t, l.Bobbin(t, "job", "status", id), 0, `SUCCEEDED`, `alice`)
		wantPrinted(t, l.Bobbin(t, "job", "logs", id), 0, `_r_000001_0 SUCCEEDED`)
	})

	t.Run("job kill", func(t *testing.T) {
		j := newGatedJob(t, c)
		j.hold("m_*")
		j.client = l.Start(t, bobbinBinary(t), j.args("mapreduce.job.running.map.limit=1", "-background")...)
		j.client.Wait(t).OK(t)
		j.awaitAnyMap()
		follower := l.Start(t, bobbinBinary(t), "job", "logs", "--follow", j.id())
		j.until("a running attempt in the status", func() bool {
			return strings.Contains(l.Bobbin(t, "job", "status", j.id()).OK(t).Stdout, "Running attempts: 1")
		})
		l.Bobbin(t, "job", "kill", j.id()).OK(t)
		wantPrinted(t, l.Bobbin(t, "job", "status", j.id()), 0, `KILLED`)
		wantPrinted(t, follower.Wait(t), 0, `==> attempt_\S+ KILLED`)
		j.checkNothingLeft()
	})

	t.Run("run", func(t *testing.T) {
		dir := c.Dir(t)
		l.Write(t, "words", "b a b\n")
		l.Write(t, "job.yaml", `version: 1
steps:
  - {name: split, input: "file:words", mapper: "tr ' ' '\\n'", reducer: uniq -c}
  - {name: rank, mapper: "awk '{print $1, $2}'", output: `+dir+`/out, exists: replace}
`)
		expectRun(t, l.Bobbin(t, "run", "--json", "job.yaml"), 0, "succeeded succeeded")
		if got := c.Read(t, dir+"/out/part-00000"); got != "1 a\t\n2 b\t\n" {
			t.Errorf("got %q", got)
		}
	})

	t.Run("an upload outlasts a cut link", func(t *testing.T) {
		const size = 20 << 20
		dir, content := c.Dir(t), strings.Repeat(randomWords(1, 1<<20), size>>20)
		l.Write(t, "large", content)
		before := l.Sent()
		l.CutAfter(size * 9 / 10)
		upload := l.Start(t, bobbinBinary(t), "fs", "-put", "large", dir)
		l.Mend(t, upload)
		upload.Wait(t).OK(t)
		if sent := l.Sent() - before; sent > size*3/2 || c.Read(t, dir+"/large") != content {
			t.Errorf("%d bytes were sent for %d, and %d arrived", sent, len(content), len(c.Read(t, dir+"/large")))
		}
		if names := c.List(t, dir); !slices.Equal(names, []string{"large"}) {
			t.Errorf("the folder holds %q", names)
		}
	})

	t.Run("doctor", func(t *testing.T) {
		g := c.Gateways(t)
		l.Bobbin(t, "doctor").OK(t)
		for setting, want := range map[string]string{
			"BOBBIN_GATEWAY_PASSWORD=mistyped":       `(?i)password.*BOBBIN_GATEWAY_PASSWORD`,
			"BOBBIN_GATEWAY_CA=":                     `unknown authority.*bobbin test authority.*BOBBIN_GATEWAY_CA`,
			"BOBBIN_GATEWAY=" + g.Knox + "/mistyped": `topology`,
			"BOBBIN_GATEWAY=" + g.WebHDFS:            `cannot reach.*connection refused`,
		} {
			wantPrinted(t, l.With(setting).Bobbin(t, "doctor"), 1, want)
		}
	})

	t.Run("fs by a bearer token and a proxy", func(t *testing.T) {
		g, dir := c.Gateways(t), c.Dir(t)
		var grant struct {
			Token string `json:"access_token"`
		}
		answer := invocation{}.Run(t, "curl", "--silent", "--fail", "--noproxy", "*", "--cacert", g.CA,
			"--user", "alice:alice-password", g.Knox+"/token/knoxtoken/api/v1/token").OK(t)
		if err := json.Unmarshal([]byte(answer.Stdout), &grant); err != nil {
			t.Fatal(err)
		}
		// No program takes a proxy to localhost, so Knox has a second name, which only the proxy knows.
		name := strings.NewReplacer("localhost", "knox.test")
		proxy := startTunnelProxy(t, name.Replace(l.server), l.server)
		office := newLaptop(t, c, proxy).With("HTTPS_PROXY=http://"+proxy, "BOBBIN_GATEWAY="+name.Replace(g.Knox)+"/bearer",
			"BOBBIN_GATEWAY_CA="+g.CA, "BOBBIN_GATEWAY_TOKEN="+grant.Token)
		office.Write(t, "note", "through\n")
		office.Bobbin(t, "fs", "-put", "note", dir).OK(t)
		office.Bobbin(t, "fs", "-mv", dir+"/note", dir+"/a+b; é").OK(t)
		wantPrinted(t, office.Bobbin(t, "fs", "-ls", dir), 0, `alice .* 8 .*/a\+b; é\n`)
		wantPrinted(t, office.Bobbin(t, "fs", "-cat", dir+"/a*"), 0, `^through\n$`)
	})
}

// startTunnelProxy returns the address of an HTTP proxy that connects one name to one server.
func startTunnelProxy(t *testing.T, name, server string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != name {
			http.Error(w, "no such host", http.StatusForbidden)
			return
		}
		far, err := net.Dial("tcp4", server)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.WriteHeader(http.StatusOK)
		if near, sent, err := http.NewResponseController(w).Hijack(); err == nil {
			splice(near, sent, far)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String()
}

// testJobByEachWay runs a job with reducers through each pair of web ports, and through the other ways given.
func testJobByEachWay(t *testing.T, c *testCluster, ways map[string][]string) {
	g := c.Gateways(t)
	manager := "bobbin.gateway.resourcemanager=" + g.ResourceManager
	ways["HttpFS"] = []string{"bobbin.gateway.webhdfs=" + g.HttpFS, manager}
	ways["WebHDFS"] = []string{"bobbin.gateway.webhdfs=" + g.WebHDFS, manager}
	for name, settings := range ways {
		t.Run(name, func(t *testing.T) {
			j := newGatedJob(t, c)
			j.client = c.WithoutSite().StartBobbin(t, j.args(append(settings, inWorkers, "mapreduce.job.running.map.limit=2")...)...)
			j.finish(`Shuffled Maps =8`)
		})
	}
}

func TestSimpleThroughWebPorts(t *testing.T) {
	testJobByEachWay(t, shareCluster(t, "simple"), map[string][]string{})
}

func TestKerberosThroughSPNEGO(t *testing.T) {
	c := shareCluster(t, "kerberos")
	g := c.Gateways(t)
	testJobByEachWay(t, c, map[string][]string{"Knox": {"bobbin.gateway=" + g.Knox + "/spnego", "bobbin.gateway.ca=" + g.CA}})
}

// The jar gets its tokens over REST, and none of the key server's.
func TestKerberosJavaThroughKnox(t *testing.T) {
	c := shareCluster(t, "kerberos")
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "a\n")
	c.WithoutSite().With(c.Gateways(t).Env("alice")...).Bobbin(t, "streaming", "-D", "bobbin.engine=java", "-D", "mapreduce.job.maps=1",
		"-input", dir+"/in", "-output", dir+"/out", "-mapper", "cat", "-numReduceTasks", "0").OK(t)
	if got := c.Read(t, dir+"/out/part-00000"); got != "a\t\n" {
		t.Errorf("got %q", got)
	}
}
