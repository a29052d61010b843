package login

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/wire/kerberos"
	"bobbin/internal/wire/token"
)

func configWith(pairs ...string) *conf.Config {
	cfg := conf.New()
	for i := 0; i < len(pairs); i += 2 {
		cfg.Set(pairs[i], pairs[i+1], "the test")
	}
	return cfg
}

func TestShortNames(t *testing.T) {
	const rules = `
		RULE:[2:$1@$0](nn@.*\.TEST)s/.*/hdfs/
		RULE:[1:$1@$0](.*@CORP)s/@.*///L
		RULE:[1:$1@$0](.*@DOTS)s/\./_/g
		RULE:[2:$2;$1](admin;.*)s/admin;(.)(.*)/$1x$2\$/
		RULE:[1:$1%$0](.*%ONCE)s/a/b/
		DEFAULT`
	for name, want := range map[string]string{
		"alice":            "alice",
		"alice@A.TEST":     "alice",
		"etl/host@A.TEST":  "etl",
		"nn/host@B.TEST":   "hdfs",
		"Alice.Smith@CORP": "alice.smith",
		"joe/admin@X":      "jxoe$",
		"aaa@ONCE":         "baa%ONCE",
		"a.b@DOTS":         "which is not a user name",
		"alice@B.TEST":     "no rule of hadoop.security.auth_to_local",
	} {
		got, err := shortName(configWith(rulesKey, rules), name, "A.TEST", "")
		if got != want && (err == nil || !strings.Contains(want, " ") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %q, %v", name, got, err)
		}
	}
	if got, err := shortName(configWith(rulesKey, "DEFAULT", rulesKey+".mechanism", "mit"), "a@B", "A", ""); got != "a@B" {
		t.Errorf("in MIT's manner: %q, %v", got, err)
	}
	for _, bad := range []string{"RULES", "RULE:[1:$5]", "RULE:[1:$1](*[)"} {
		if got, err := shortName(configWith(rulesKey, bad), "a@A", "A", ""); err == nil {
			t.Errorf("%s gave %q", bad, got)
		}
	}
}

func TestLogin(t *testing.T) {
	dir := t.TempDir()
	delegated := token.Token{Kind: token.KindHDFS, Service: "ha-hdfs:ns", Identifier: []byte("\x00\x0ccarol@A.TEST")}
	var creds token.Credentials
	creds.Add(delegated)
	for name, content := range map[string][]byte{"tokens": creds.Marshal(), "empty": nil} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ method, env, want string }{
		{"simple", "HADOOP_USER_NAME=bob", "bob (simple authentication)"},
		{"SIMPLE", "HADOOP_USER_NAME=bob/host@X HADOOP_PROXY_USER=eve", "eve through bob"},
		{"simple", "HADOOP_USER_NAME=bob BOBBIN_KEYTAB=x", "keytab and principal are not used"},
		{"simple", "HADOOP_TOKEN_FILE_LOCATION=@/empty", "HADOOP_TOKEN_FILE_LOCATION names"},
		{"ldap", "", "set it to simple or kerberos"},
		{"Kerberos", "HADOOP_USER_NAME=bob", "run kinit"},
		{"kerberos", "HADOOP_TOKEN_FILE_LOCATION=@/tokens,file:@/tokens", "carol (1 tokens)"},
		{"kerberos", "HADOOP_TOKEN=" + base64.RawURLEncoding.EncodeToString(delegated.MarshalWritable()), "carol (1 tokens)"},
		{"kerberos", "HADOOP_TOKEN_FILE_LOCATION=@/tokens BOBBIN_KEYTAB=@/empty", "not a keytab"},
	} {
		env := map[string]string{}
		for _, entry := range strings.Fields("KRB5_CONFIG=@/empty KRB5CCNAME=@/absent " + c.env) {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = strings.ReplaceAll(value, "@/", dir+"/")
		}
		id, err := Login(t.Context(), configWith(authenticationKey, c.method), func(name string) string { return env[name] })
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(id, id.Warnings())
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %s gave %s", c.method, c.env, got)
		}
	}
}

func TestEachServiceGetsItsOwnToken(t *testing.T) {
	var creds token.Credentials
	for _, service := range []string{"ha-hdfs:a", "ha-hdfs:b", "127.0.0.1:1,127.0.0.1:2"} {
		creds.Add(token.Token{Kind: token.KindHDFS, Service: service})
	}
	id := FromTokens("alice", creds, conf.New())
	for service, want := range map[string]string{"ha-hdfs:b": "ha-hdfs:b", "localhost:2": "127.0.0.1:1,127.0.0.1:2", "ha-hdfs:c": "", "localhost:3": ""} {
		if got, _ := id.FindToken(token.KindHDFS, service); got.Service != want {
			t.Errorf("%s got %v", service, got)
		}
	}
	if got := FromTokens("alice", creds, configWith(useIPKey, "false")).TokenService("LocalHost:1"); got != "localhost:1" {
		t.Errorf("by name: %s", got)
	}
}

func TestAServerCannotChooseItsPrincipal(t *testing.T) {
	for _, c := range []struct {
		settings []string
		claimed  string
		ok       bool
	}{
		{[]string{"key", "rm/_HOST@A"}, "rm/localhost@A", true},
		{[]string{"key", "rm/_HOST@A"}, "rm/elsewhere@A", false},
		{[]string{"key", "rm/fixed@A"}, "rm/fixed@A", true},
		{[]string{"key.pattern", "{rm,yarn}/*.test@A"}, "yarn/x.test@A", true},
		{[]string{"key.pattern", "{rm,yarn}/*.test@A"}, "yarn/x-test@A", false},
		{nil, "rm/localhost@A", false},
	} {
		id := &Identity{cfg: configWith(c.settings...)}
		if err := id.checkServer("key", "LOCALHOST:1", kerberos.ParsePrincipal(c.claimed)); (err == nil) != c.ok {
			t.Errorf("%s with %q: %v", c.claimed, c.settings, err)
		}
	}
}
