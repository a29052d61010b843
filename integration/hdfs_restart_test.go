//go:build integration

package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/hdfsio/driver"
	"bobbin/internal/store"
	"bobbin/internal/store/storetest"
)

// writeSlowly keeps files of one and of two replicas growing, each inside its first block, while
// disturb runs. It returns their names once it has checked what they hold.
func writeSlowly(f storetest.Folder, fsys *store.FS, prefix string, disturb func()) (names []string) {
	const packet = 256 << 10
	data := storetest.Noise(40*packet + 7)
	var writers sync.WaitGroup
	done := make(chan struct{})
	// The NameNode places replicas at random, so some of these meet each node in each position.
	for i := range 6 {
		name := fmt.Sprintf("%s-%d-%d", prefix, i%2+1, i)
		w, err := fsys.CreateWith(f.Path(name), driver.CreateOptions{Replication: i%2 + 1})
		f.Want(err, nil)
		_, err = w.Write(data[:2*packet])
		f.Want(err, nil)
		names = append(names, name)
		writers.Go(func() {
			var err error
			for rest := data[2*packet:]; len(rest) > 0 && err == nil; rest = rest[min(packet, len(rest)):] {
				select {
				case <-done:
				case <-time.After(time.Second):
				}
				if len(rest) < packet {
					<-done
				}
				_, err = w.Write(rest[:min(packet, len(rest))])
			}
			if err = errors.Join(err, w.Close()); err != nil {
				f.T.Error(err)
			}
		})
	}
	func() {
		defer writers.Wait()
		defer close(done)
		disturb()
	}()
	for _, name := range names {
		f.Holds(name, data)
	}
	return names
}

func TestSimpleHDFSDataNodesRestart(t *testing.T) {
	c := useCluster(t, "simple")
	// The waits allow for a JVM's start on a busy machine.
	f, fsys := hdfsFolder(t, c, "dfs.blocksize=16m", "dfs.client.datanode-restart.timeout=2m", "dfs.client.max.block.acquire.failures=6")
	blocksMadeFor := func(name string) int {
		return len(regexp.MustCompile(`allocate blk_.* for `+regexp.QuoteMeta(f.Path(name))+`\n`).FindAllString(c.Log(t, "namenode"), -1))
	}

	for _, name := range writeSlowly(f, fsys, "notice", func() {
		stops := strings.Count(c.Log(t, "datanode1"), "SHUTDOWN_MSG: Shutting")
		c.Control(t, "admin", "dfs", "-shutdownDatanode", "127.0.0.2:21111", "upgrade")
		awaitCondition(t, "the DataNode's end", func() bool { return strings.Count(c.Log(t, "datanode1"), "SHUTDOWN_MSG: Shutting") > stops })
		c.Control(t, "stop", "datanode1")
		c.Control(t, "start", "datanode1")
	}) {
		blocks, err := fsys.Blocks(f.Stat(name))
		f.Want(err, nil)
		if made := blocksMadeFor(name); made != 1 || len(blocks[0].Hosts) != f.Stat(name).Replication {
			t.Errorf("%s did not go on with the same nodes: %d blocks were made, and it is on %v", name, made, blocks[0].Hosts)
		}
	}

	old := storetest.Noise(1 << 20)
	f.Put("old", old)
	writeSlowly(f, fsys, "sigterm", func() {
		r, err := fsys.Open(f.Path("old"))
		f.Want(err, nil)
		defer r.Close()
		c.Control(t, "stop", "datanode1")
		c.Control(t, "stop", "datanode2")
		var reader sync.WaitGroup
		defer reader.Wait()
		reader.Go(func() {
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, old) {
				t.Errorf("with every replica away, a reader got %d bytes and %v", len(got), err)
			}
		})
		c.Control(t, "start", "datanode1")
		c.Control(t, "start", "datanode2")
	})
}
