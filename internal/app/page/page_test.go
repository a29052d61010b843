package page

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

var (
	theJob, _ = ids.ParseJob("job_1700000000000_0007")
	epoch     = time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
)

func ended(kind ids.Kind, task int, host string, from, to int) stat.Attempt {
	return stat.Attempt{
		ID: ids.Attempt{Job: theJob, Task: ids.Task{Kind: kind, Index: task}}, Outcome: stat.AttemptSucceeded, Host: host,
		Started: epoch.Add(time.Duration(from) * time.Second), Finished: epoch.Add(time.Duration(to) * time.Second),
	}
}

// recordOf gives each News in turn, and then the last one's status alone.
func recordOf(settings *conf.Config, all ...stat.News) Record {
	return Record{Settings: settings, Next: func(context.Context) (stat.News, error) {
		news := all[0]
		news.Status.JobID = theJob
		if all[0].Ended = nil; len(all) > 1 {
			all = all[1:]
		}
		return news, nil
	}}
}

func siteOf(record Record) *Site {
	return &Site{Home: theJob, Open: func(_ context.Context, id ids.Job) (Record, error) {
		if id != theJob {
			return Record{}, ErrNotHere
		}
		return record, nil
	}}
}

func get(site *Site, target string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	site.handler(func(*http.Request) error { return nil }).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, target, nil))
	return reply
}

var tagsAndBlanks = regexp.MustCompile(`(\s|<[^>]*>)+`)

func wantText(t *testing.T, page string, texts ...string) {
	t.Helper()
	_, body, _ := strings.Cut(page, "<body>")
	read := html.UnescapeString(tagsAndBlanks.ReplaceAllString(body, " "))
	for _, text := range texts {
		if !strings.Contains(read, text) {
			t.Errorf("the page lacks %q: %.2000s", text, read)
		}
	}
}

func TestUsersTextStaysTextAndSecretsStayHidden(t *testing.T) {
	const x, password = `"'><x-y a=b>{{.}}`, "correct-horse-battery"
	settings := conf.New()
	settings.Set("my.password", password, "-D")
	settings.Set("my.url", "https://db/?key=${my.password}", "-D")
	settings.Set(x, x, "-D")
	failed := ended(ids.Map, 0, x, 0, 1)
	failed.Outcome, failed.Command, failed.Input, failed.Ended, failed.Cause = stat.AttemptFailed, x, x, x, x
	failed.Stderr, failed.Notices, failed.BadRecord = x+password, []string{x}, &stat.BadRecord{Confirmed: true, Where: x, Text: x}
	status := stat.Status{
		Name: x, User: x, Queue: x, Output: x, State: stat.Running, Reduces: 1, Waiting: x, Notices: []string{x}, Remarks: []string{x}, Diagnostics: x + password,
		Failures: []stat.Attempt{failed}, Culprit: failed.ID, Counters: counters.Set{x: {x: 1234}}, HotKeys: []stat.HotKey{{Key: x, Share: 0.599}, {Share: 0.0025}},
	}
	active := stat.Active{ID: ended(ids.Reduce, 0, "", 0, 0).ID, Host: x, Started: epoch, StatusLine: x, Stderr: x}
	news := stat.News{Status: status, Ended: []stat.Attempt{failed}, Active: []stat.Active{active}}

	site := siteOf(recordOf(settings, news))
	site.List = func(context.Context) ([]stat.Status, error) { return []stat.Status{status}, errors.New(x) }
	var file strings.Builder
	if err := WriteFile(t.Context(), &file, recordOf(settings, news)); err != nil {
		t.Fatal(err)
	}
	wantText(t, file.String(), "The record that broke it: "+x, x+" 1,234", x+" 60%", "the empty key 0.25%", "my.password", "bobbin job replay "+failed.ID.String())
	if found := regexp.MustCompile(`<script|<form|href="\?|https?://[^d]`).FindString(file.String()); found != "" {
		t.Errorf("the file has %s", found)
	}
	for _, page := range []string{file.String(), get(site, "/").Body.String(), get(site, "/?jobs").Body.String(), get(site, "/?find=%22%3E%3Cx-y").Body.String()} {
		if wantText(t, page, x); strings.Contains(page, "<x-y") || strings.Contains(page, password) || !strings.HasSuffix(page, "</html>\n") {
			t.Errorf("markup or a secret came through, or the page is cut: %s", page)
		}
	}
}

func TestAttemptsMoveOnBetweenReads(t *testing.T) {
	first := ended(ids.Map, 0, "a", 0, 5)
	first.Stderr = "said before"
	lost := stat.Attempt{ID: first.ID, Outcome: stat.AttemptLost, Host: "a", Cause: "its output was lost"}
	active := []stat.Active{{ID: first.ID, Host: "a", Started: epoch, Phase: "map", Progress: 0.25, Cores: 1, RSS: 2e6, StatusLine: "busy"}}
	running := stat.Status{State: stat.Running}
	site := siteOf(recordOf(conf.New(),
		stat.News{Status: stat.Status{State: stat.Waiting}},
		stat.News{Status: running, Active: active},
		stat.News{Status: running, Active: active, Ended: []stat.Attempt{first}},
		stat.News{Status: stat.Status{State: stat.Killed, Diagnostics: "by hand"}, Ended: []stat.Attempt{lost}}))
	for i, texts := range [][]string{
		{"waiting", "No attempt has started"},
		{"1 to 1 of 1", "running a map 25% · 1.0 cores · 2.0 MB · busy"},
		{"1 to 1 of 1", "succeeded a 0 records 5s"},
		{"1 to 1 of 1", "lost a its output was lost 5s", "said before", "Why it ended by hand"},
	} {
		page := get(site, "/").Body.String()
		if wantText(t, page, texts...); strings.Contains(page, "<script") != (i < 3) {
			t.Errorf("read %d: only a job that has not ended is to ask for news", i)
		}
		site.open[0].readAt = time.Time{}
	}
	for _, target := range []string{"/?job=job_1700000000000_0008", "/?job=../x"} {
		if reply := get(site, target); reply.Code != http.StatusNotFound {
			t.Errorf("%s: %d", target, reply.Code)
		}
	}
}

