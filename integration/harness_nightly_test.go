//go:build integration

package integration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/job/stat"
)

const nightlyExample = "../examples/nightly"

var outputFiles = []string{"part-00000", "_SUCCESS", ".bobbin/_origin.json"}

// nightly is examples/nightly with its data in a folder of the test's, and knows what it should make of them.
type nightly struct {
	*testing.T
	c    *testCluster // nil for this machine
	env  []string
	root string
	file string

	logs      map[string]string // by day
	countries map[string]string // by user
}

// newNightly delivers the logs of the days that match a pattern.
func newNightly(t *testing.T, c *testCluster, days string) *nightly {
	n := &nightly{T: t, c: c, file: nightlyExample + "/job.yaml", logs: map[string]string{}, countries: map[string]string{}}
	if c == nil {
		n.root, n.env = t.TempDir(), append(localEnv(), "XDG_STATE_HOME="+t.TempDir())
	} else {
		n.root, n.env = c.Dir(t), c.Env
	}
	users := n.readLocal(nightlyExample + "/data/users.tsv")
	n.put("data/users.tsv", users)
	for row := range strings.Lines(users) {
		n.countries[strings.Fields(row)[0]] = strings.Fields(row)[1]
	}
	files, _ := filepath.Glob(nightlyExample + "/data/logs/" + days + "/*")
	for _, file := range files {
		n.deliver(filepath.Base(filepath.Dir(file)), filepath.Base(file), n.readLocal(file))
	}
	return n
}

func (n *nightly) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *nightly) readLocal(file string) string {
	content, err := os.ReadFile(file)
	n.must(err)
	return string(content)
}

func (n *nightly) put(name, content string) {
	if name = n.root + "/" + name; n.c != nil {
		n.c.Put(n, name, content)
	} else {
		n.must(cmp.Or(os.MkdirAll(path.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)))
	}
}

func (n *nightly) deliver(day, name, lines string) {
	n.put("data/logs/"+day+"/"+name, lines)
	n.logs[day] += lines
}

// deliverLate adds enough sessions to change each of a day's reports.
func (n *nightly) deliverLate(day, name string) {
	var lines string
	for _, user := range []string{"ada", "bo", name} {
		lines += fmt.Sprintf("192.0.2.9 - %s [%s/Mar/2024:23:50:00 +0000] \"GET /%s HTTP/1.1\" 200 1\n", user, day[8:], name)
	}
	n.deliver(day, name, lines)
}

func (n *nightly) start(args ...string) *runningProgram {
	return invocation{Env: n.env}.Start(n, bobbinBinary(n),
		slices.Concat([]string{"run", "--set", "data=" + n.root + "/data", "--set", "reports=" + n.root + "/reports"}, args, []string{n.file})...)
}

func (n *nightly) backfill(args ...string) *runningProgram {
	return n.start(append(args, "--json", "--parallel", "3", "--each", "day=2024-03-01..2024-03-10")...)
}

// jobs are the records of those that wrote into the test's folder. To read all of a cluster's would take seconds.
func (n *nightly) jobs() (jobs []stat.Status) {
	out := invocation{Env: n.env}.Run(n, bobbinBinary(n), "job", "list", "--json", "--limit", "300").OK(n)
	n.must(json.Unmarshal([]byte(out.Stdout), &jobs))
	return slices.DeleteFunc(jobs, func(job stat.Status) bool { return !strings.Contains(job.Output, n.root+"/") })
}

// checkWork counts the jobs that have succeeded. With the right outputs, the least numbers leave no room for a needless one.
func (n *nightly) checkWork(days, weeks int) {
	n.Helper()
	jobs := n.jobs()
	for step, want := range map[string]int{"sessionize": days, "join": days, "top": days, "weekly": weeks} {
		got := 0
		for _, job := range jobs {
			if job.State == stat.Succeeded && strings.Contains(job.Name, step) {
				got++
			}
		}
		if got != want {
			n.Fatalf("%d jobs of %s have succeeded, want %d", got, step, want)
		}
	}
}

// reports gives the time of each file under reports, by its path in there. An empty folder has 0, and so has a
// working folder, which is not looked into since a run may be changing it.
func (n *nightly) reports() map[string]int64 {
	found := map[string]int64{}
	var walk func(dir string)
	walk = func(dir string) {
		entries := n.list(path.Join(n.root, "reports", dir))
		if len(entries) == 0 {
			found[dir] = 0
		}
		for _, entry := range entries {
			switch name := path.Join(dir, entry.PathSuffix); {
			case entry.Type != "DIRECTORY":
				found[name] = entry.ModificationTime
			case strings.Contains(name, "_bobbin_"):
				found[name] = 0
			default:
				walk(name)
			}
		}
	}
	walk("")
	return found
}

