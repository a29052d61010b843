//go:build integration

package integration

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"bobbin/internal/store/storetest"
	"bobbin/internal/wire/datanode"
)

// A tappedSocket shows each read and write to a function, which may change the
// bytes, or cut the connection by returning false.
type tappedSocket struct {
	net.Conn
	see func(data []byte, sending bool) bool
}

func (s tappedSocket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if !s.see(p[:n], false) {
		return 0, errors.Join(io.EOF, s.Close())
	}
	return n, err
}

func (s tappedSocket) Write(p []byte) (int, error) {
	if p = bytes.Clone(p); !s.see(p, true) {
		return 0, errors.Join(net.ErrClosed, s.Close())
	}
	return s.Conn.Write(p)
}

// tappedFolder is a new folder whose traffic with DataNodes passes through see.
func tappedFolder(t *testing.T, c *testCluster, see func(data []byte, sending bool) bool) storetest.Folder {
	ctx := datanode.WithTap(context.Background(), func(socket net.Conn) net.Conn { return tappedSocket{socket, see} })
	return storetest.Folder{T: t, FS: openHDFSUnder(ctx, t, c, hdfsConfig(t, c, "dfs.client.retry.window.base=1")), Dir: c.Dir(t)}
}

func TestSimpleHDFSTransferIsInClear(t *testing.T) { checkTransferSecrecy(t, useCluster(t, "simple")) }

func TestKerberosHDFSTransferSecrecy(t *testing.T) {
	checkTransferSecrecy(t, useCluster(t, "kerberos"))
}

// checkTransferSecrecy finds records on the wire exactly when the cluster does not ask for privacy.
func checkTransferSecrecy(t *testing.T, c *testCluster) {
	const marker = "a secret record\n"
	var mu sync.Mutex
	inClear := map[bool]bool{}
	f := tappedFolder(t, c, func(data []byte, sending bool) bool {
		mu.Lock()
		defer mu.Unlock()
		inClear[sending] = inClear[sending] || bytes.Contains(data, []byte(marker))
		return true
	})
	data := bytes.Repeat([]byte(marker), 100_000)
	f.Put("file", data)
	f.Holds("file", data)

	cfg := hdfsConfig(t, c)
	private := cfg.Get("dfs.encrypt.data.transfer") == "true" || cfg.Get("dfs.data.transfer.protection") == "privacy"
	mu.Lock()
	defer mu.Unlock()
	if inClear[true] == private || inClear[false] == private {
		t.Errorf("privacy is %v, but records in clear were sent: %v, received: %v", private, inClear[true], inClear[false])
	}
}

func TestSimpleHDFSDamagedTransfer(t *testing.T) {
	c := useCluster(t, "simple")
	data := storetest.Noise(3 << 19)
	const lastPacketSize, lastFlagAt = 31, 25
	flip := func(p []byte) bool { p[len(p)-1] ^= 1; return true }
	cut := func([]byte) bool { return false }
	isBulk := func(p []byte) bool { return len(p) > 2000 }
	isBlockEnd := func(p []byte) bool { return len(p) == lastPacketSize && p[lastFlagAt] == 1 }
	for name, fault := range map[string]struct {
		sending bool
		when    func([]byte) bool
		do      func([]byte) bool
	}{
		"a bit flipped in a read":    {false, isBulk, flip},
		"a read cut off":             {false, isBulk, cut},
		"a write cut off":            {true, isBulk, cut},
		"the end of a block cut off": {true, isBlockEnd, cut},
	} {
		t.Run(name, func(t *testing.T) {
			var seen atomic.Int32
			f := tappedFolder(t, c, func(p []byte, sending bool) bool {
				return sending != fault.sending || !fault.when(p) || seen.Add(1) != 2 || fault.do(p)
			})
			f.Put("file", data)
			f.Holds("file", data)
			if seen.Load() < 2 || c.Read(t, f.Path("file")) != string(data) {
				t.Errorf("after %d chances for the fault, Hadoop must read what was written", seen.Load())
			}
		})
	}

	t.Run("every read damaged", func(t *testing.T) {
		f := tappedFolder(t, c, func(p []byte, sending bool) bool { return sending || !isBulk(p) || flip(p) })
		f.Put("file", data)
		r, err := f.FS.Open(f.Path("file"))
		f.Want(err, nil)
		defer r.Close()
		if got, err := io.ReadAll(r); !bytes.HasPrefix(data, got) || err == nil && len(got) < len(data) ||
			err != nil && !strings.Contains(err.Error(), "checksum") {
			t.Errorf("read %d bytes, then %v", len(got), err)
		}
	})
	t.Run("every write damaged", func(t *testing.T) {
		f := tappedFolder(t, c, func(p []byte, sending bool) bool { return !sending || !isBulk(p) || flip(p) })
		w, err := f.FS.Create(f.Path("file"), 0)
		f.Want(err, nil)
		_, _ = w.Write(data)
		if w.Close() == nil {
			t.Error("the file was completed")
		}
	})
}
