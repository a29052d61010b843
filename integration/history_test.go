//go:build integration

package integration

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// askHistoryServer waits until the REST API knows a job, since a master writes its history after its client has gone.
func (c *testCluster) askHistoryServer(t testing.TB, jobID, part string) string {
	t.Helper()
	target := "http://" + c.site(t).Get("mapreduce.jobhistory.webapp.address") + "/ws/v1/history/mapreduce/jobs/" + jobID + part
	var body []byte
	awaitCondition(t, "an answer from "+target, func() bool {
		var err error
		body, _, err = sendWebRequest(http.MethodGet, target, nil, c.authenticate)
		return err == nil
	})
	return string(body)
}

// wantPublicHistory looks for private text in the files that the server has of a job.
func (c *testCluster) wantPublicHistory(t testing.TB, jobID, private string) {
	t.Helper()
	c.askHistoryServer(t, jobID, "")
	var stored outcome
	awaitCondition(t, "the server's move of "+jobID, func() bool {
		stored = c.As("hdfs").Bobbin(t, "fs", "-cat", "/history-done/*/*/*/*/"+jobID+"-*.jhist", "/history-done/*/*/*/*/"+jobID+"_conf.xml")
		return stored.Status == 0
	})
	wantNone(t, "the history has", stored.Stdout, private)
}

func (s *jobShells) history(digits, part string) string {
	s.Helper()
	return s.c.askHistoryServer(s, "job_"+digits, part)
}

// checkHistory is for a job of countingMapper's that has succeeded.
func (s *jobShells) checkHistory(digits string) {
	s.Helper()
	task := "/tasks/task_" + digits + "_m_000000"
	for _, want := range [][2]string{
		{"", `"name":"` + s.tag + `.*"queue":"\S*default","user":"alice","state":"SUCCEEDED","mapsTotal":1,"mapsCompleted":1`},
		{"/counters", `"name":"MAP_INPUT_RECORDS","totalCounterValue":3,"mapCounterValue":3`},
		{"/counters", `"counterGroupName":"Mine","counter":\[\{"name":"seen","totalCounterValue":7`},
		{"/jobattempts", `"containerId":"` + firstMaster(s, s.c, "job_"+digits) + `"`},
		{"/tasks", `"state":"SUCCEEDED","type":"MAP","successfulAttempt":"attempt_` + digits + `_m_000000_0"`},
		{task + "/attempts", `"state":"SUCCEEDED".*"assignedContainerId":"container_\w*` + digits},
		{task + "/attempts/attempt_" + digits + "_m_000000_0/counters", `"name":"seen","value":7`},
		{"/conf", `"name":"mapreduce.job.tags","value":"` + s.tag + `"`},
	} {
		if got := s.history(digits, want[0]); !regexp.MustCompile(want[1]).MatchString(got) {
			s.Errorf("the history server's %q lacks /%s/: %.2000s", want[0], want[1], got)
		}
	}
	// The proxy sends on whoever asks for an application that has finished.
	proxy := "http://" + s.c.site(s).Get("yarn.resourcemanager.webapp.address") + "/proxy/application_" + digits + "/"
	request, err := http.NewRequest(http.MethodGet, proxy, nil)
	s.must(err)
	s.must(s.c.authenticate(request))
	response, err := webClient.Do(request)
	s.must(err)
	s.must(response.Body.Close())
	if to := response.Header.Get("Location"); !strings.Contains(to, s.c.site(s).Get("mapreduce.jobhistory.webapp.address")+"/jobhistory/job/job_"+digits) {
		s.Errorf("the tracking URL answers %s and leads to %q", response.Status, to)
	}
	// Another user has no record of the job, so bobbin asks the server, which has no ACLs.
	bob := *s
	bob.c = s.c.As("bob")
	if got := bob.bobbin("mapred", "job", "-counter", "job_"+digits, "Mine", "seen"); got.Stdout != "7\n" {
		s.Errorf("another user gets %v", got)
	}
}
