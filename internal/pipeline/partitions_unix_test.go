//go:build unix

package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
	"bobbin/internal/store/local"
	"bobbin/internal/store/object"
)

func (w *tableWorld) local(name string) string { return hdfsio.LocalPath(w.at(name)) }

func (w *tableWorld) chmod(modes map[string]fs.FileMode) {
	for name, mode := range modes {
		w.check(os.Chmod(w.local(name), mode))
	}
}

func (w *tableWorld) expectModes(modes map[string]fs.FileMode) {
	w.Helper()
	for name, want := range modes {
		if info, err := w.fs.Stat(w.at(name)); err != nil || info.Mode != want {
			w.Errorf("%s has %o and %v, want %o", name, info.Mode, err, want)
		}
	}
}

func TestAPartitionGetsItsOldRightsOrThoseOfTheLatest(t *testing.T) {
	w := newTableWorld(t, false, contents{"y=1/m=1/part-0": "o", "y=1/m=2/part-0": "o", "y=2/m=1/part-0": "o", successMarker: ""},
		parts("fresh", "y=1/m=1", "y=1/m=2", "y=1/m=3", "y=3/m=1"))
	kept := map[string]fs.FileMode{
		"table": 0o755, "table/_SUCCESS": 0o604, "table/y=1": 0o775, "table/y=1/m=1": 0o700, "table/y=1/m=2": 0o775,
		"table/y=2": 0o755, "table/y=2/m=1": 0o750,
	}
	w.chmod(kept)
	w.chmod(map[string]fs.FileMode{"table/y=1/m=1/part-0": 0o600, "table/y=1/m=2/part-0": 0o664, "table/y=2/m=1/part-0": 0o644})
	w.during = func(job *conf.Job) { w.expectModes(map[string]fs.FileMode{hdfsio.Dir(job.Output): 0o750}) }
	w.check(w.run())
	w.expectModes(kept)
	w.expectModes(map[string]fs.FileMode{
		"table/y=1/m=1/part-5": 0o600, "table/y=1/m=2/part-5": 0o664,
		"table/y=1/m=3": 0o750, "table/y=3": 0o750, "table/y=3/m=1": 0o750, "table/y=3/m=1/part-5": 0o644,
	})
}

func TestReplacedPartitionsGoToTheTrash(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, oldTable, newParts)
		t.Setenv("HOME", t.TempDir())
		settings := conf.New()
		settings.Set("fs.trash.interval", "60", "the test")
		if w.fs = store.New(t.Context(), settings, nil); inBucket {
			w.fs.Mount(w.root, object.New(w.root, w.bucket, object.Settings{}))
		}
		w.check(w.run())
		w.expectTable(oldTable.after(newParts))
		trashes, _, err := w.fs.TrashFolders(w.root)
		if err != nil || len(trashes) != 1 {
			t.Fatal(trashes, err)
		}
		table := strings.TrimPrefix(strings.TrimPrefix(w.at("table"), "file:"), "memory://b")
		w.root = trashes[0]
		if got := w.read("Current" + table); !maps.Equal(got, parts("old", "a", "y=1/m=2")) {
			t.Errorf("the trash has %q", got)
		}
	})
}

func TestAPartitionThatIsALinkIsReplacedAndWhatItLeadsToIsNot(t *testing.T) {
	elsewhere := parts("old", "a", "b", "c", "c/d")
	w := newTableWorld(t, false, nil, parts("fresh", "a", "b"))
	w.put("elsewhere", elsewhere)
	w.put("real", parts("old", "z"))
	w.check(errors.Join(os.Symlink("real", w.local("table")), os.Symlink("../elsewhere/a", w.local("real/a")),
		os.Symlink(w.local("elsewhere/b"), w.local("real/b")), os.Symlink("../elsewhere/c", w.local("real/c"))))

	w.crashAt("a")
	w.put("in", contents{"late": "more"})
	w.writes = parts("fresh", "c")
	if err := w.run(); err == nil || !strings.Contains(err.Error(), "table/c already exists and is a link") {
		t.Fatal(err)
	}
	w.expectTable(elsewhere.with(parts("old", "z")))

	w.put("in", contents{"later": "more"})
	w.writes = parts("fresh", "a", "b")
	w.check(w.run())
	if !maps.Equal(w.read("elsewhere"), elsewhere) || !maps.Equal(w.read("real"), elsewhere.with(parts("old", "z")).after(w.writes)) {
		t.Errorf("the links led to %q, and the table is %q", w.read("elsewhere"), w.read("real"))
	}
	w.expectNoLitter()
}

