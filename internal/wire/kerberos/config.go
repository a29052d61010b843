package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"

	"bobbin/internal/sys/lazy"
)

// A Config is the site's krb5.conf.
type Config struct {
	profile profile
	source  string // for messages
}

var javaConfigOption = lazy.Pattern{Text: `-Djava\.security\.krb5\.conf=([^\s"']+)`}

func systemConfig(getenv func(string) string) string {
	if runtime.GOOS == "windows" { // where MIT Kerberos for Windows keeps it
		return getenv("ProgramData") + `\MIT\Kerberos5\krb5.ini`
	}
	return "/etc/krb5.conf"
}

// LoadConfig reads the files that KRB5_CONFIG lists, or else the one that the hadoop command would
// be told of, or else the system's, which need not exist.
func LoadConfig(getenv func(string) string) (*Config, error) {
	named := getenv("KRB5_CONFIG")
	if m := javaConfigOption.Get().FindStringSubmatch(getenv("HADOOP_CLIENT_OPTS") + " " + getenv("HADOOP_OPTS")); m != nil {
		named = cmp.Or(named, m[1])
	}
	c := &Config{profile: profile{}, source: cmp.Or(named, systemConfig(getenv))}
	found := false
	for _, path := range filepath.SplitList(c.source) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found = true
		if err := c.profile.readFile(path, 0); err != nil {
			return nil, fmt.Errorf("cannot read the Kerberos configuration: %w: correct it, or name another in KRB5_CONFIG", err)
		}
	}
	if !found && named != "" {
		return nil, fmt.Errorf("the Kerberos configuration %s does not exist: correct KRB5_CONFIG", named)
	}
	return c, nil
}

func (c *Config) option(name string) string { return c.profile.first("libdefaults", name) }

// DefaultRealm returns "" if none is set.
func (c *Config) DefaultRealm() string { return c.option("default_realm") }

func (c *Config) findsKDCsByDNS() bool {
	value := strings.ToLower(cmp.Or(c.option("dns_lookup_kdc"), c.option("dns_fallback")))
	return !slices.Contains([]string{"false", "no", "n", "nil", "off", "0"}, value)
}

// maxSkew is the difference between clocks beyond which they are blamed for a failure.
func (c *Config) maxSkew() time.Duration {
	if seconds, err := strconv.Atoi(c.option("clockskew")); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return 5 * time.Minute
}

// realmOf looks in [domain_realm] for a.b.c, .b.c, b.c, .c and c in turn.
func (c *Config) realmOf(host string) string {
	for name := strings.TrimSuffix(host, "."); name != ""; {
		if realm := c.profile.first("domain_realm", name); realm != "" {
			return realm
		}
		if dot := strings.Index(name, "."); dot < 0 {
			break
		} else {
			name = name[max(dot, 1):]
		}
	}
	return ""
}

// route lists the realms to pass through from one realm to another, the last included.
func (c *Config) route(from, to string) []string {
	between := strings.Fields(strings.Join(c.profile.all("capaths", from, to), " "))
	return append(slices.DeleteFunc(between, func(realm string) bool { return realm == "." }), to)
}

var (
	aesSHA1    = []int32{etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96}
	aesSHA2    = []int32{etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128}
	aes        = slices.Concat(aesSHA1, aesSHA2)
	knownTypes = slices.Concat(aes, []int32{etypeID.RC4_HMAC, etypeID.DES3_CBC_SHA1_KD})
	families   = map[string][]int32{
		"default": knownTypes, "aes": aes, "aes-sha1": aesSHA1, "aes-sha2": aesSHA2,
		"rc4": {etypeID.RC4_HMAC}, "des3": {etypeID.DES3_CBC_SHA1_KD}, "des3-cbc-sha1": {etypeID.DES3_CBC_SHA1_KD},
	}
)

// encryptionTypes returns those that an option allows and gokrb5 has, the preferred one first.
func (c *Config) encryptionTypes(option string) []int32 {
	list := cmp.Or(c.option(option), c.option("permitted_enctypes"), "default")
	var allowed []int32
	for _, word := range strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		name := strings.TrimLeft(word, "+-")
		named, ok := families[name]
		if !ok {
			named = []int32{etypeID.EtypeSupported(name)}
		}
		for _, t := range named {
			if word[0] == '-' {
				allowed = slices.DeleteFunc(allowed, func(other int32) bool { return other == t })
			} else if slices.Contains(knownTypes, t) && !slices.Contains(allowed, t) {
				allowed = append(allowed, t)
			}
		}
	}
	return allowed
}
