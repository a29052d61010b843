package client

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/store/memory"
)

func TestAPlainJobIsNativeAndQuietOnEveryVendorsSite(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "alice")
	const root = "hdfs://127.0.0.1:1"
	sites, err := filepath.Glob("../../integration/sites/*/mapred-site.xml")
	if err != nil || len(sites) < 15 {
		t.Fatalf("found %d sites: %v", len(sites), err)
	}
	script := filepath.Join(t.TempDir(), "map.sh")
	if err := os.WriteFile(script, []byte("#!/bin/sh\nexec cat\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, file := range sites {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			site := siteIn(t, filepath.Dir(file))
			for _, reduces := range []string{"-reducer cat -numReduceTasks 2", "-reducer NONE"} {
				job, err := conf.ParseStreaming(strings.Fields(fmt.Sprintf(
					"-D mapreduce.framework.name=yarn -fs %s -files %s -input /in -output /out -mapper map.sh %s", root, script, reduces)), site)
				if err != nil {
					t.Fatal(err)
				}
				c := Open(job.Props)
				defer c.Close()
				c.FS.Mount(root, memory.New())
				input, err := c.FS.Create("/in", 0o600)
				if err != nil {
					t.Fatal(err)
				}
				if _, err := input.Write([]byte("to be\n")); err != nil || input.Close() != nil {
					t.Fatalf("cannot write the input: %v", err)
				}
				plan, err := c.Plan(t.Context(), job)
				if err != nil {
					t.Fatal(err)
				}
				if plan.JavaReason != "" || len(plan.Warnings) > 0 || len(plan.Input.Splits) == 0 {
					t.Errorf("%s: got %d splits, the warnings %q and, for Java, %q", reduces, len(plan.Input.Splits), plan.Warnings, plan.JavaReason)
				}
				if err := Check(asStored(t, plan.Job)); err != nil {
					t.Errorf("%s: the master would refuse: %v", reduces, err)
				}
			}
		})
	}
}

// asStored returns a job as the master reads it from the spec.
func asStored(t *testing.T, job *conf.Job) *conf.Job {
	t.Helper()
	props := new(conf.Config)
	data, err := job.Props.MarshalJSON()
	if err == nil {
		err = props.UnmarshalJSON(data)
	}
	if err == nil {
		job, err = conf.Resolve(props)
	}
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestWhatHadoopGoesOnWithPassesOnlyInASitesFile(t *testing.T) {
	for _, setting := range []string{
		"mapreduce.reduce.shuffle.fetch.retry.enabled=1", "mapreduce.fileoutputcommitter.marksuccessfuljobs=yes",
		"yarn.resourcemanager.ha.enabled=no", "dfs.client.use.datanode.hostname=1", "stream.non.zero.exit.is.failure=on",
		"zlib.compress.level=6", "bzip2.compress.blocksize=900", "io.compression.codec.snappy.buffersize=0",
		"dfs.checksum.type=MD5", "mapreduce.reduce.shuffle.read.timeout=0", "mapreduce.reduce.shuffle.fetch.retry.interval-ms=0",
		"yarn.app.mapreduce.am.job.reduce.rampup.limit=1.5",
	} {
		name, value, _ := strings.Cut(setting, "=")
		site := siteWith(t, name, value)
		const line = "-D mapreduce.framework.name=yarn -D bobbin.engine=native -input in -output out -mapper cat -reducer cat"
		for typed, wantError := range map[string]bool{"": false, " -D " + setting: true} {
			job, err := conf.ParseStreaming(strings.Fields(line+typed), site)
			if err == nil {
				err = Check(asStored(t, job))
			}
			if (err != nil) != wantError || wantError && !strings.Contains(err.Error(), name) {
				t.Errorf("%s in the site's file, and %q typed: got %v", setting, typed, err)
			}
		}
	}
}

func TestARangeOfPortsMayBeOpenAtOneEnd(t *testing.T) {
	site := siteWith(t, "yarn.app.mapreduce.am.job.client.port-range", "50100-")
	job, err := conf.ParseStreaming(strings.Fields("-D mapreduce.framework.name=yarn -input in -output out -mapper cat"), site)
	if err == nil {
		err = Check(job)
	}
	if err != nil {
		t.Error(err)
	}
}

// siteWith returns a site of one setting, in a file that no default follows.
func siteWith(t *testing.T, name, value string) *conf.Config {
	t.Helper()
	dir, text := t.TempDir(), fmt.Sprintf(`<configuration><property name=%q value=%q/></configuration>`, name, value)
	if err := os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return siteIn(t, dir)
}

func siteIn(t *testing.T, dir string) *conf.Config {
	t.Helper()
	site, err := conf.LoadSite(func(name string) string { return map[string]string{"HADOOP_CONF_DIR": dir}[name] })
	if err != nil {
		t.Fatal(err)
	}
	return site
}
