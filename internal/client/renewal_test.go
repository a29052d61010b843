package client

import (
	"maps"
	"testing"

	"bobbin/conf"
)

func TestTheRenewerGetsWholeMatchesAndNoSecret(t *testing.T) {
	props := conf.New()
	for name, value := range map[string]string{
		"mapreduce.job.send-token-conf": `dfs.nameservices|^dfs.ha.namenodes.*$|far\..*`,
		"dfs.nameservices":              "near,far", "dfs.nameservices.more": "no", "old.dfs.nameservices": "no",
		"dfs.ha.namenodes.far": "${ids}", "ids": "a,b", "far.password": "hunter2-hunter2",
	} {
		props.Set(name, value, "the test")
	}
	got := renewalSettings(props, readRenewalPattern(props.Read()))
	if !maps.Equal(got, map[string]string{"dfs.nameservices": "near,far", "dfs.ha.namenodes.far": "a,b"}) {
		t.Errorf("got %v", got)
	}
	if got := renewalSettings(props, readRenewalPattern(conf.New().Read())); got != nil {
		t.Errorf("with no pattern: %v", got)
	}
	props.Set("mapreduce.job.send-token-conf", "a)(b", "-D")
	r := props.Read()
	if readRenewalPattern(r); r.Err() == nil {
		t.Error("a bad pattern was accepted")
	}
}
