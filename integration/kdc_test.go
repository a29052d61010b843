//go:build integration

package integration

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bobbin/internal/wire/kerberos"
)

// A testKDC is a real MIT KDC of the test's own, with a krb5.conf as a site might write it.
type testKDC struct {
	*testing.T
	dir string
	env []string
}

// startKDC serves the realms, of which the first is the default.
func startKDC(t *testing.T, realms ...string) testKDC {
	t.Helper()
	for command, pkg := range map[string]string{"krb5kdc": "krb5-kdc", "kadmin.local": "krb5-admin-server", "kinit": "krb5-user"} {
		invocation{}.Run(t, filepath.Join(projectRoot, "integration", "require"), command, pkg).OK(t)
	}
	k := testKDC{T: t, dir: t.TempDir()}
	k.env = append(localEnv(), "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin",
		"KRB5_CONFIG="+k.path("krb5.conf"), "KRB5_KDC_PROFILE="+k.path("kdc.conf"), "KRB5CCNAME=FILE:"+k.path("cache"))
	address := closedAddress(t)
	server := fmt.Sprintf("[kdcdefaults]\nkdc_listen = %s\nkdc_tcp_listen = %[1]s\n[logging]\nkdc = STDERR\n[realms]\n", address)
	command := []string{"krb5kdc", "-n"}
	for _, realm := range realms {
		server += fmt.Sprintf("%s = {\ndatabase_name = %s\nkey_stash_file = %[2]s.stash\nreject_bad_transit = false\n}\n", realm, k.path(realm))
		k.write("conf.d/"+realm+".conf", fmt.Sprintf("[realms]\n %s = {\n  kdc = %s\n  kdc = %s\n }\n", realm, closedAddress(t), address))
		command = append(command, "-r", realm)
	}
	k.write("kdc.conf", server)
	k.write("krb5.conf", fmt.Sprintf("includedir %s\n[libdefaults]\n default_realm = %s\n dns_lookup_kdc = false\n dns_lookup_realm = false\n"+
		" dns_canonicalize_hostname = fallback\n spake_preauth_groups = edwards25519\n allow_rc4 = true\n allow_des3 = true\n", k.path("conf.d"), realms[0]))
	for _, realm := range realms {
		k.run("kdb5_util", "create", "-s", "-r", realm, "-P", "test-only")
	}
	invocation{Env: k.env}.Start(t, "env", command...).AwaitStderr(t, "commencing operation")
	return k
}

// closedAddress returns a loopback address on which nothing listens.
func closedAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func (k testKDC) path(name string) string { return filepath.Join(k.dir, name) }

func (k testKDC) with(env ...string) testKDC {
	k.env = append(k.env[:len(k.env):len(k.env)], env...)
	return k
}

func (k testKDC) getenv(name string) string { return (&testCluster{Env: k.env}).Getenv(name) }

