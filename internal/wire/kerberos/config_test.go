package kerberos

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

// loadFiles writes files, in which @ stands for their folder, and loads the one named krb5.conf.
func loadFiles(t *testing.T, files map[string]string) (*Config, error) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "d"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(content, "@", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return LoadConfig(environment("HADOOP_OPTS", "-Xmx1g -Djava.security.krb5.conf="+filepath.Join(dir, "krb5.conf")))
}

const siteFile = `includedir @/d/
# A comment
[logging]
 default = FILE:/var/log/krb5libs.log

[LibDefaults]
 Default_Realm = A.TEST ; the cluster's
 dns_canonicalize_hostname = fallback
 include @/more
 dns_lookup_kdc = No
 pkinit_anchors = FILE:/etc/pki/tls/certs/ca-bundle.crt
 default_ccache_name = "KEYRING:persistent:%{uid}"
[realms]
 A.TEST =
 {
  kdc = one.test
  auth_to_local = RULE:[2:$1;$2](^.*;admin$)s/;admin$//
  v4_instance_convert = {
   kdc = not-one
  }
  kdc = tcp/two.test:750
  kdc = [::1]
 }*
 PROXIED = {
  kdc = https://proxy.test/KdcProxy
 }
[domain_realm]
 .a.test = A.TEST
 b.test = B.TEST
`

func TestConfigAsSitesWriteIt(t *testing.T) {
	for _, content := range []string{siteFile, "\uFEFF" + strings.ReplaceAll(siteFile, "\n", "\r\n")} {
		c, err := loadFiles(t, map[string]string{
			"krb5.conf":         content,
			"more":              "[libdefaults]\ndefault_realm = LATER\n[capaths]\nA.TEST = {\nC.TEST = B.TEST\n}",
			"d/crypto-policies": "[libdefaults]\npermitted_enctypes = camellia256-cts-cmac aes-sha2, DEFAULT -rc4 -des3 -aes128-cts",
			"d/x.conf.rpmsave":  "[libdefaults]\ndefault_realm = STALE",
		})
		if err != nil {
			t.Fatal(err)
		}
		kdcs, err := c.kdcs(t.Context(), "A.TEST")
		if !slices.Equal(kdcs, []string{"one.test:88", "two.test:750", "[::1]:88"}) || c.DefaultRealm() != "A.TEST" || c.findsKDCsByDNS() {
			t.Fatalf("got %q, %v from %q", kdcs, err, c.profile)
		}
		if _, err := c.kdcs(t.Context(), "PROXIED"); err == nil || !strings.Contains(err.Error(), "KDC proxy") {
			t.Errorf("a proxy gave %v", err)
		}
		if got := c.encryptionTypes("default_tgs_enctypes"); !slices.Equal(got, []int32{20, 19, 18}) {
			t.Errorf("encryption types: %v", got)
		}
		if got := c.route("A.TEST", "C.TEST"); !slices.Equal(got, []string{"B.TEST", "C.TEST"}) {
			t.Errorf("route: %v", got)
		}
		for host, want := range map[string]string{"x.y.A.test": "A.TEST", "a.test": "", "b.test": "B.TEST", "x.b.test.": "B.TEST", "x": ""} {
			if got := c.realmOf(host); got != want {
				t.Errorf("%s is in %q", host, got)
			}
		}
		if got := findCache(c, environment(), "linux").name; !strings.HasPrefix(got, "KEYRING:persistent:") || strings.Contains(got, "%") {
			t.Errorf("the cache is %s", got)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for content, want := range map[string]string{
		"include @/krb5.conf":                  "include itself",
		"includedir @/absent":                  "line 1",
		"[libdefaults]\n\nrealm":               "line 3",
		"[realms]\n}":                          "closes nothing",
		"[a]\n" + strings.Repeat("b={\n", 100): "nested",
	} {
		if _, err := loadFiles(t, map[string]string{"krb5.conf": content}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", content, err)
		}
	}
	if _, err := loadFiles(t, nil); err == nil {
		t.Error("a file that was named may be missing")
	}
}
