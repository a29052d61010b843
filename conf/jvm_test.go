//go:build unix

package conf

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// onANode parses a job with a site's scripts, and returns it as a machine without them reads it.
func onANode(t *testing.T, files, variables map[string]string, settings ...string) (job *Job, stored string) {
	t.Helper()
	dir := writeFiles(t, files)
	_ = os.Chmod(filepath.Join(dir, "hadoop"), 0o700) // if there is one
	t.Setenv("PATH", dir+":/usr/bin:/bin")
	variables["HADOOP_CONF_DIR"] = dir
	site, err := LoadSite(environment(variables))
	if err != nil {
		t.Fatal(err)
	}
	if job, err = ParseStreaming(append(settings, "-input", "in", "-output", "out"), site); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", "")
	withheld, secrets := job.Props.Withhold()
	text, _ := json.Marshal(withheld)
	props := new(Config)
	if err := json.Unmarshal(text, props); err != nil {
		t.Fatal(err)
	}
	props.Restore(secrets)
	if job, err = Resolve(props); err != nil {
		t.Fatal(err)
	}
	return job, string(text)
}

func TestJVMPropertiesTravel(t *testing.T) {
	const ambari = `export HADOOP_OPTS="-Dhdp.version=$HDP_VERSION $HADOOP_OPTS"` + "\necho noise\n"
	for about, c := range map[string]struct {
		files, variables map[string]string
		setting, want    string
	}{
		"the client's outrank the others": {variables: map[string]string{"HADOOP_OPTS": "-Dhdp.version=1", "HADOOP_CLIENT_OPTS": "-Dhdp.version=2"}, want: "2"},
		"hadoop-env.sh":                   {files: map[string]string{"hadoop-env.sh": "HDP_VERSION=3\n" + ambari}, want: "3"},
		"a file that it reads":            {files: map[string]string{"hadoop-env.sh": `. "$HADOOP_CONF_DIR/more"`, "more": "HDP_VERSION=4\n" + ambari}, want: "4"},
		"a vendor's hadoop": {want: "5", files: map[string]string{
			"hadoop": "#!/bin/bash\nexport HDP_VERSION=${HDP_VERSION:-5}\nexec hadoop.distro \"$@\"\n", "hadoop-env.sh": ambari,
		}},
		"the master's options":   {setting: "yarn.app.mapreduce.am.command-opts=-Xmx1g -Dhdp.version=6", want: "6"},
		"a property":             {setting: "hdp.version=7", want: "7"},
		"files from elsewhere":   {files: map[string]string{"hadoop-env.sh": ambari}, want: "${hdp.version}"},
		"options that need it":   {setting: "yarn.app.mapreduce.am.command-opts=-Dhdp.version=${hdp.version}", want: "${hdp.version}"},
		"a script that gives up": {files: map[string]string{"hadoop-env.sh": ambari + "exit 1"}, variables: map[string]string{"HADOOP_OPTS": "-Dhdp.version=8"}, want: "8"},
	} {
		t.Run(about, func(t *testing.T) {
			variables := map[string]string{}
			maps.Copy(variables, c.variables)
			job, _ := onANode(t, c.files, variables, "-D", "where=/hdp/${hdp.version}", "-D", cmp.Or(c.setting, "a=b"))
			if got := job.Props.Get("where"); got != "/hdp/"+c.want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestOtherJVMOptionsAndSecretsAreNotStored(t *testing.T) {
	job, stored := onANode(t, nil, map[string]string{"HADOOP_OPTS": "-Dunused=HUSH-1 -Ddb.password=HUSH-2 -Djava.io.tmpdir=/HUSH-3"},
		"-D", "login=me:${db.password}", "-D", "scratch=${java.io.tmpdir}")
	if got := job.Props.Get("login"); got != "me:HUSH-2" || strings.Contains(stored, "HUSH") {
		t.Errorf("got %q from %s", got, stored)
	}
}

func TestEachPhaseSeesItsOwnJVMOptions(t *testing.T) {
	job, _ := onANode(t, nil, map[string]string{"HADOOP_OPTS": "-Dv=client"}, "-D", "seen=${v} ${w}", "-D", "w=property",
		"-D", "mapreduce.admin.map.child.java.opts=-Dv=${v}-admin -Dw=admin", "-D", "mapreduce.map.java.opts=-Dw=map",
		"-D", "mapred.child.java.opts=-Dv=child")
	for phase, want := range map[string]string{"map": "client-admin map", "reduce": "child property"} {
		all := maps.Collect(job.Props.AllInTask(phase))
		if _, listed := all["v"]; all["seen"] != want || all["w"] != "property" || listed {
			t.Errorf("a %s has seen=%q, w=%q, v=%q", phase, all["seen"], all["w"], all["v"])
		}
	}
}

func TestScriptsRunOnlyWhenNeeded(t *testing.T) {
	ran := filepath.Join(t.TempDir(), "ran")
	onANode(t, map[string]string{"hadoop-env.sh": "touch " + ran}, map[string]string{}, "-D", "a=${user.name} ${fs.defaultFS}")
	if _, err := os.Stat(ran); err == nil {
		t.Error("hadoop-env.sh ran")
	}
}

func TestAJVMPropertyInASecretIsOne(t *testing.T) {
	for _, setting := range [][]string{{"-cmdenv", "API_TOKEN=v1-${k}"}, {"-D", "my.password=v1-${k}"}, {"-D", "my.password=v1-${via}"}} {
		job, stored := onANode(t, nil, map[string]string{"HADOOP_OPTS": "-Dk=hunter2x9 -Dvia=${k}"}, setting...)
		if strings.Contains(stored, "hunter2x9") || job.Props.Get("k") != "hunter2x9" {
			t.Errorf("with %s the node has %q, and the record %s", setting, job.Props.Get("k"), stored)
		}
	}
}

func TestAFinalValueKeepsItsJVMProperties(t *testing.T) {
	site := `<configuration><property><name>mapreduce.map.env</name><value>A=${hv}</value><final>true</final></property></configuration>`
	job, _ := onANode(t, map[string]string{"mapred-site.xml": site}, map[string]string{"HADOOP_OPTS": "-Dhv=7"}, "-D", "mapreduce.map.env=A=mine")
	if got := job.Props.Get("mapreduce.map.env"); got != "A=7" {
		t.Errorf("a node has %s", got)
	}
}
