package client

import (
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/token"
	"bobbin/job/ids"
)

func TestWhatKeepsJobsApart(t *testing.T) {
	settings := func(options ...string) string {
		job, err := conf.ParseStreaming(append(options, "-input", "in", "-output", "out", "-mapper", "cat"), conf.New())
		if err != nil {
			t.Fatal(err)
		}
		return applicationSettings("alice", job)
	}
	for property, shares := range map[string]bool{
		"mapreduce.job.name=other": true, "mapreduce.map.memory.mb=4096": true, "mapreduce.job.reduces=7": true, "dfs.replication=1": true,
		"dfs.block.size=1048576": true, "mapreduce.map.node-label-expression=gpu": true, "mapreduce.job.encrypted-intermediate-data=true": true,
		"mapreduce.job.queuename=other": false, "mapreduce.job.tags=a": false, "mapreduce.job.priority=HIGH": false,
		"mapreduce.job.acl-view-job=bob": false, "mapreduce.job.node-label-expression=gpu": false, "yarn.app.mapreduce.am.resource.mb=4000": false,
		"mapreduce.job.credentials.binary=/tokens": false, "fs.s3a.endpoint=other": false, "bobbin.kerberos.principal=bob": false,
	} {
		if got := settings("-D", property) == settings(); got != shares {
			t.Errorf("with %s a job shares: %t", property, got)
		}
	}
}

func TestAnApplicationMustHaveAJobsTokensAndSecrets(t *testing.T) {
	has := terms{stores: []string{"a", "b"}, secrets: map[string]string{"X": "x", "Y": "y"}}
	if !has.meet(terms{stores: []string{"b"}, secrets: map[string]string{"Y": "y"}}) {
		t.Error("a job that needs less does not join")
	}
	for _, wanted := range []terms{{stores: []string{"a", "c"}}, {secrets: map[string]string{"X": "y"}}, {secrets: map[string]string{"Z": ""}}} {
		if has.meet(wanted) {
			t.Errorf("a job joins with %+v", wanted)
		}
	}
}

func TestAnApplicationTakesJobsWhileItsTokensAreYoung(t *testing.T) {
	lasting := func(life time.Duration) token.Token {
		const issued = 1_700_000_000_000
		identifier := writable.AppendVInt(writable.AppendVInt([]byte("\x00\x05alice\x02rm\x00"), issued), issued+life.Milliseconds())
		return token.Token{Kind: token.KindHDFS, Identifier: identifier}
	}
	week, damaged := lasting(7*24*time.Hour), token.Token{Kind: token.KindHDFS, Identifier: []byte("\x00\x05al")}
	if got := timeOpen([]token.Token{week, damaged, {}}); got != time.Hour {
		t.Errorf("with the usual tokens it is open for %v", got)
	}
	if got := timeOpen([]token.Token{week, lasting(time.Hour)}); got != 6*time.Minute {
		t.Errorf("with a token of an hour it is open for %v", got)
	}
}

func TestAFullInboxTakesNoJob(t *testing.T) {
	c := Open(conf.New())
	defer c.Close()
	app, inbox := &sharedApp{slot: mostJobs - 2}, history.Folder{FS: c.FS, Dir: "file:" + t.TempDir()}
	for i, want := range []bool{true, false} {
		if taken, err := app.post(inbox.Ticket(ids.Job{Cluster: 1, Sequence: int32(i + 1)})); taken != want || err != nil {
			t.Errorf("job %d is taken: %t, %v", mostJobs+i, taken, err)
		}
	}
	if entries, _ := c.FS.List(inbox.Dir); len(entries) != 1 {
		t.Errorf("the inbox has %v", entries)
	}
}

func TestOnlyIdleApplicationsMakeRoom(t *testing.T) {
	var pool Pool
	idle, _ := pool.choose(terms{settings: "a"})
	busy, _ := pool.choose(terms{settings: "b"})
	idle.unfinished.Add(-1)
	if pool.makeRoom(); !idle.closed || busy.closed || len(pool.apps) != 1 {
		t.Errorf("the idle one is closed: %t; the busy one: %t", idle.closed, busy.closed)
	}
}
