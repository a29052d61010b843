//go:build integration

package integration

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
)

func (c *testCluster) site(t testing.TB) *conf.Config {
	site, err := conf.LoadSite(c.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	return site
}

// seenByStrangers is what the ResourceManager shows of a job without any login.
func (c *testCluster) seenByStrangers(t testing.TB, jobID string) (seen string) {
	for _, page := range []string{"", "/appattempts"} {
		response, err := http.Get("http://" + c.site(t).Get("yarn.resourcemanager.webapp.address") + "/ws/v1/cluster/apps/" + applicationOf(jobID) + page)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		seen += string(body)
	}
	if !strings.Contains(seen, `"diagnostics"`) {
		t.Fatalf("the ResourceManager answers %s", seen)
	}
	return seen
}

// record is the folder of a job's record.
func (c *testCluster) record(jobID string) string {
	return "/tmp/hadoop-yarn/staging/" + c.User + "/.bobbin/jobs/" + jobID
}

// kept is all that the cluster has of a job that has ended: its record, and the daemons' and its containers' logs.
func (c *testCluster) kept(t testing.TB, jobID string) string {
	text := c.Bobbin(t, "fs", "-cat", c.record(jobID)+"/*.json").OK(t).Stdout
	err := filepath.WalkDir(c.Getenv("BOBBIN_CLUSTER_LOGS"), func(path string, entry fs.DirEntry, err error) error {
		if strings.Contains(path, applicationOf(jobID)) || strings.HasSuffix(filepath.Dir(path), "logs") {
			content, _ := os.ReadFile(path)
			text += string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func wantNone(t testing.TB, what, text, pattern string) {
	t.Helper()
	if at := regexp.MustCompile(pattern).FindStringIndex(text); at != nil {
		t.Errorf("%s: %s", what, text[max(0, at[0]-80):min(len(text), at[1]+80)])
	}
}

func TestSimplePrivateThingsStayPrivate(t *testing.T) {
	c := shareCluster(t, "simple").With("JOB_TOKEN=HUSH 1")
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "card-4111\n")
	job := func(output, script string, more ...string) []string {
		return append([]string{
			"streaming", "--secret", "JOB_TOKEN", "-D", "mapreduce.map.env=APIKEY=HUSH-2", "-cmdenv", "DB_PASSWORD=HUSH-3", "-D", "mapreduce.job.maps=1",
			"-D", "mapreduce.job.name=load ${JOB_TOKEN}", "-input", dir + "/in", "-output", dir + output, "-reducer", "NONE", "-mapper", "sh -c '" + script + "' own-words",
		}, more...)
	}
	const show = `echo $JOB_TOKEN $APIKEY $DB_PASSWORD; env >&2; cat $HADOOP_TOKEN_FILE_LOCATION >&2; cat >&2`

	t.Run("a worker's task has the secrets, and nothing else does", func(t *testing.T) {
		ran := c.Bobbin(t, job("/out", show, "-D", inWorkers)...).OK(t)
		if got := c.Read(t, dir+"/out/part-00000"); got != "HUSH 1 HUSH-2 HUSH-3\t\n" {
			t.Errorf("the task saw %q", got)
		}
		id := runningJobLine.FindStringSubmatch(ran.Stderr)[1]
		kept := c.kept(t, id)
		if wantNone(t, "a secret is left", ran.Stderr+kept+c.seenByStrangers(t, id), "HUSH|bobbin.user"); !strings.Contains(kept, "\nAPIKEY=<redacted>\n") {
			t.Error("the task's stderr is not in its container's log")
		}
	})
	t.Run("a failure", func(t *testing.T) {
		ran := c.Bobbin(t, job("/failed", show+"; exit 3", "-D", "mapreduce.map.maxattempts=1")...)
		wantSaid(t, ran, "card-4111", "own-words")
		seen := c.seenByStrangers(t, runningJobLine.FindStringSubmatch(ran.Stderr)[1])
		c.wantPublicHistory(t, runningJobLine.FindStringSubmatch(ran.Stderr)[1], "HUSH|card-4111|own-words")
		if wantNone(t, "anyone can read", seen, "HUSH|card-4111|own-words|"+dir); !strings.Contains(seen, "_m_000000_0 FAILED, exit status 3") {
			t.Errorf("YARN is not told which attempt failed, and how: %s", seen)
		}
	})
	t.Run("a master that dies", func(t *testing.T) {
		ran := c.Bobbin(t, job("/died", show+"; case $mapreduce_task_attempt_id in *_0) sleep 1; kill -9 $PPID; esac", "-D", alone)...)
		wantSaid(t, ran, "the master was lost")
		c.wantPublicHistory(t, runningJobLine.FindStringSubmatch(ran.Stderr)[1], "HUSH|card-4111|own-words")
		wantNone(t, "anyone can read", c.seenByStrangers(t, runningJobLine.FindStringSubmatch(ran.Stderr)[1]), "HUSH|card-4111|own-words")
	})
	t.Run("a job that is handed to Java", func(t *testing.T) {
		awaitHandoverTurn(t)
		ran := c.Bobbin(t, job("/java", `echo $JOB_TOKEN $DB_PASSWORD $WORDS; cat >/dev/null`, "-D", "bobbin.engine=java", "-cmdenv", "WORDS=two words")...).OK(t)
		if got := c.Read(t, dir+"/java/part-00000"); got != "HUSH 1 HUSH-3 two words\t\n" {
			t.Errorf("the task saw %q", got)
		}
		id, child := runningJobLine.FindStringSubmatch(ran.Stderr)[1], "job"+regexp.MustCompile(`ran the job as application(\w+)`).FindStringSubmatch(ran.Stderr)[1]
		history := "/{history-intermediate/alice,history-done/*/*/*/*}/" + child + "_conf.xml"
		var stored outcome
		awaitCondition(t, "the history server's copy of the job", func() bool {
			stored = c.As("hdfs").Bobbin(t, "fs", "-cat", history)
			return stored.Status == 0
		})
		wantNone(t, "a secret is left", ran.Stderr+c.kept(t, id)+c.seenByStrangers(t, id)+c.seenByStrangers(t, child)+stored.Stdout, "HUSH")
	})
}

func TestSimpleInputIsWholeOrRefused(t *testing.T) {
	c := useCluster(t, "simple")
	dir := c.Dir(t)
	job := func(input string, more ...string) outcome {
		return c.Bobbin(t, append([]string{"streaming", "-input", dir + input, "-output", dir + input + ".out", "-reducer", "NONE"}, more...)...)
	}
	t.Run("a file that is still open", func(t *testing.T) {
		site := c.site(t)
		t.Setenv("HADOOP_USER_NAME", c.User)
		files := hdfsio.New(t.Context(), site)
		defer files.Close()
		c.Put(t, dir+"/open/closed", "a\n")
		file, err := files.Create(dir+"/open/events", 0)
		if err == nil {
			_, err = file.Write([]byte(strings.Repeat("event\n", 100_000)))
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, input := range []string{"/open", "/open/events", "/open/e*"} {
			wantSaid(t, job(input, "--dry-run"), "events is still open for writing")
		}
		if err := file.Close(); err != nil {
			t.Fatal(err)
		}
		job("/open", "--dry-run").OK(t)
	})
	t.Run("a file that is replaced between two maps", func(t *testing.T) {
		c.Put(t, dir+"/replaced", "a\nb\nc\nd\n")
		script := fmt.Sprintf("cat; printf 'w\\nx\\ny\\nz\\n' | HADOOP_USER_NAME=%s /proc/$PPID/exe fs -put -f - %s%s/replaced\n", c.User, c.site(t).Get("fs.defaultFS"), dir)
		ran := job("/replaced", "-files", filepath.Join(filepath.Dir(jobFolder(t, "map.sh", script)), "map.sh"),
			"-mapper", "map.sh", "-D", "mapreduce.job.running.map.limit=1", "-D", "mapreduce.map.maxattempts=1")
		if wantSaid(t, ran, "replaced has been written or replaced since"); ran.Status != 1 || c.Exists(t, dir+"/replaced.out") {
			t.Errorf("it left output, or exited with %d", ran.Status)
		}
	})
	t.Run("a damaged entry of the upload cache", func(t *testing.T) {
		name := "table" + strings.ReplaceAll(filepath.Base(dir), ".", "")
		table := filepath.Join(filepath.Dir(jobFolder(t, name, dir+"\n")), name)
		for _, input := range []string{"/first", "/second"} {
			c.Put(t, dir+input, "")
			job(input, "-files", table+"#table", "-mapper", "cat table").OK(t)
			if got := c.Read(t, dir+input+".out/part-00000"); got != dir+"\t\n" {
				t.Errorf("the task had %q", got)
			}
			entry := strings.TrimSpace(c.Bobbin(t, "fs", "-ls", "-C", "/tmp/hadoop-yarn/staging/alice/.bobbin/cache/*/"+name).OK(t).Stdout)
			c.Remove(t, entry)
			c.Put(t, entry, strings.ToUpper(dir)+"\n")
		}
	})
}

func TestSimpleReplaceKeepsRightsAndUsesTheTrash(t *testing.T) {
	c := shareCluster(t, "simple")
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "new\n")
	c.Put(t, dir+"/out/part-00000", "old\n")
	c.Put(t, dir+"/out/_SUCCESS", "")
	c.WebHDFS(t, "PUT", dir, "op=MODIFYACLENTRIES&aclspec=default:user:gateway:rwx", nil)
	c.WebHDFS(t, "PUT", dir+"/out", "op=SETACL&aclspec=user::rwx,user:bob:r-x,group::---,other::---,default:user:bob:r--", nil)
	c.WebHDFS(t, "PUT", dir+"/out/part-00000", "op=SETACL&aclspec=user::rw-,user:bob:r--,group::---,other::---", nil)
	c.WebHDFS(t, "PUT", dir+"/out/_SUCCESS", "op=SETPERMISSION&permission=600", nil)
	rights := func() (all []string) {
		for _, name := range []string{"", "/part-00000", "/_SUCCESS"} {
			all = append(all, string(c.WebHDFS(t, "GET", dir+"/out"+name, "op=GETACLSTATUS", nil)))
		}
		return all
	}
	before := rights()
	c.Bobbin(t, "run", jobFolder(t, "job.yaml", fmt.Sprintf(
		"version: 1\nproperties: {fs.trash.interval: 60}\nsteps: [{input: %s/in, mapper: cat, output: %[1]s/out, exists: replace}]", dir))).OK(t)
	if after := rights(); !slices.Equal(before, after) || c.Read(t, dir+"/out/part-00000") != "new\t\n" {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
	if got := c.Read(t, "/user/alice/.Trash/Current"+dir+"/out/part-00000"); got != "old\n" {
		t.Errorf("the trash has %q", got)
	}

	// The same goes for a partition, and the one in it stays. A local job will do, since it is the client that publishes.
	c.Put(t, dir+"/keyed", "out\tnewer\nadded/a\tnewer\n")
	c.Put(t, dir+"/table/other/part-00000", "other\n")
	c.Bobbin(t, "fs", "-mv", dir+"/out", dir+"/table/out").OK(t)
	c.Put(t, dir+"/table/out/inner/part-00000", "inner\n")
	status := func(op, name string) string { return string(c.WebHDFS(t, "GET", dir+"/table/"+name, "op="+op, nil)) }
	kept := func() []string {
		return []string{status("GETACLSTATUS", "out"), status("GETACLSTATUS", "out/part-00000"), status("GETFILESTATUS", "other"), status("GETFILESTATUS", "out/inner")}
	}
	before = kept()
	c.Bobbin(t, "run", jobFolder(t, "job.yaml", fmt.Sprintf("version: 1\njt: local\nproperties: {fs.trash.interval: 60, bobbin.output.by.key: true}\n"+
		"steps: [{input: %s/keyed, mapper: cat, output: %[1]s/table, exists: replace_partitions}]", dir))).OK(t)
	if after := kept(); !slices.Equal(before, after) {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
	for file, want := range map[string]string{
		dir + "/table/out/part-00000": "newer\n", dir + "/table/added/a/part-00000": "newer\n", dir + "/table/_SUCCESS": "",
		"/user/alice/.Trash/Current" + dir + "/table/out/part-00000": "new\t\n",
	} {
		if got := c.Read(t, file); got != want {
			t.Errorf("%s has %q, want %q", file, got, want)
		}
	}
}

func applicationOf(jobID string) string { return strings.Replace(jobID, "job_", "application_", 1) }