func TestTimelinePutsAttemptsThatOverlapInLanes(t *testing.T) {
	var attempts []*attempt
	for i, span := range [][2]int{{0, 4}, {1, 2}, {2, 6}, {5, 10}} {
		attempts = append(attempts, newAttempt(ended(ids.Map, i, "b", span[0], span[1])))
	}
	var drawn []string
	for _, r := range drawTimeline(append(attempts, newAttempt(ended(ids.Reduce, 0, "a", 10, 10)))).Rows {
		for _, b := range r.Bars {
			drawn = append(drawn, fmt.Sprintf("%s%d %g+%g", r.Name, b.Y/r.Lane, b.X, b.Width))
		}
	}
	if got := strings.Join(drawn, ", "); got != "a0 99.75+0.25, b0 0+40, b1 10+10, b1 20+40, b0 50+50" {
		t.Error(got)
	}
}

func TestPartitionsAreKnownBeforeTheyAreRead(t *testing.T) {
	reading := stat.Active{ID: ended(ids.Reduce, 1, "", 0, 0).ID, Counters: counters.Set{counters.Task: {counters.ReduceInputRecords: 7, counters.ReduceShuffleBytes: 5000}}}
	status := stat.Status{State: stat.Running, Reduces: 3, MapProgress: 1, Partitions: []int64{10, 9000, 20}}
	page := get(siteOf(recordOf(conf.New(), stat.News{Status: status, Active: []stat.Active{reading}})), "/").Body.String()
	wantText(t, page, "The largest has 9,000 records, and the median 20", "reducer 0 10 reducer 1 9,000 · 5.0 kB reducer 2 20")
}

// largeJob has 100,000 tasks on 1,000 nodes. Map 777 failed, and reducer 42 is the last to end, with most records.
func largeJob() Record {
	news := stat.News{Status: stat.Status{Name: "large", State: stat.Succeeded, Maps: 95_000, Reduces: 5000, Submitted: epoch, Finished: epoch.Add(4000 * time.Second)}}
	for i := range 100_000 {
		start := i/4000*100 + i%37
		a := ended(ids.Map, i, fmt.Sprintf("node%03d.example.com", i%1000), start, start+20+i%43)
		a.Input, a.Stderr = fmt.Sprintf("hdfs://warehouse/logs/part-%05d:0+134217728", i), fmt.Sprintf("said by task %d.\n", i)
		if i >= 95_000 {
			a.ID.Task, a.Input = ids.Task{Kind: ids.Reduce, Index: i - 95_000}, ""
			a.Counters.Add(counters.Task, counters.ReduceInputRecords, 1000)
		}
		switch i {
		case 777:
			a.Outcome = stat.AttemptFailed
		case 95_042:
			a.Finished = news.Status.Finished
			a.Counters.Add(counters.Task, counters.ReduceInputRecords, 999_000)
		}
		news.Ended = append(news.Ended, a)
	}
	return recordOf(conf.New(), news)
}

var keep = flag.String("keep", "", "write the large job's page to this `file`")

func TestALargeJobHasASmallPageThatShowsWhatStandsOut(t *testing.T) {
	site := siteOf(largeJob())
	page := get(site, "/").Body.String()
	wantText(t, page, "1 to 100 of 100,000", "Next m_000777_0 failed", "r_000042_0 succeeded", "reducer 42 1,000,000", "960 other nodes",
		"node777.example.com", "node042.example.com")
	if tags := strings.Count(page, "<"); len(page) > 1<<20 || tags > 20_000 {
		t.Errorf("the page has %d bytes and %d tags", len(page), tags)
	}
	wantText(t, get(site, "/?from=9999999").Body.String(), "99,901 to 100,000 of 100,000")
	wantText(t, get(site, "/?from=-5&find=Task+31415.").Body.String(), "1 to 1 of 1", "m_031415_0")

	var file strings.Builder
	if err := WriteFile(t.Context(), &file, largeJob()); err != nil {
		t.Fatal(err)
	}
	if said, tags := strings.Count(file.String(), "said by task"), strings.Count(file.String(), "<"); said != 100_000 || tags > 20_000 {
		t.Errorf("the file has the stderr of %d attempts, in %d tags", said, tags)
	}
	if *keep != "" {
		if err := os.WriteFile(*keep, []byte(file.String()), 0o600); err != nil {
			t.Error(err)
		}
	}
}

func BenchmarkLargeJob(b *testing.B) {
	site := siteOf(largeJob())
	size := get(site, "/").Body.Len()
	for b.Loop() {
		get(site, "/")
	}
	b.ReportMetric(float64(size), "bytes")
}
