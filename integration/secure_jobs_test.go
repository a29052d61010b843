//go:build integration

package integration

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestKerberosJobs(t *testing.T) {
	c := useCluster(t, "kerberos")
	t.Run("by ticket cache", func(t *testing.T) { // alone, since it fills the cluster
		j := newGatedJob(t, c)
		j.hold("m_*")
		j.start(oneOnEachNode...)
		j.awaitBothNodes()
		j.finish(`Shuffled Maps =8`)
		audit := c.Log(t, "hdfs-audit")
		for _, call := range []string{`cmd=open\s+src=` + j.input, `cmd=create\s+src=` + j.output + `\S+/part-00001`} {
			if !regexp.MustCompile(`ugi=alice\S* \(auth:TOKEN\).*` + call).MatchString(audit) {
				t.Errorf("the audit log has no call by token that matches %s", call)
			}
		}
		if out := c.As("bob").Bobbin(t, "fs", "-ls", "/tmp/hadoop-yarn/staging/alice/.bobbin"); !strings.Contains(out.Stderr, "ermission denied") {
			t.Errorf("another user can see the staging folder: %v", out)
		}
	})
	t.Run("by keytab", func(t *testing.T) {
		t.Parallel()
		j := newGatedJob(t, c)
		j.client = c.With("KRB5CCNAME=FILE:"+t.TempDir()+"/none").StartBobbin(t,
			j.args(inWorkers, "mapreduce.job.running.map.limit=2", "--keytab="+c.Keytab(), "--principal="+c.Getenv("BOBBIN_CLUSTER_PRINCIPAL"))...)
		j.finish(`Shuffled Maps =8`)
	})
	t.Run("a task in the master's container has only HDFS's token", func(t *testing.T) {
		t.Parallel()
		dir := c.Dir(t)
		c.Put(t, dir+"/in", "x\n")
		c.Bobbin(t, "streaming", "-D", alone, "-input", dir+"/in", "-output", dir+"/out", "-reducer", "uniq",
			"-mapper", `sh -c 'grep -aoE "[A-Z_]{4,}_TOKEN|bobbin[.a-z]*secret" $HADOOP_TOKEN_FILE_LOCATION'`).OK(t)
		if got := c.Read(t, dir+"/out/part-00000"); !strings.HasSuffix(got, "HDFS_DELEGATION_TOKEN\t\n") || strings.Count(got, "\n") != 1 {
			t.Errorf("the token file holds %q", got)
		}
	})
}

// This one mostly waits, so it runs beside TestKerberosHandover.
func TestKerberosJobOutlivesItsTokenAndTheTicket(t *testing.T) {
	c := useCluster(t, "kerberos")
	t.Parallel()
	j := newGatedJob(t, c)
	ticket, err := os.ReadFile(c.credential("alice.ccache"))
	j.must(err)
	cache := t.TempDir() + "/cache"
	j.must(os.WriteFile(cache, ticket, 0o600))
	j.hold("m_*")
	j.client = c.With("KRB5CCNAME=FILE:"+cache).StartBobbin(t, j.args(inWorkers, "mapreduce.job.running.map.limit=1", "-background")...)
	j.client.Wait(t).OK(t)
	j.must(os.Remove(cache))
	j.awaitAnyMap()
	sequence := j.tokenSequence()
	// The third renewal comes after the time at which the first would have run out.
	j.until("the token's renewals", func() bool { return j.tokenCalls("renew", sequence) >= 3 })
	j.client = c.StartBobbin(t, "job", "wait", j.id())
	j.finish()
	awaitCondition(t, "the token's cancellation", func() bool { return j.tokenCalls("cancel", sequence) > 0 })
}

// tokenSequence is the number of the job's HDFS token, from the ResourceManager's log.
func (j *gatedJob) tokenSequence() string {
	application := strings.Replace(j.id(), "job_", "application_", 1)
	match := regexp.MustCompile(`HDFS_DELEGATION_TOKEN.*sequenceNumber=(\d+).*` + application).FindStringSubmatch(j.c.Log(j, "resourcemanager"))
	if match == nil {
		j.Fatalf("the ResourceManager renews no token for %s", application)
	}
	return match[1]
}

func (j *gatedJob) tokenCalls(verb, sequence string) int {
	call := regexp.MustCompile(`allowed=true.*cmd=` + verb + `DelegationToken\s.*(token |sequenceNumber=)` + sequence + `\D`)
	return len(call.FindAllString(j.c.Log(j, "hdfs-audit"), -1))
}

func TestKerberosRefusalsBeforeSubmitting(t *testing.T) {
	c := useCluster(t, "kerberos")
	j := newGatedJob(t, c)
	for want, out := range map[string]outcome{
		`kinit`:                         c.With("KRB5CCNAME=FILE:"+t.TempDir()+"/none").Bobbin(t, j.args()...),
		`restricted.*queuename`:         c.Bobbin(t, j.args("mapreduce.job.queuename=restricted")...),
		`(?i)permission denied.*/user/`: c.As("bob").Bobbin(t, j.args()...),
	} {
		if wantSaid(t, out, `ERROR .*`+want); out.Status == 0 || strings.Contains(out.Stderr, "Running job") {
			t.Error(out)
		}
	}
	j.checkNothingLeft()
}

func TestHAJobAcrossFailovers(t *testing.T) {
	j := newGatedJob(t, useCluster(t, "ha"))
	j.hold("m_*")
	j.start(inWorkers, "mapreduce.job.running.map.limit=1", "mapreduce.job.reduce.slowstart.completedmaps=1")
	j.awaitAnyMap()
	j.c.Control(t, "failover", "resourcemanager")
	// Both reduces can be held at once only if the new ResourceManager grants a container.
	j.hold("r_*")
	j.await("r_000000_0")
	j.await("r_000001_0")
	j.c.Control(t, "failover", "namenode")
	j.finish()
	j.checkCountedOnce()
}

func TestHAJobOverTwoNameservices(t *testing.T) {
	c := useCluster(t, "ha")
	dir := c.Dir(t)
	c.As("hdfs").Mkdir(t, otherNameservice+dir)
	t.Cleanup(func() { c.As("hdfs").Remove(t, otherNameservice+dir) })
	c.As("hdfs").Put(t, otherNameservice+dir+"/in", "from\tother\n")
	c.As("hdfs").Put(t, otherNameservice+dir+"/shipped", "shipped\tother\n")
	c.Put(t, dir+"/in", "from\tmain\n")
	c.Bobbin(t, "streaming", "-fs", "viewfs://cluster/", "-D", inWorkers, "-files", otherNameservice+dir+"/shipped#extra", "-D", "mapreduce.job.maps=1",
		"-input", otherNameservice+dir+"/in", "-input", dir+"/in", "-output", dir+"/out", "-mapper", "cat - extra", "-reducer", "sort -u").OK(t)
	if got := c.Read(t, dir+"/out/part-00000"); got != "from\tmain\nfrom\tother\nshipped\tother\n" {
		t.Errorf("the output is %q", got)
	}
}
