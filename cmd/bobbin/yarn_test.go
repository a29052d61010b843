package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"bobbin/internal/wire/yarn"
	"bobbin/internal/wire/yarn/yarntest"
	"bobbin/job/ids"
)

// clusterKey is where a script's environment holds its cluster.
type clusterKey struct{}

// clusterCommand is the scripts' hold on a yarntest.Cluster:
//
//	cluster up [NAME=VALUE]...                    starts it, with those in its containers' environment
//	cluster down
//	cluster put APP STATE RESULT TAG DIAGNOSTICS  stands for another program's application
//	cluster has APP STATE RESULT [CONTAINERS]     waits until that is so
func clusterCommand(ts *testscript.TestScript, _ bool, args []string) {
	held := ts.Value(clusterKey{}).(**yarntest.Cluster)
	switch cluster := *held; args[0] {
	case "up":
		*held = startCluster(ts, args[1:])
	case "down":
		cluster.Close()
	case "put":
		id, err := ids.ParseJob(args[1])
		ts.Check(err)
		cluster.Put(ids.App(id), named(args[2], yarn.Killed), named(args[3], yarn.FinalKilled), args[5], args[4])
	case "has":
		matches := func(line string) bool { return strings.HasPrefix(line+" ", strings.Join(args[1:], " ")+" ") }
		for deadline := time.Now().Add(time.Minute); !slices.ContainsFunc(cluster.Applications(), matches); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				ts.Fatalf("the cluster has %q", cluster.Applications())
			}
		}
	}
}

func named[T interface {
	~int
	fmt.Stringer
}](name string, last T) T {
	for last > 0 && last.String() != name {
		last--
	}
	return last
}

func startCluster(ts *testscript.TestScript, env []string) *yarntest.Cluster {
	for _, name := range []string{"PATH", "GOCOVERDIR", "GORACE"} {
		env = append(env, name+"="+ts.Getenv(name))
	}
	cluster, err := yarntest.Start(ts.MkAbs("cluster"), env...)
	ts.Check(err)
	ts.Defer(cluster.Close)
	self, err := os.Executable()
	ts.Check(err)
	site := cluster.Site()
	site["bobbin.executors"] = self
	var properties string
	for name, value := range site {
		properties += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	ts.Check(os.Mkdir(ts.MkAbs("conf"), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs("conf/yarn-site.xml"), []byte("<configuration>"+properties+"</configuration>"), 0o600))
	ts.Setenv("HADOOP_CONF_DIR", ts.MkAbs("conf"))
	return cluster
}