func (k testKDC) check(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func (k testKDC) write(name, content string) {
	k.Helper()
	k.check(os.MkdirAll(filepath.Dir(k.path(name)), 0o700))
	k.check(os.WriteFile(k.path(name), []byte(content), 0o600))
}

func (k testKDC) run(command ...string) {
	k.Helper()
	invocation{Env: k.env}.Run(k, "env", command...).OK(k)
}

func (k testKDC) admin(realm, query string) {
	k.Helper()
	k.run(append([]string{"kadmin.local", "-p", "admin", "-r", realm}, strings.Fields(query)...)...)
}

// add makes a principal and returns the path of its keytab.
func (k testKDC) add(principal, options string) string {
	k.Helper()
	realm, keytab := kerberos.ParsePrincipal(principal).Realm, k.path(strings.ReplaceAll(principal, "/", "_")+".keytab")
	k.admin(realm, "addprinc -randkey "+options+" "+principal)
	k.admin(realm, "ktadd -norandkey -k "+keytab+" "+principal)
	return keytab
}

// login uses the keytab, or the ticket cache if that is "".
func (k testKDC) login(keytab, principal string) (*kerberos.Login, error) {
	config, err := kerberos.LoadConfig(k.getenv)
	switch {
	case err != nil:
		return nil, err
	case keytab == "":
		return kerberos.FromCache(k.Context(), config, k.getenv, principal)
	}
	return kerberos.FromKeytab(k.Context(), config, keytab, principal)
}

// reach logs in and gets a ticket for svc/host.
func (k testKDC) reach(keytab, principal, host string) error {
	login, err := k.login(keytab, principal)
	if err == nil {
		_, err = login.Open(k.Context(), "svc", host, "")
	}
	return err
}

func (k testKDC) wantError(err error, parts ...string) {
	k.Helper()
	yarnProbe{T: k.T}.wantError(err, parts...)
}

func TestOracleKDCCaches(t *testing.T) {
	k := startKDC(t, "A.TEST")
	k.add("svc/host@A.TEST", "")
	keytabs := map[string]string{"alice": k.add("alice@A.TEST", "+requires_preauth"), "bob": k.add("bob@A.TEST", "")}
	// In a collection, the later kinit makes its cache the primary one.
	check := func(k testKDC) {
		k.wantError(k.reach("", "", "host"), "no Kerberos ticket", "run kinit")
		for _, user := range []string{"alice", "bob"} {
			k.run("kinit", "-kt", keytabs[user], user)
			k.check(k.reach("", user, "host"))
		}
		k.run("kdestroy", "-A")
		k.wantError(k.reach("", "", "host"), "no Kerberos ticket", "run kinit")
	}
	k.write("version3.conf", "[libdefaults]\nccache_type = 3\ndefault_ccache_name = "+k.path("cache_%{uid}")+"\n")
	unique := fmt.Sprint("bobbin-test-", os.Getpid())
	for name, env := range map[string][]string{
		"file":            nil,
		"configured file": {"KRB5CCNAME=", "KRB5_CONFIG=" + k.path("version3.conf") + ":" + k.path("krb5.conf")},
		"folder":          {"KRB5CCNAME=DIR:" + k.path("caches")},
		"session keyring": {"KRB5CCNAME=KEYRING:session:" + unique},
		"user keyring":    {"KRB5CCNAME=KEYRING:user:" + unique},
		"legacy keyring":  {"KRB5CCNAME=KEYRING:" + unique + "-legacy"},
	} {
		t.Run(name, func(t *testing.T) {
			k := k.with(env...)
			k.T = t
			if k.getenv("KRB5CCNAME") == "" { // MIT takes an empty value for a name
				k.env = slices.DeleteFunc(k.env, func(entry string) bool { return strings.HasPrefix(entry, "KRB5CCNAME=") })
			}
			if strings.HasSuffix(name, "keyring") {
				if probe := (invocation{Env: k.env}).Run(t, "sh", "-c", "kinit -kt $0 bob && kdestroy -A", keytabs["bob"]); probe.Status != 0 {
					t.Skipf("this kernel or container gives kinit itself no keyring: %s", probe.Stderr)
				}
			}
			check(k)
		})
	}
}

func TestOracleKDCExpiry(t *testing.T) {
	k := startKDC(t, "A.TEST")
	k.add("svc/host@A.TEST", "")
	brief, bob := k.add("brief@A.TEST", "+requires_preauth -maxlife 3s"), k.add("bob@A.TEST", "")
	k.run("kinit", "-kt", brief, "brief")
	fromCache, err := k.login("", "")
	k.check(err)
	fromKeytab, err := k.login(brief, "")
	k.check(err)
	open := func(l *kerberos.Login) error {
		_, err := l.Open(t.Context(), "svc", "host", "")
		return err
	}
	k.admin("A.TEST", "ktadd -k "+brief+" brief") // a new key, under the running login
	time.Sleep(3100 * time.Millisecond)

	k.check(open(fromKeytab))
	k.wantError(open(fromCache), "expired at", "run kinit brief@A.TEST")
	k.wantError(k.reach("", "", "host"), "expired at", "run kinit brief@A.TEST")
	k.run("kinit", "-kt", bob, "bob")
	k.wantError(open(fromCache), "now belongs to bob@A.TEST")
	k.admin("A.TEST", "modprinc -maxlife 1h brief")
	k.run("kinit", "-kt", brief, "brief")
	k.check(open(fromCache))
	k.run("kdestroy")
	k.check(open(fromCache))
}

func TestOracleKDCRealms(t *testing.T) {
	k := startKDC(t, "A.TEST", "B.TEST", "C.TEST", "D.TEST")
	alice := k.add("alice@A.TEST", "")
	for _, trust := range [][2]string{{"A.TEST", "B.TEST"}, {"B.TEST", "C.TEST"}} {
		for _, realm := range trust {
			k.admin(realm, "addprinc -pw test-only krbtgt/"+trust[1]+"@"+trust[0])
		}
	}
	k.add("svc/x.b.test@B.TEST", "")
	k.add("svc/x.c.test@C.TEST", "")
	k.add("svc/unmapped@B.TEST", "")
	k.wantError(k.reach(alice, "", "x.b.test"), "does not know svc/x.b.test@A.TEST", "[domain_realm]")
	k.write("conf.d/paths", "[domain_realm]\n.b.test = B.TEST\nc.test = C.TEST\n.d.test = D.TEST\n[capaths]\nA.TEST = {\nB.TEST = .\nC.TEST = B.TEST\nD.TEST = .\n}\n")
	k.check(k.reach(alice, "", "x.b.test"))
	k.wantError(k.reach(alice, "", "x.d.test"), "does not trust A.TEST")
	k.check(k.reach(alice, "", "x.c.test"))
	login, err := k.login(alice, "")
	k.check(err)
	_, err = login.Open(t.Context(), "svc", "unmapped", "B.TEST")
	k.check(err)
}

func TestOracleKDCBadInput(t *testing.T) {
	k := startKDC(t, "A.TEST")
	k.add("svc/host@A.TEST", "")
	alice := k.add("alice@A.TEST", "+requires_preauth")

	for name, options := range map[string]string{"plain@A.TEST": "", "careful@A.TEST": "+requires_preauth"} {
		keytab := k.add(name, options)
		k.admin("A.TEST", "cpw -randkey "+name)
		k.wantError(k.reach(keytab, "", "host"), "not the one that the KDC has", "get a new keytab")
		k.admin("A.TEST", "modprinc -allow_tix "+name)
		k.wantError(k.reach(keytab, "", "host"), "locked")
		k.admin("A.TEST", "ktadd -norandkey -k "+k.path("several")+" "+name)
		k.admin("A.TEST", "delprinc "+name)
		k.wantError(k.reach(keytab, "", "host"), "does not know the principal "+name)
	}
	k.wantError(k.reach(k.path("several"), "", "host"), "several principals", "BOBBIN_PRINCIPAL")
	k.wantError(k.reach(alice, "bob", "host"), "no key for the principal bob", "alice@A.TEST")
	k.wantError(k.reach(k.path("absent"), "", "host"), "no such file", "BOBBIN_KEYTAB")
	k.wantError(k.reach(k.path("krb5.conf"), "", "host"), "not a keytab")
	k.wantError(k.with("KRB5CCNAME="+alice).reach("", "", "host"), "is a keytab")
	k.write("cache", "")
	k.wantError(k.reach("", "", "host"), "is empty", "run kinit")

	k.run("kinit", "-kt", alice, "alice")
	k.wantError(k.reach("", "bob", "host"), "belongs to alice@A.TEST", "run kinit bob")
	synctest.Test(t, func(t *testing.T) { // in which the clock says 2000
		k := k
		k.T = t
		k.wantError(k.reach("", "", "host"), "clock skew", "behind", "NTP")
		k.wantError(k.reach(alice, "", "host"), "clock skew", "behind", "NTP")
	})

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	k.check(err)
	defer silent.Close()
	k.write("conf.d/A.TEST.conf", "[realms]\nA.TEST = {\nkdc = "+closedAddress(t)+"\n}\n")
	k.wantError(k.reach("", "", "host"), "cannot reach the KDC of A.TEST", "refused")
	k.write("conf.d/A.TEST.conf", "[realms]\nA.TEST = {\nkdc = "+silent.Addr().String()+"\n}\n")
	k.wantError(k.reach(alice, "", "host"), "cannot reach the KDC of A.TEST", "no answer")
	k.write("conf.d/A.TEST.conf", "")
	k.wantError(k.reach(alice, "", "host"), "no KDC is known", "KRB5_CONFIG")
}
