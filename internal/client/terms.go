package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/app/binaries"
)

// terms are what a job needs of an application, which YARN fixes when that is submitted.
type terms struct {
	settings string
	stores   []string // for which there must be tokens
	secrets  map[string]string
}

// ownedByApplication are the starts of the properties that only an application's first job gives to YARN
// and to the master.
var ownedByApplication = []string{
	"fs.", "dfs.", "google.cloud.", "hadoop.", "ipc.", "ssl.", "yarn.", "mapreduce.jobhistory.", "mapreduce.cluster.administrators",
	"mapreduce.job.credentials.", "mapreduce.job.complete.cancel.delegation.tokens", "mapreduce.job.hdfs-servers.", "mapreduce.job.send-token-conf",
	"bobbin.credstore.", "bobbin.gateway", "bobbin.kerberos.", "bobbin.kms.", "bobbin.worker.", binaries.Setting,
}

// ownedByTasks shape the files of a job's output, which its workers write by the job's own properties.
var ownedByTasks = []string{"dfs.blocksize", "dfs.replication"}

func applicationSettings(user string, job *conf.Job) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%q %#v", user, job.YARN)
	for name, value := range job.Props.All() {
		if slices.ContainsFunc(ownedByApplication, func(start string) bool { return strings.HasPrefix(name, start) }) && !slices.Contains(ownedByTasks, name) {
			fmt.Fprintf(&text, " %q=%q", name, value)
		}
	}
	return text.String()
}

func (s *submitter) terms(ctx context.Context) (t terms, err error) {
	t = terms{settings: applicationSettings(s.user, s.given.Job), secrets: s.spec.Secrets()}
	if s.settings.secure {
		t.stores, err = s.client.FS.With(ctx).Stores(touchedPaths(s.Plan, s.spec)...)
	}
	for _, server := range s.keyServers {
		t.stores = append(t.stores, server.Provider)
	}
	return t, err
}

func (t terms) meet(wanted terms) bool {
	for name, value := range wanted.secrets {
		if held, has := t.secrets[name]; !has || held != value {
			return false
		}
	}
	return t.settings == wanted.settings && !slices.ContainsFunc(wanted.stores, func(name string) bool { return !slices.Contains(t.stores, name) })
}
