//go:build unix

package handover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bobbin/internal/sys/hadoopcmd"
)

// emptyNode moves the usual places under a folder, and leaves no variable that points anywhere.
func emptyNode(t *testing.T) (root string, write func(name, text string)) {
	root = t.TempDir()
	for _, patterns := range []*[]string{&vendorHomes, &javaHomes} {
		usual := *patterns
		t.Cleanup(func() { *patterns = usual })
		*patterns = nil
		for _, pattern := range usual {
			*patterns = append(*patterns, root+pattern)
		}
	}
	for _, name := range append([]string{"JAVA_HOME", "HADOOP_CLIENT_CONF_DIR", "HADOOP_OPTS", "HADOOP_CLIENT_OPTS"}, hadoopcmd.HomeVariables...) {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", root+"/usr/bin")
	t.Setenv("HADOOP_CONF_DIR", root+"/conf")
	return root, func(name, text string) {
		if os.MkdirAll(filepath.Dir(root+name), 0o700) != nil || os.WriteFile(root+name, []byte(text), 0o700) != nil {
			t.Fatal("cannot write", name)
		}
	}
}

func TestVendorsLayouts(t *testing.T) {
	for jarDir, javaHome := range map[string]string{
		"/usr/hdp/current/hadoop-mapreduce-client":       "/usr/java/default",
		"/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce": "/usr/java/jdk1.8.0_232-cloudera",
		"/opt/cloudera/parcels/CDH/jars":                 "/usr/java/jdk1.8.0_232-cloudera",
		"/usr/lib/hadoop-mapreduce":                      "/usr/lib/jvm/java-1.8.0-amazon-corretto.x86_64/jre",
		"/usr/lib/hadoop":                                "/usr/lib/jvm/temurin-11-jdk-amd64",
		"/opt/tdp/hadoop/share/hadoop/tools/lib":         "/usr/lib/jvm/jre-1.8.0-openjdk",
		"/opt/hadoop-3.2.1/share/hadoop/tools/lib":       "/usr/lib/jvm/java-8-openjdk-amd64",
		"/opt/hadoop/share/hadoop/tools/lib":             "/usr/lib/jvm/java-8-openjdk-amd64/jre",
	} {
		t.Run(jarDir, func(t *testing.T) {
			root, write := emptyNode(t)
			jar, java := jarDir+"/hadoop-streaming-3.jar", javaHome+"/bin/java"
			write(jar, "")
			if _, err := findInstall(t.Context(), "", nil); !strings.Contains(fmt.Sprint(err), "JAVA_HOME") {
				t.Errorf("without Java: %v", err)
			}
			write(java, "")
			if got, err := findInstall(t.Context(), "", nil); err != nil || got.java != root+java || !slices.Contains(got.classpath, root+jar) {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestTheNodesScriptsAndTheMastersVariablesCount(t *testing.T) {
	root, write := emptyNode(t)
	write("/usr/bin/hadoop", "#!/bin/sh\nexport HDP_VERSION=${HDP_VERSION:-2.6}\necho /told\n")
	write("/conf/hadoop-env.sh", "export JAVA_HOME="+root+"/jdk HADOOP_OPTS=\"-Xmx9g -Dhdp.version=$HDP_VERSION -Dother=1\"")
	write("/jdk/bin/java", "")
	write("/usr/java/default/bin/java", "")
	write("/mr/hadoop-streaming.jar", "")
	got, err := findInstall(t.Context(), "", map[string]string{"HADOOP_MAPRED_HOME": root + "/mr", "CLASSPATH": "/a:/b"})
	if want := []string{root + "/conf", "/told", "/a", "/b", root + "/mr/hadoop-streaming.jar"}; err != nil || got.java != root+"/jdk/bin/java" || !slices.Equal(got.classpath, want) {
		t.Fatalf("got %+v, %v", got, err)
	}

	t.Setenv("HADOOP_CONF_DIR", "") // as at a client without the scripts
	props := testJob(t, "-D", "mapreduce.application.framework.path=/hdp/${hdp.version}/mr.tgz").Props
	if options := nodeOptions(props, got.properties); !slices.Equal(options, []string{"-Dhdp.version=2.6", "-Dother=1"}) || checkFramework(props, got.properties) != nil {
		t.Errorf("got the options %q", options)
	}
	if err := checkFramework(props, nil); !strings.Contains(fmt.Sprint(err), "-D hdp.version=VALUE") {
		t.Errorf("with no version anywhere: %v", err)
	}
	props.Set("hdp.version", "3.1", "the test")
	if options := nodeOptions(props, got.properties); !slices.Equal(options, []string{"-Dother=1"}) {
		t.Errorf("beside the job's own version, got %q", options)
	}
}
