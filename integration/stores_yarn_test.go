//go:build integration

package integration

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"bobbin/hdfsio"
	"bobbin/internal/store/object/objecttest"
	"bobbin/internal/store/storetest"
	"bobbin/internal/wire/yarn"
)

var commitKills = flag.Int("commit-kills", 2, "how many masters to kill during a commit on each S3 server")

var storeJobs = map[string][]string{
	"count": {"-mapper", "sh words.sh", "-reducer", "uniq -c", "-numReduceTasks", "2"},
	"sort":  {"-mapper", "cat", "-reducer", "cat", "-numReduceTasks", "3"},
}

// TestSimpleJobsOnStores has everything in the store: input, output, a shipped file and, for the sort,
// the default file system with the staging folder.
func TestSimpleJobsOnStores(t *testing.T) {
	c, classes := shareCluster(t, "simple"), t.TempDir()
	invocation{}.Run(t, "javac", "-proc:none", "-cp", javaClasspath(t), "-d", classes, "testdata/StreamingBatch.java").OK(t)
	var batch []string
	folders := map[string]storetest.Folder{}
	for _, name := range storeNames {
		s := useStore(t, name)
		f := s.folder(t)
		folders[s.Name] = f
		f.Put("in/a", []byte(randomWords(1, 300_000)))
		f.Put("in/b", []byte(randomWords(2, 200_000)))
		f.Put("words.sh", []byte(`tr ' ' '\n'`))
		for name, args := range storeJobs {
			common := s.Options("-files", f.Path("words.sh"), "-input", f.Path("in"))
			own := []string{"streaming", "-D", inWorkers}
			if name == "sort" {
				own = []string{"streaming", "-fs", s.Root, "-D", "yarn.app.mapreduce.am.staging-dir=" + f.Path("staging")}
			}
			c.Bobbin(t, slices.Concat(own, common, args, []string{"-output", f.Path("got-" + name)})...).OK(t)
			if held := s.holdings(t, f.Path("got-"+name)); slices.ContainsFunc(held, func(name string) bool { return strings.ContainsAny(name, " /") }) {
				t.Errorf("the output holds %q", held)
			}
			dir := filepath.Join(classes, s.Name+name)
			f.Want(os.Mkdir(dir, 0o755), nil)
			f.Want(os.WriteFile(dir+"/args", []byte(strings.Join(slices.Concat(common, args, []string{"-output", f.Path("want-" + name)}), "\x00")), 0o644), nil)
			batch = append(batch, dir)
		}
	}
	java := invocation{Env: append(localEnv(), "CLASSPATH="+classes), Dir: t.TempDir()}
	stock := java.Run(t, clusterScript, append([]string{"--local", "run", "StreamingBatch"}, batch...)...).OK(t)
	for store, f := range folders {
		for name := range storeJobs {
			if got := partsIn(f, "got-"+name); len(got) < 3 || !maps.Equal(got, partsIn(f, "want-"+name)) {
				t.Errorf("the %s on %s differs from the stock jar's: %v", name, store, stock)
			}
		}
		f.Want(f.FS.RemoveAll(f.Dir), nil)
	}
}

var markerOfJob = regexp.MustCompile(`/job_(\w+)/\.upload-marker-1`)

