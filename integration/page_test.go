//go:build integration

package integration

import (
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

const markup = `<img src=x onerror="document.title='run'"></pre><script>document.title='run'</script>`

func TestOraclePageOfALocalJob(t *testing.T) {
	dir := t.TempDir()
	here := invocation{Dir: dir, Env: append(localEnv(), "XDG_STATE_HOME="+dir+"/state")}
	for name, text := range map[string]string{
		"in":     "fine\n" + markup + "\nfine\n",
		"map.sh": "echo \"$MARKUP $DB_PASSWORD\" >&2\nuntil [ -e " + dir + "/go ]; do sleep 0.1; done\nwhile read -r line; do [ \"$line\" = fine ] || exit 3; done\n",
	} {
		if err := os.WriteFile(dir+"/"+name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	client := here.Start(t, bobbinBinary(t), "streaming", "-D", "mapreduce.job.name="+markup, "-files", "map.sh", "-input", "in", "-output", "out",
		"-mapper", "sh map.sh", "-cmdenv", "MARKUP="+strings.ReplaceAll(markup, " ", "/"), "-cmdenv", "DB_PASSWORD=correct-horse-battery")
	client.AwaitStderr(t, "<script>")
	id := runningJobLine.FindStringSubmatch(client.Stderr())[1]
	server := here.Start(t, bobbinBinary(t), "job", "page")
	server.AwaitStderr(t, "Ctrl-C")
	url := strings.TrimSpace(server.stdout.String())
	origin := regexp.MustCompile(`^http://127\.0\.0\.1:\d+/`).FindString(url)
	if status, text := fetchPage(t, http.DefaultClient, origin+"?job="+id, ""); status != http.StatusForbidden || strings.Contains(text, id) {
		t.Errorf("without the token: %d %s", status, text)
	}

	b := startBrowser(t, localEnv())
	b.open(url)
	b.shows(markup)
	b.tabTo("a.line")
	b.press("Enter")
	b.until(`document.querySelector("summary .running")`)
	b.tabTo("summary.line")
	b.press("Enter")
	b.shows("</script> <")
	b.eval("window.kept = document.activeElement.id")

	if err := os.WriteFile(dir+"/go", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	b.shows("The record that broke it")
	b.want(`window.kept && document.activeElement.id == window.kept && document.activeElement.parentElement.open`)
	b.tabTo("input[type=search]")
	b.call("Input.insertText", fields{"text": "FAILED m_000000_1"})
	b.press("Enter")
	b.shows("1 to 1 of 1")

	here.Run(t, bobbinBinary(t), "job", "page", id, "--output", "job.html").OK(t)
	for _, url := range []string{url + "?job=" + id, "file://" + dir + "/job.html"} {
		b.open(url)
		b.want(`document.querySelector(".failure .record pre").innerText.includes("</pre><script>")`)
		b.want(`document.title.startsWith("failed: <img") && !document.querySelector("img, script")`)
		b.want(`document.body.innerText.includes("DB_PASSWORD") && !document.documentElement.outerHTML.includes("correct-horse")`)
		b.want(`performance.getEntriesByType("resource").length == 0`)
	}
	for scheme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(20, 23, 28)"} {
		b.call("Emulation.setEmulatedMedia", fields{"features": []fields{{"name": "prefers-color-scheme", "value": scheme}}})
		b.want(`getComputedStyle(document.body).backgroundColor == "` + background + `"`)
	}
	b.call("Emulation.setDeviceMetricsOverride", fields{"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true})
	b.eval(`document.querySelectorAll("details").forEach(details => details.open = true)`)
	b.want(`document.documentElement.scrollWidth == 360`)
}

func fetchPage(t *testing.T, client *http.Client, url, asUser string) (status int, text string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if asUser != "" {
		request.AddCookie(&http.Cookie{Name: "proxy-user", Value: asUser})
	}
	reply, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply.StatusCode, string(body)
}

func (j *gatedJob) trackingURL() string {
	return regexp.MustCompile(`track the job: (\S+)`).FindStringSubmatch(j.client.Stderr())[1]
}

// browseAs opens a job's tracking URL.
func (j *gatedJob) browseAs(user string) *browser {
	j.Helper()
	b, url := startBrowser(j.T, j.c.As(user).Env), j.trackingURL()
	if j.c.Variant != "kerberos" {
		url += "?user.name=" + user
	}
	// Chromium loads its Kerberos library only once a server has asked for it in vain.
	awaitCondition(j, "the browser's login", func() bool { b.open(url); return b.eval(`document.title.includes("Error 401")`) == false })
	return b
}

func TestSimplePageThroughTheProxy(t *testing.T) { checkPageThroughTheProxy(t, "simple") }

func TestKerberosPageThroughTheProxy(t *testing.T) { checkPageThroughTheProxy(t, "kerberos") }

func checkPageThroughTheProxy(t *testing.T, variant string) {
	j := newGatedJob(t, shareCluster(t, variant))
	j.hold("m_*")
	j.start("mapreduce.job.acl-view-job=gateway", "mapreduce.job.running.map.limit=1", "mapreduce.job.running.reduce.limit=1")
	j.awaitAnyMap()
	stranger := j.browseAs("bob")
	stranger.shows(`the user "bob" may not view this job`)
	stranger.want(`!document.body.innerText.includes("m_0000")`)
	j.browseAs("gateway").shows(j.output)

	owner := j.browseAs("alice")
	owner.shows(j.id())
	owner.until(`document.querySelector("#timeline rect.running")`)
	owner.eval("window.kept = true")

	// 127.0.0.9 is this machine under another name than the proxy's.
	elsewhere := &http.Client{Transport: &http.Transport{DialContext: (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 9)}}).DialContext}}
	if status, text := fetchPage(j.T, elsewhere, j.mastersURL(), "alice"); status != http.StatusForbidden {
		j.Errorf("past the proxy: %d %s", status, text)
	}

	j.hold("r_*")
	owner.shows("Map 100% of 4")
	owner.want(`window.kept && document.querySelector("#counters").innerText.includes("Map input records")`)
	j.finish()

	// Once the application has ended the proxy sends the browser on to the history server.
	awaitCondition(t, "the job's history", func() bool {
		owner.open(j.trackingURL())
		return owner.eval(`location.pathname.includes("/jobhistory/job/") && document.body.innerText.includes("SUCCEEDED")`) == true
	})
}

// mastersURL is in the proxy's log, once that has been there.
func (j *gatedJob) mastersURL() string {
	visit := regexp.MustCompile(`unchecked (\w+://[^/]+/)\S* which is the app master GUI of ` + strings.Replace(j.id(), "job_", "application_", 1))
	match := visit.FindStringSubmatch(j.c.Log(j, "resourcemanager"))
	if match == nil {
		j.Fatal("the proxy has not been to the master")
	}
	return match[1]
}

// checkPageOverTLS is for a running job on a cluster whose ResourceManager gives each master a key.
func (j *gatedJob) checkPageOverTLS() {
	j.Helper()
	status, text := fetchPage(j.T, http.DefaultClient, j.trackingURL()+"?user.name=alice", "")
	if status != http.StatusOK || !strings.Contains(text, j.output) || !strings.HasPrefix(j.mastersURL(), "https:") {
		j.Errorf("the page at %s: %d %.500s", j.mastersURL(), status, text)
	}
}
