package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio/driver"
	"bobbin/internal/store"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
)

// A secureStore issues tokens that bear its name, unless that is "down".
type secureStore struct {
	driver.Driver
	name, keyProvider string
}

func (secureStore) HeldToken() (token.Token, bool)                 { return token.Token{}, false }
func (secureStore) CancelToken(context.Context, token.Token) error { return nil }
func (s secureStore) KeyProvider(context.Context) (string, error)  { return s.keyProvider, nil }

func (s secureStore) NewToken(context.Context, string) (token.Token, bool, error) {
	if s.name == "down" {
		return token.Token{}, false, errors.New("no answer")
	}
	return token.Token{Service: s.name, Identifier: []byte(s.name)}, true, nil
}

func secureStores(t *testing.T, settings string) (*conf.Config, *store.FS) {
	cfg := conf.New()
	for setting := range strings.FieldsSeq("hadoop.security.authentication=kerberos fs.defaultFS=hdfs://main " + settings) {
		name, value, _ := strings.Cut(setting, "=")
		cfg.Set(name, value, "the test")
	}
	files := store.New(t.Context(), cfg, login.As(login.FromTokens("ann", token.Credentials{}, cfg)))
	for name, provider := range map[string]string{"main": "kms://http@main/kms", "twin": "kms://http@main/kms", "other": "", "down": ""} {
		files.Mount("hdfs://"+name, secureStore{name: name, keyProvider: provider})
	}
	return cfg, files
}

func TestLogFolderToken(t *testing.T) {
	const on, common = "yarn.log-aggregation-enable=true ", "yarn.nodemanager.remote-app-log-dir="
	for settings, want := range map[string]string{
		common + "hdfs://other/logs":      "",
		on:                                "", // the job has that store's token already
		on + common + "hdfs://other/logs": "other",
		on + common + "hdfs://down/logs":  "",
		on + common + "hdfs://twin/logs yarn.log-aggregation.TFile.remote-app-log-dir=hdfs://other/logs": "other",
		on + "yarn.log-aggregation.file-formats=IFile,TFile yarn.log-aggregation.IFile.remote-app-log-dir=hdfs://twin/logs " +
			"yarn.log-aggregation.TFile.remote-app-log-dir=hdfs://other/logs": "twin",
	} {
		cfg, files := secureStores(t, settings)
		got := ""
		for _, fetched := range logToken(files, logFolder(cfg.Read()), "rm", []string{"/"}) {
			got += fetched.Service
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestKeyServersOfAJob(t *testing.T) {
	const own = "hadoop.security.key.provider.path=kms://http@own/kms "
	for settings, want := range map[string]string{
		"":  "[{kms://http@main/kms rm}]",
		own: "[{kms://http@main/kms rm} {kms://http@own/kms rm}]",
		own + "dfs.client.ignore.namenode.default.kms.uri=true":        "[{kms://http@own/kms rm}]",
		own + "mapreduce.job.hdfs-servers.token-renewal.exclude=other": "[{kms://http@main/kms rm} {kms://http@own/kms }]",
		"hadoop.security.key.provider.path=jceks://file/keys":          "[{kms://http@main/kms rm}]",
	} {
		_, files := secureStores(t, settings)
		if got, err := files.KeyServers("rm", "/", "hdfs://twin/in", "hdfs://other/out", "file:/tmp"); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s: got %v, %v", settings, got, err)
		}
	}
}