type folderEntry struct {
	PathSuffix, Type string
	ModificationTime int64
}

func (n *nightly) list(dir string) (entries []folderEntry) {
	if n.c != nil {
		var listing struct {
			FileStatuses struct{ FileStatus []folderEntry }
		}
		n.must(json.Unmarshal(n.c.WebHDFS(n, http.MethodGet, dir, "op=LISTSTATUS", nil), &listing))
		return listing.FileStatuses.FileStatus
	}
	files, err := os.ReadDir(dir)
	n.must(err)
	for _, file := range files {
		entry := folderEntry{PathSuffix: file.Name(), Type: "DIRECTORY"}
		if !file.IsDir() {
			info, err := file.Info()
			n.must(err)
			entry.Type, entry.ModificationTime = "FILE", info.ModTime().UnixNano()
		}
		entries = append(entries, entry)
	}
	return entries
}

// checkReports wants exactly the right outputs, and nothing else.
func (n *nightly) checkReports() {
	n.Helper()
	read := n.readLocal
	if n.c != nil {
		read = func(file string) string { return n.c.Read(n, file) }
	}
	files := n.reports()
	for output, lines := range n.expected() {
		for _, name := range outputFiles {
			if _, found := files[output+"/"+name]; !found {
				n.Fatalf("%s has no %s", output, name)
			}
			delete(files, output+"/"+name)
		}
		if got, want := read(n.root+"/reports/"+output+"/part-00000"), strings.Join(lines, ""); got != want {
			n.Errorf("%s has:\n%swant:\n%s", output, got, want)
		}
	}
	if len(files) > 0 {
		n.Errorf("litter: %q", slices.Sorted(maps.Keys(files)))
	}
}

// expected works out each output's lines without the example's scripts.
func (n *nightly) expected() map[string][]string {
	outputs, weeks := map[string][]string{}, map[string]map[string]int{}
	for day, log := range n.logs {
		date, err := time.Parse(time.DateOnly, day)
		n.must(err)
		year, number := date.ISOWeek()
		week, entries := fmt.Sprintf("%d-W%02d", year, number), map[string]int{}
		if weeks[week] == nil {
			weeks[week] = map[string]int{}
		}
		for _, session := range n.sessions(log) {
			first, visits := session[0], "visits/"+week+"/"+day
			country := cmp.Or(n.countries[first.user], "unknown")
			outputs[visits] = append(outputs[visits], fmt.Sprintf("%s\t%s\t%s\t%d\n", first.user, country, first.at.Format(time.TimeOnly), len(session)))
			entries[first.page]++
			weeks[week][country] += len(session)
		}
		pages := slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return cmp.Or(entries[b]-entries[a], cmp.Compare(a, b)) })
		for _, page := range pages[:min(3, len(pages))] {
			outputs["top/"+day] = append(outputs["top/"+day], fmt.Sprintf("%s\t%d\n", page, entries[page]))
		}
	}
	for week, views := range weeks {
		for _, country := range slices.Sorted(maps.Keys(views)) {
			outputs["weekly/"+week] = append(outputs["weekly/"+week], fmt.Sprintf("%s\t%d\n", country, views[country]))
		}
	}
	return outputs
}

type pageView struct {
	user, page string
	at         time.Time
}

func (n *nightly) sessions(log string) (sessions [][]pageView) {
	var views []pageView
	for line := range strings.Lines(log) {
		if fields := strings.Fields(line); fields[8] == "200" {
			at, err := time.Parse("[02/Jan/2006:15:04:05", fields[3])
			n.must(err)
			views = append(views, pageView{fields[2], fields[6], at})
		}
	}
	slices.SortFunc(views, func(a, b pageView) int {
		return cmp.Or(cmp.Compare(a.user, b.user), a.at.Compare(b.at), cmp.Compare(a.page, b.page))
	})
	for i, view := range views {
		if i == 0 || view.user != views[i-1].user || view.at.Sub(views[i-1].at) > 30*time.Minute {
			sessions = append(sessions, nil)
		}
		sessions[len(sessions)-1] = append(sessions[len(sessions)-1], view)
	}
	return sessions
}
