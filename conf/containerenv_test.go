package conf

import (
	"fmt"
	"strings"
	"testing"
)

var nodeVariables = environment(map[string]string{
	"PATH": "/bin", "HADOOP_COMMON_HOME": "/h", "HADOOP_HDFS_HOME": "/h", "HADOOP_YARN_HOME": "/h", "HADOOP_CONF_DIR": "/conf",
	"LOG_DIRS": "/log1,/log2", "LD_LIBRARY_PATH": "/node",
})

func TestTaskVariables(t *testing.T) {
	const short, own = "-D yarn.application.classpath=/y,/z -D mapreduce.application.classpath=/m ", "job.jar/*:job.jar/classes/:job.jar/lib/*:${PWD}/*"
	for _, c := range []struct{ settings, name, want string }{
		{"", "LD_LIBRARY_PATH", "${PWD}:/h/lib/native"},
		{"", "SHELL", "/bin/bash"},
		{"", "STDOUT_LOGFILE_ENV", "/log1/stdout"},
		{"", "STDERR_LOGFILE_ENV", "/log1/stderr"},
		{"-D mapreduce.map.env=HADOOP_MAPRED_HOME=/mr", "CLASSPATH", "${PWD}:/conf:/h/share/hadoop/common/*:/h/share/hadoop/common/lib/*:" +
			"/h/share/hadoop/hdfs/*:/h/share/hadoop/hdfs/lib/*:/h/share/hadoop/yarn/*:/h/share/hadoop/yarn/lib/*:" +
			"/mr/share/hadoop/mapreduce/*:/mr/share/hadoop/mapreduce/lib/*:" + own},
		{short + "-libjars a.jar,dir/b.zip,lib/* -D mapreduce.map.env=CLASSPATH=/u", "CLASSPATH", "${PWD}:/y:/z:/m:" + own + ":${PWD}/b.zip:/u"},
		{short + "-D mapreduce.job.user.classpath.first=true", "CLASSPATH", "${PWD}:" + own + ":/y:/z:/m"},
		{short + "-D mapreduce.job.classloader=true", "APP_CLASSPATH", "${PWD}:" + own},
		{short + "-D mapreduce.application.framework.path=/mr.tgz#m", "CLASSPATH", "${PWD}:/m:/y:/z:" + own},
		{"-D mapreduce.admin.user.shell=/bin/zsh", "SHELL", "/bin/zsh"},
		{"-D mapreduce.admin.user.env=A=b", "LD_LIBRARY_PATH", "${PWD}"},
		{"-D mapreduce.admin.user.env.A=b", "LD_LIBRARY_PATH", "${PWD}:/h/lib/native"},
		{"-D mapreduce.admin.user.env=LD_LIBRARY_PATH=/a -D mapreduce.map.env=LD_LIBRARY_PATH=/u", "LD_LIBRARY_PATH", "${PWD}:/a:/u"},
		{"-D mapreduce.admin.user.env=X=a -D mapreduce.map.env=X=$X/b", "X", "a:a/b"},
		{"-D mapreduce.map.env=X=a,X=b", "X", "a:b"},
		{"-D mapreduce.map.env=X=a,b", "X", "a"},
		{"-D mapreduce.map.env=X=a -D mapreduce.map.env.X=b,c", "X", "b,c"},
		{"-D mapred.child.env=X=a -D mapreduce.reduce.env=X=r", "X", "a"},
		{"-D mapred.child.env=X=a -D mapreduce.map.env=Y=b", "X", ""},
		{"-D mapreduce.map.env=PATH=$PWD/bin<CPS>{{PATH}}", "PATH", "${PWD}/bin:/bin"},
		{"-D mapreduce.map.env=A={{Z}}-${Z}-${NONE:-d},Z=z", "A", "z-z-d"},
		{"-D mapreduce.map.env=A={{B}},B={{A}}x", "A", "x"},
		{"-D yarn.app.mapreduce.am.env=M=m -D mapreduce.map.env=X=$M-{{M}}", "X", "m-"},
		{"-D mapreduce.map.env=X=`id`$(id)\"", "X", "`id`$(id)\""},
		{"-D mapreduce.admin.user.env=X=${v} -D yarn.app.mapreduce.am.command-opts=-Dv=1", "X", "1"},
	} {
		got, err := parse(t, "-D mapreduce.framework.name=yarn "+c.settings).TaskVariables("map", nodeVariables)
		if err != nil || got[c.name] != c.want {
			t.Errorf("%s: %s is %q, want %q (%v)", c.settings, c.name, got[c.name], c.want, err)
		}
	}
}

func TestMasterVariables(t *testing.T) {
	job := parse(t, "-D yarn.app.mapreduce.am.admin.user.env.X=a -D yarn.app.mapreduce.am.env=X=b,LD_LIBRARY_PATH=/u -D mapreduce.map.env=X=c")
	got, err := job.MasterVariables(nodeVariables)
	if err != nil || got["X"] != "a:b" || got["LD_LIBRARY_PATH"] != "${PWD}:/h/lib/native:/u" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLocalTasksGetOnlyTheJobsVariables(t *testing.T) {
	for settings, want := range map[string]string{
		"-D mapreduce.admin.user.env=A=a -D mapreduce.map.env=X=$PATH": "map[X:/bin]",
		"-files libx.so.1": "map[LD_LIBRARY_PATH:${PWD}:/node]",
	} {
		if got, err := parse(t, settings).TaskVariables("map", nodeVariables); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s: got %v, %v", settings, got, err)
		}
	}
}

func TestVariablesThatDoubleEachOtherAreRefused(t *testing.T) {
	for _, spelling := range []string{"$V%d", "{{V%d}}"} {
		list := "V0=x"
		for i := range 60 {
			list += fmt.Sprintf(",V%d=", i+1) + strings.Repeat(fmt.Sprintf(spelling, i), 2)
		}
		_, err := parse(t, "-D mapreduce.map.env="+list).TaskVariables("map", nodeVariables)
		wantError(t, err, "cannot reach a container")
	}
}

func TestACutValueIsWarnedOf(t *testing.T) {
	if got := parse(t, "-D mapreduce.map.env=A=b,c,D=e,").Warnings; len(got) != 1 || !strings.Contains(got[0], "mapreduce.map.env.A may hold commas") {
		t.Errorf("got %q", got)
	}
}