func TestAPartitionThatTheJobReadsThroughALinkIsKept(t *testing.T) {
	w := newTableWorld(t, false, parts("only copy", "a", "z"), parts("fresh", "a"))
	w.check(os.Symlink("../table/a/part-00000", w.local("in/link")))
	w.expectRefusal("holds the input")
}

func TestNoPartitionLeavesAnEncryptionZone(t *testing.T) {
	for _, c := range []struct {
		table, partition string
		refused          bool
	}{{"zone", "a", true}, {"table", "zone", true}, {"table", "zone/a", true}, {"zone/table", "a", false}} {
		w := newTableWorld(t, false, nil, parts("fresh", c.partition))
		const cluster = "hdfs://127.0.0.1:1"
		w.fs.Mount(cluster, zoned{local.Driver{Settings: local.ReadSettings(conf.New().Read())}})
		w.root = cluster + hdfsio.LocalPath(w.root)
		w.define(strings.Replace(tableJob, "ROOT/table", "ROOT/"+c.table, 1))
		w.put(c.table, parts("old", c.partition))
		want := contents{}.after(w.writes)
		if c.refused {
			want = parts("old", c.partition)
		}
		err := w.run()
		if got := w.read(c.table); !maps.Equal(got, want) || c.refused != (err != nil && strings.Contains(err.Error(), "/zone already exists and is the root of an encryption zone")) {
			t.Errorf("%v: got %v and %q", c, err, got)
		}
	}
}

func TestAnOriginArrivesWithItsOutputAndIsAsPrivate(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, contents{"part-0": "old", successMarker: "", originDir + "/stale": "old"}, nil)
		files := FS(w.fs)
		if inBucket {
			files = onBucket(orderedBucket{w.bucket, w})
		}
		held, err := lock(files, w.at("table"), thisProcess())
		w.check(err)
		origin := contents{"origin.json": "new", "private": "new"}
		s := w.finished(held, outputSlot, contents{"part-0": "new"})
		s.Exists = conf.ExistsReplace
		w.put(hdfsio.Join(s.slot.data(), originDir), origin)
		if !inBucket {
			w.chmod(map[string]fs.FileMode{"table": 0o750, "table/part-0": 0o640,
				hdfsio.Join(s.slot.data(), originDir, "origin.json"): 0o644, hdfsio.Join(s.slot.data(), originDir, "private"): 0o600})
		}
		w.check((&run{batch: &batch{Runner: Runner{FS: files}}}).publish(s))
		if got := w.read("table/" + originDir); !maps.Equal(got, origin) {
			t.Errorf("the origin is %q", got)
		}
		if !inBucket {
			w.expectModes(map[string]fs.FileMode{"table/.bobbin": 0o750, "table/.bobbin/origin.json": 0o640, "table/.bobbin/private": 0o600})
		}
	})
}

// orderedBucket wants the origin to be there before _SUCCESS.
type orderedBucket struct {
	object.Bucket
	w *tableWorld
}

func (b orderedBucket) Complete(ctx context.Context, u object.Upload, once bool) error {
	if _, err := b.Head(ctx, "table/.bobbin/origin.json"); err != nil && u.Key == "table/"+successMarker {
		b.w.Error("_SUCCESS came before the origin")
	}
	return b.Bucket.Complete(ctx, u, once)
}
