package kerberos

import (
	"encoding/binary"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"
)

func word(n int64) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

func storedPrincipal(parts ...string) []byte {
	b := slices.Concat(word(1), word(int64(len(parts))), lengthPrefixed([]byte("A")))
	for _, part := range parts {
		b = append(b, lengthPrefixed([]byte(part))...)
	}
	return b
}

func storedTicket(end time.Time) []byte {
	return slices.Concat(storedPrincipal("alice"), storedPrincipal("krbtgt", "A"), []byte{0, 18}, lengthPrefixed(make([]byte, 32)),
		word(0), word(0), word(end.Unix()), make([]byte, 4+1+4+4+4), lengthPrefixed([]byte("ticket")), word(0))
}

func storedCache(kdcAhead int64, end time.Time) []byte {
	return slices.Concat([]byte{5, 4, 0, 12, 0, 1, 0, 8}, word(kdcAhead), word(0), storedPrincipal("alice"), storedTicket(end))
}

func TestCacheFiles(t *testing.T) {
	now := time.Now()
	good := storedCache(0, now.Add(time.Hour))
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{good, ""},
		{append(storedCache(0, now.Add(-time.Hour)), storedTicket(now.Add(time.Hour))...), ""},
		{append(slices.Clone(good), storedTicket(now)[:30]...), ""},
		{good[:len(good)-1], "damaged"},
		{storedCache(0, now.Add(-time.Hour)), "expired"},
		{storedCache(-2*3600, now.Add(-time.Hour)), "2h0m0s ahead of the KDC"},
	} {
		path := filepath.Join(t.TempDir(), "cache")
		if err := os.WriteFile(path, c.content, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := FromCache(t.Context(), &Config{}, environment("KRB5CCNAME", path), "alice")
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestTheMacOSCacheGetsAKinitLine(t *testing.T) {
	site := &Config{profile: profile{profileKey([]string{"libdefaults", "default_realm"}): {"A"}}}
	if got := findCache(site, environment(), "darwin").remedy(""); !strings.Contains(got, "kinit -c "+defaultCacheFile()+" YOU@A") {
		t.Errorf("got %s", got)
	}
	_, err := FromCache(t.Context(), site, environment("KRB5CCNAME", "API:1234"), "")
	if err == nil || !strings.Contains(err.Error(), "KRB5CCNAME="+defaultCacheFile()) {
		t.Errorf("got %v", err)
	}
}

func TestKCM(t *testing.T) {
	near, far := net.Pipe()
	defer near.Close()
	go func() {
		defer far.Close()
		for _, step := range []struct {
			request string
			status  kcmStatus
			result  []byte
		}{
			{"\x14", 0, []byte("0:1\x00")},
			{"\x080:1\x00", 0, storedPrincipal("alice")},
			{"\x090:1\x00", 0, []byte("removed meantime" + "the sixteen byte")},
			{"\x0a0:1\x00removed meantime", kcmEnd, nil},
			{"\x0a0:1\x00the sixteen byte", 0, storedTicket(time.Now())},
			{"\x160:1\x00", 0, word(7)},
		} {
			want := lengthPrefixed([]byte("\x02\x00\x00" + step.request))
			if got, _ := readMessage(far, uint32(len(want))); !slices.Equal(got, want) {
				return
			}
			_, _ = far.Write(slices.Concat(word(int64(4+len(step.result))), word(0), word(int64(step.status)), step.result))
		}
	}()
	owner, offset, tickets, err := fetchKCM(near, "")
	c, parseErr := parseCacheParts(owner, offset, tickets)
	if _, found := c.grantingTicket(); !found || c.kdcAhead != 7*time.Second {
		t.Errorf("got %+v, %v", c, errors.Join(err, parseErr))
	}
}

// FuzzStored covers all that is read from files and from servers.
func FuzzStored(f *testing.F) {
	table := keytab.New()
	if err := table.AddEntry("alice", "A", "password", time.Now(), 1, 23); err != nil {
		f.Fatal(err)
	}
	encoded, _ := table.Marshal()
	f.Add(encoded)
	f.Add(storedCache(0, time.Now()))
	f.Add([]byte("[realms]\nA = {\nkdc = \"a\" # b\n}\n"))
	f.Add(append(wrapHeader(flagFromAcceptor|flagSealed, 0, 0), make([]byte, 50)...))
	f.Add(append(wrapHeader(flagFromAcceptor, 12, 0), make([]byte, 16)...))
	key := types.EncryptionKey{KeyType: 17, KeyValue: make([]byte, 16)}
	cipher, _ := cipherFor(key)
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = parseCacheFile(data)
		_ = decode(keytab.New(), data)
		_ = parseRefusal(data)
		parser := profileParser{profile: profile{}, depth: maxIncludeDepth} // which opens no file
		for line := range strings.Lines(string(data)) {
			if parser.line(strings.TrimSpace(line)) != nil {
				break
			}
		}
		c := &Context{sessionKey: key, key: key, cipher: cipher}
		if _, _, err := c.Unwrap(data); err == nil || c.Accept(data) == nil {
			t.Error("a forged token was accepted")
		}
	})
}
