package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// A cacheSource gets ticket-granting tickets from the cache that kinit fills.
type cacheSource struct {
	config *Config
	name   string // TYPE:residual
	// fallback is set if kinit would write elsewhere, to a store that only the system can read.
	fallback bool
}

// findCache follows krb5_cc_default_name.
func findCache(config *Config, getenv func(string) string, goos string) cacheSource {
	s := cacheSource{config: config, name: getenv("KRB5CCNAME")}
	if s.name == "" {
		s.name = expandCacheName(config.option("default_ccache_name"), getenv)
	}
	if s.name == "" {
		s.name, s.fallback = defaultCacheFile(), goos == "darwin"
	}
	// One letter before the colon is a Windows drive.
	if kind, _, ok := strings.Cut(s.name, ":"); !ok || len(kind) == 1 || strings.Contains(kind, "/") {
		s.name = "FILE:" + s.name
	}
	return s
}

func defaultCacheFile() string {
	if runtime.GOOS == "windows" {
		return "FILE:" + filepath.Join(os.TempDir(), "krb5cc")
	}
	return "FILE:/tmp/krb5cc_" + strconv.Itoa(os.Getuid())
}

func expandCacheName(name string, getenv func(string) string) string {
	username, uid := getenv("USER"), strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		username = u.Username
	}
	return strings.NewReplacer("%{uid}", uid, "%{USERID}", uid, "%{euid}", strconv.Itoa(os.Geteuid()),
		"%{username}", username, "%{TEMP}", cmp.Or(getenv("TMPDIR"), "/tmp"), "%{null}", "").Replace(name)
}

func (s cacheSource) String() string { return "the ticket cache " + s.name }

// stale is always true: reading is cheap, and shows a later kinit at once.
func (cacheSource) stale(ticket) bool { return true }

var errForeignCache = errors.New("is of a kind that only the system's own Kerberos library can read")

func (s cacheSource) grantingTicket(ctx context.Context) (ticket, error) {
	c, err := s.read(ctx)
	switch {
	case errors.Is(err, errForeignCache):
		return ticket{}, fmt.Errorf("%v %w: keep the ticket in a file with: %s", s, err, kinitIntoFile())
	case err != nil:
		return ticket{}, fmt.Errorf("no Kerberos ticket: %v %w: %s", s, err, s.remedy(""))
	}
	t, found := c.grantingTicket()
	switch now := time.Now(); {
	case !found:
		return ticket{}, fmt.Errorf("no Kerberos ticket: %v holds no ticket-granting ticket for %v: %s", s, c.owner, s.remedy(c.owner.String()))
	case t.end.After(now):
		return t, nil
	case t.end.After(now.Add(c.kdcAhead)) && -c.kdcAhead > s.config.maxSkew():
		return ticket{}, skewError(c.kdcAhead)
	}
	return ticket{}, fmt.Errorf("the Kerberos ticket of %v in %v expired at %s: %s", c.owner, s, t.end.Format(timeLayout), s.remedy(c.owner.String()))
}

func (s cacheSource) remedy(principal string) string {
	const orKeytab = ", or give a keytab in BOBBIN_KEYTAB"
	if s.fallback {
		return "macOS keeps tickets where only its own library can read them, so run: " +
			"kinit -c " + s.name + " " + cmp.Or(principal, "YOU@"+cmp.Or(s.config.DefaultRealm(), "REALM")) + orKeytab
	}
	return strings.TrimSpace("run kinit "+principal) + orKeytab
}

func kinitIntoFile() string {
	if runtime.GOOS == "windows" {
		return "set KRB5CCNAME=" + defaultCacheFile() + "&& kinit"
	}
	return "export KRB5CCNAME=" + defaultCacheFile() + "; kinit"
}

func (s cacheSource) read(ctx context.Context) (cache, error) {
	switch kind, residual, _ := strings.Cut(s.name, ":"); strings.ToUpper(kind) {
	case "FILE":
		return readCacheFile(residual)
	case "DIR":
		return readCacheDir(residual)
	case "KEYRING":
		return readKeyring(residual)
	case "KCM":
		if runtime.GOOS != "darwin" {
			return readKCM(ctx, cmp.Or(s.config.option("kcm_socket"), defaultKCMSocket), residual)
		}
	}
	return cache{}, errForeignCache
}

func readCacheFile(path string) (cache, error) {
	data, err := readLimited(path)
	if errors.Is(err, fs.ErrNotExist) {
		return cache{}, errNoCache
	} else if err != nil {
		return cache{}, unreadable(err)
	}
	return parseCacheFile(data)
}

// readCacheDir reads DIR::file, or the member of DIR:folder that the file "primary" names.
func readCacheDir(residual string) (cache, error) {
	if path, ok := strings.CutPrefix(residual, ":"); ok {
		return readCacheFile(path)
	}
	primary, err := readLimited(filepath.Join(residual, "primary"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cache{}, unreadable(err)
	}
	return readCacheFile(filepath.Join(residual, filepath.Base(cmp.Or(strings.TrimSpace(string(primary)), "tkt"))))
}

func unreadable(err error) error { return fmt.Errorf("cannot be read (%w)", err) }
