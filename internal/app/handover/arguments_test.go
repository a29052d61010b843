package handover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/staging"
)

func TestPropertiesAndArgs(t *testing.T) {
	job := testJob(t, "-mapper", "a 'b'", "-lazyOutput", "-cmdenv", "A=$b", "-files", "local", "-tokenCacheFile", "mine",
		"-D", "bobbin.kerberos.keytab=k", "-D", "late=${user.name}\x01<")
	props := properties(&staging.Spec{Props: job.Props, Shipped: []staging.Resource{
		{Path: "hdfs://ns/a, b%", Link: "c d"}, {Path: "s3a://bucket/e", Link: "e"}, {Path: "file:/f.zip", Link: "f", Unpack: true},
	}}, job)
	for name, want := range map[string]string{
		"tmpfiles": "hdfs://ns/a%2C%20b%25#c%20d,s3a://bucket/e#e", "tmparchives": "file:///f.zip#f",
		"stream.map.streamprocessor": "a+%27b%27", "late": "${user.name}\x01<",
		"bobbin.kerberos.keytab": "", "mapreduce.job.credentials.binary": "", "dfs.replication": "",
	} {
		if props[name] != want {
			t.Errorf("%s is %q, want %q", name, props[name], want)
		}
	}
	if text := string(configurationXML(props)); !strings.Contains(text, "<value>${user.name}&#1;&lt;</value>") {
		t.Errorf("got %s", text)
	}
	want := "-input hdfs://ns/in -output hdfs://ns/out -inputformat org.apache.hadoop.mapred.TextInputFormat " +
		"-outputformat org.apache.hadoop.mapred.TextOutputFormat -lazyOutput -cmdenv A=$b"
	if got := strings.Join(Args(job), " "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestSecretsAndBlanksReachTheJarInItsFile(t *testing.T) {
	t.Setenv("PIN", "1 2")
	job := testJob(t, "--secret", "PIN", "-cmdenv", "APIKEY=hunter2", "-cmdenv", "WORDS=a b", "-cmdenv", "PLAIN=c", "-D", "mapreduce.map.env=DB_PASSWORD=s3cret")
	props, args := properties(&staging.Spec{Props: job.Props}, job), strings.Join(Args(job), " ")
	if props["PIN"] != "1 2" || props["APIKEY"] != "hunter2" || props["WORDS"] != "a b" || !strings.HasSuffix(args, "Format -cmdenv PLAIN=c") {
		t.Errorf("got %q and %q", args, props)
	}
	for _, name := range []string{"PIN", "APIKEY", "mapreduce.map.env", "stream.addenvironment"} {
		if !slices.Contains(strings.Split(props[conf.RedactedProperty], ","), name) {
			t.Errorf("the history server would show %s", name)
		}
	}
}

func TestCheck(t *testing.T) {
	if err := Check(testJob(t, "-reducer", "cut -d | -f 1", "-cmdenv", "A=b c"), "why"); err != nil {
		t.Error(err)
	}
	t.Setenv("PIN", "${user.name}")
	for want, args := range map[string][]string{
		"is a pipeline":      {"-files", "count", "-mapper", "cat | count"},
		"cut -cmdenv a.b":    {"-cmdenv", "a.b=c d"},
		"cut the variable A": {"-cmdenv", "A=b c", "-D", "stream.jobconf.truncate.limit=2"},
		"expand the ${":      {"--secret", "PIN"},
	} {
		job := testJob(t, args...)
		r := job.Props.Read()
		ReadSettings(r, job)
		if err := cmp.Or(r.Err(), Check(job, "why")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", args, err)
		}
	}
	for _, setting := range []string{"bobbin.total.order=true", "bobbin.java.wait.ms=soon", "bobbin.java.launcher.mb=1", "bobbin.java.lease.ms=1"} {
		name, _, _ := strings.Cut(setting, "=")
		job := testJob(t, "-D", setting)
		r := job.Props.Read()
		ReadSettings(r, job)
		if err := cmp.Or(r.Err(), Check(job, "why")); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives %v", setting, err)
		}
	}
}

func touch(t *testing.T, root string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot make", path)
		}
	}
}

func TestFindJar(t *testing.T) {
	for home, jar := range map[string]string{
		"opt/hadoop": "opt/hadoop/share/hadoop/tools/lib/hadoop-streaming-3.4.2.jar",
		"opt/cloudera/parcels/CDH/lib/hadoop-mapreduce": "opt/cloudera/parcels/CDH/lib/hadoop-mapreduce/hadoop-streaming.jar",
		"usr/hdp/3.1/hadoop":                            "usr/hdp/3.1/hadoop-mapreduce/hadoop-streaming.jar",
		"usr/lib/hadoop":                                "usr/lib/hadoop/hadoop-streaming-3.3.6-amzn-1.jar",
	} {
		root := t.TempDir()
		touch(t, root, jar, filepath.Dir(jar)+"/hadoop-streaming-0-sources.jar")
		if got, err := findJar("", []string{filepath.Join(root, "absent"), filepath.Join(root, home)}); got != filepath.Join(root, jar) {
			t.Errorf("in %s it finds %q: %v", home, got, err)
		}
	}
	if _, err := findJar("", []string{t.TempDir()}); err == nil || !strings.Contains(err.Error(), jarSetting) {
		t.Errorf("got %v", err)
	}
}

func TestCheckClasses(t *testing.T) {
	dir := t.TempDir()
	touch(t, dir, "my/Map.class")
	if err := checkClasses(testJob(t, "-mapper", "my.Map", "-D", "mapred.reducer.class=only.InTasks").Props, []string{dir}); err != nil {
		t.Error(err)
	}
	if err := checkClasses(testJob(t, "-mapper", "my.Map", "-partitioner", "my.Absent").Props, []string{dir}); err == nil || !strings.Contains(err.Error(), "my.Absent") {
		t.Errorf("got %v", err)
	}
}

func TestDiscardOutputTouchesOnlyTheChilds(t *testing.T) {
	const own, other = "_temporary/1/_temporary/attempt_7_0002_m_000000_0/part", "_temporary/1/task_7_0009_m_000000/part"
	for _, c := range []struct {
		name        string
		files, left []string
		keep        bool
		age         time.Duration
	}{
		{name: "its own", files: []string{own}},
		{name: "side files", files: []string{own, "side"}, left: []string{"side"}},
		{name: "another job's", files: []string{own, other}, left: []string{"_temporary"}},
		{name: "older than the job", files: []string{own}, left: []string{"_temporary"}, keep: true},
		{name: "newer than the job", files: []string{own}, left: []string{"_temporary"}, age: time.Hour},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		touch(t, dir, c.files...)
		err := discardOutput(hdfsio.New(t.Context(), conf.New()), &staging.Spec{KeepOutput: c.keep}, &conf.Job{Output: dir}, "job_7_0002", time.Now().Add(time.Minute-c.age))
		entries, readErr := os.ReadDir(dir)
		var left []string
		for _, entry := range entries {
			left = append(left, entry.Name())
		}
		if err != nil || !slices.Equal(left, c.left) || os.IsNotExist(readErr) != (c.left == nil) {
			t.Errorf("%s: %v is left: %v", c.name, left, err)
		}
	}
}