// killFirstMaster takes its process ID from the NodeManager. Of the containers that run, it has the lowest number.
func killFirstMaster(c *testCluster, job string) bool {
	files, _ := filepath.Glob(c.Getenv("BOBBIN_CLUSTER_STATE") + "/data/nodemanager?/local*/nmPrivate/application_" + job + "/*_01_??????/*.pid")
	slices.SortFunc(files, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	for _, file := range files {
		text, _ := os.ReadFile(file)
		if pid, _ := strconv.Atoi(strings.TrimSpace(string(text))); pid > 1 {
			return syscall.Kill(pid, syscall.SIGKILL) == nil
		}
	}
	return false
}

// TestSimpleMasterDiesInAnS3Commit kills the master at a random request from its marker's upload on.
func TestSimpleMasterDiesInAnS3Commit(t *testing.T) {
	c := shareCluster(t, "simple")
	const files, requestsOfACommit = 4, 50
	for _, name := range []string{"seaweed", "minio"} {
		direct := useStore(t, name)
		f, want := direct.folder(t), map[string]string{"_SUCCESS": ""}
		for i := range files {
			text := strings.Repeat(fmt.Sprint(i, "\tvalue\n"), 1000-i)
			f.Put(fmt.Sprint("in/", i), []byte(text))
			want[fmt.Sprintf("part-%05d", i)] = text
		}
		s, proxy := direct.proxied(t)
		for round := range *commitKills {
			output, at, job, seen, killed := fmt.Sprint("out-", round), rand.IntN(requestsOfACommit), "", 0, false
			proxy.Inject(func(r objecttest.Request) objecttest.Fault {
				if match := markerOfJob.FindStringSubmatch(r.Path); match != nil {
					job = match[1]
				}
				if job != "" {
					seen++
				}
				if seen == at+1 {
					killed = killFirstMaster(c, job)
				}
				if _, err := f.FS.Stat(f.Path(output + "/_SUCCESS")); seen > 0 && !errors.Is(err, fs.ErrNotExist) {
					for part := range want {
						if there, _ := hdfsio.Exists(f.FS, f.Path(output+"/"+part)); !there {
							t.Errorf("_SUCCESS stands without %s", part)
						}
					}
				}
				if isCompletion(r) {
					return objecttest.Slow(0) // or MinIO could lose the upload, as in TestOracleUploadThatHasLostAPart
				}
				return nil
			})
			// With one master the client is left to finish or undo the commit.
			masters := 1 + round%2
			out := c.Bobbin(t, slices.Concat([]string{"streaming", "-D", fmt.Sprint("mapreduce.am.max-attempts=", masters)},
				s.Options("-input", f.Path("in"), "-output", f.Path(output), "-mapper", "cat", "-numReduceTasks", "0"))...)
			proxy.Inject(nil)
			held := direct.holdings(t, f.Path(output))
			t.Logf("%s, %d master(s), request %d of %d, killed %t: status %d", name, masters, at, seen, killed, out.Status)
			if out.Status == 0 && (len(held) != len(want) || !maps.Equal(partsIn(f, output), want)) || out.Status != 0 && (len(held) > 0 || masters == 2) || !killed && seen > at {
				t.Errorf("%s holds %q after a kill at request %d: %v", name, held, at, out)
			}
		}
		f.Want(f.FS.RemoveAll(f.Dir), nil)
	}
}

// A setting that bobbin cannot honour makes the bucket a store like Azure's, which the nodes here can reach.
func TestSimpleDefaultStoreThatNeedsJava(t *testing.T) {
	c, s, bin := useCluster(t, "simple"), useStore(t, "minio"), t.TempDir()
	f := s.folder(t)
	f.Put("in", []byte("b\na\n"))
	c = c.With("PATH="+bin+":/usr/bin:/bin", "XDG_STATE_HOME="+t.TempDir())
	job := func(output string, more ...string) outcome {
		return c.Bobbin(t, slices.Concat([]string{"streaming", "-fs", s.Root}, s.Options("-D", "fs.s3a.multipart.uploads.enabled=false",
			"-D", "yarn.app.mapreduce.am.staging-dir="+f.Path("staging"), "-D", "mapreduce.job.ubertask.enable=true", "-D", "mapreduce.job.maps=1",
			"-input", f.Path("in"), "-output", f.Path(output)), more)...)
	}
	wantHandover(t, job("out", "-mapper", "cat"), 5, "Set yarn.app.mapreduce.am.staging-dir", "`hadoop` on PATH")
	f.Want(os.WriteFile(bin+"/mapred", fmt.Appendf(nil, "#!/bin/sh\nPATH='%s' exec '%s' \"$@\"\n", os.Getenv("PATH"), clusterScript), 0o755), nil)

	killed := family{c: c, jobID: handedOverID(t, job("killed", "-mapper", "sleep 200", "-background").OK(t).Stderr)}
	wantHandover(t, job("out", "-mapper", "cat"), 0, "handing the job", "Hadoop ran the job as application_", "Map input records=2")
	f.Holds("out/part-00000", []byte("a\t\nb\t\n"))

	var err error
	killed.yarn, err = yarn.NewClient(loginFromOutside(t, c))
	f.Want(err, nil)
	defer killed.yarn.Close()
	awaitCondition(t, "the child", func() bool { return killed.child(t).State >= yarn.Accepted })
	c.Bobbin(t, "job", "kill", killed.jobID).OK(t)
	killed.awaitKilledChild(t)
	f.Want(f.FS.RemoveAll(f.Dir), nil)
}
