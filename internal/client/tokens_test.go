package client

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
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
func (secureStore) ZoneOf(context.Context, string) (string, error) { return "", nil }
func (secureStore) Zones(context.Context) ([]string, error)        { return nil, nil }

func (secureStore) CheckKey(_ context.Context, name string, _ func(string) bool) (bool, error) {
	return strings.HasPrefix(name, "/zone"), nil
}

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
	for _, name := range []string{"main", "twin", "other", "down"} {
		files.Mount("hdfs://"+name, secureStore{name: name})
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
		for _, fetched := range spareToken(files, "logs", logFolder(cfg.Read()), "rm", []string{"/"}) {
			got += fetched.Service
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

// The ResourceManager would refuse the job for a token that it cannot renew.
func TestAHeldKeyTokenGoesOnlyIfItIsNeededOrGood(t *testing.T) {
	for _, c := range []struct {
		path   string
		status int // 0 for a server that never answers
		kept   bool
	}{{"/plain", http.StatusOK, true}, {"/plain", http.StatusForbidden, false}, {"/plain", 0, false}, {"/zone", http.StatusForbidden, true}} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if c.status == 0 {
				<-r.Context().Done()
				return
			}
			w.WriteHeader(c.status)
		}))
		defer server.Close()
		provider := strings.Replace(server.URL, "http://", "kms://http@", 1)
		var creds token.Credentials
		creds.Add(token.Token{Kind: token.KindKMS, Service: provider, Identifier: []byte("id")})
		cfg, _ := secureStores(t, "")
		files := store.New(t.Context(), cfg, login.As(login.FromTokens("ann", creds, cfg)))
		files.Mount("hdfs://main", secureStore{keyProvider: provider})
		needed, err := files.CheckKeys(c.path, "file:/tmp")
		if err == nil {
			_, err = addKeyTokens(t.Context(), files, &creds, needed, "rm", []string{c.path})
		}
		if kept := len(creds.Tokens) > 0; kept != c.kept || err != nil {
			t.Errorf("%+v: kept is %v: %v", c, kept, err)
		}
	}
}
