package conf

import (
	"strings"
	"testing"
)

func TestVendorsCommittersRunNatively(t *testing.T) {
	for _, class := range []string{
		"org.apache.hadoop.mapred.DirectFileOutputCommitter",
		"org.apache.hadoop.mapred.DirectOutputCommitter",
		"com.aliyun.emr.fs.oss.commit.JindoOssCommitter",
	} {
		if err := parse(t, "-D mapred.output.committer.class="+class).CheckNative(); err != nil {
			t.Errorf("%s: %v", class, err)
		}
	}
	err := parse(t, "-D mapred.output.committer.class=com.example.DirectOutputCommitter").CheckNative()
	wantError(t, err, "needs Java", "-D mapred.output.committer.class=FileOutputCommitter")
}

func TestContainerRuntimes(t *testing.T) {
	const kind, image, dockerByDefault = "YARN_CONTAINER_RUNTIME_TYPE", "YARN_CONTAINER_RUNTIME_DOCKER_IMAGE", " -D yarn.nodemanager.runtime.linux.type=docker"
	for settings, blamed := range map[string]string{
		"mapreduce.admin.user.env=A=b," + kind + "=docker":                "mapreduce.admin.user.env=",
		"mapreduce.admin.user.env." + kind + "=runc":                      "mapreduce.admin.user.env." + kind,
		"yarn.app.mapreduce.am.admin.user.env=" + kind + "=docker":        "am.admin.user.env=",
		"yarn.app.mapreduce.am.env." + kind + "=docker":                   "am.env." + kind,
		"mapred.child.env=${runtime} -D runtime=" + kind + "=docker":      "mapred.child.env=",
		"mapreduce.map.env=" + image + "=centos" + dockerByDefault:        "mapreduce.map.env=",
		"mapreduce.map.env=" + kind + "=default" + dockerByDefault:        "mapreduce.map.env=",
		"mapreduce.map.env=A=b" + dockerByDefault:                         "",
		"mapreduce.admin.user.env=" + image + "=centos":                   "",
		"mapreduce.admin.user.env=" + kind + "=default":                   "",
		"mapreduce.reduce.env=" + kind + "=docker -numReduceTasks 0":      "",
		"mapreduce.admin.user.env=" + kind + "=docker -jt local -D a.b=c": "",
	} {
		job := parse(t, "-D mapreduce.framework.name=yarn -D "+settings)
		job.OnYARN = !strings.Contains(settings, "-jt local")
		if err := job.CheckNative(); blamed != "" {
			wantError(t, err, blamed, "a container runtime")
		} else if err != nil {
			t.Errorf("%s: %v", settings, err)
		}
	}
}
