package pipeline

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
)

// tableWorld is a table on a disk or in a bucket, and a cluster whose jobs write what they are told to.
type tableWorld struct {
	*testing.T
	fs     *store.FS
	bucket *memory.Bucket // nil on a disk
	root   string
	file   string
	writes contents // by the next job, beside its _SUCCESS
	during func(job *conf.Job)
	jobs   int
}

// contents are files by their names.
type contents map[string]string

const tableJob = `version: 1
properties: {bobbin.output.by.key: true}
steps: [{input: "ROOT/in", mapper: m, output: "ROOT/table", exists: replace_partitions}]
`

func newTableWorld(t *testing.T, inBucket bool, table, writes contents) *tableWorld {
	w := &tableWorld{T: t, file: filepath.Join(t.TempDir(), "job.yaml"), writes: writes}
	if inBucket {
		w.bucket, w.root = memory.NewBucket(), "memory://b"
		w.fs = onBucket(w.bucket)
	} else {
		w.fs = store.New(context.Background(), conf.New(), nil)
		w.root, _ = w.fs.Qualify(filepath.Dir(w.file))
	}
	w.define(tableJob)
	w.put("in", contents{"data": "in"})
	w.put("table", table)
	return w
}

func onBothStores(t *testing.T, test func(t *testing.T, inBucket bool)) {
	t.Run("disk", func(t *testing.T) { test(t, false) })
	t.Run("bucket", func(t *testing.T) { test(t, true) })
}

func (w *tableWorld) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *tableWorld) define(job string) {
	w.check(os.WriteFile(w.file, []byte(strings.ReplaceAll(job, "ROOT", w.root)), 0o600))
}

func (w *tableWorld) at(name string) string {
	if strings.HasPrefix(name, w.root) {
		return name
	}
	return hdfsio.Join(w.root, name)
}

func (w *tableWorld) put(dir string, files contents) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := hdfsio.Join(w.at(dir), name)
		w.check(w.fs.MkdirAll(hdfsio.Dir(file), 0))
		w.check(w.fs.Put(file, hdfsio.PutOptions{}, func(to io.Writer) error { _, err := io.WriteString(to, files[name]); return err }))
	}
}

func (w *tableWorld) read(dir string) contents {
	files := contents{}
	all, err := readTree(w.fs, w.at(dir))
	w.check(err)
	for _, name := range all.files() {
		file, err := w.fs.Open(all[name].Path)
		w.check(err)
		text, err := io.ReadAll(file)
		w.check(err)
		w.check(file.Close())
		files[name] = string(text)
	}
	return files
}

// in returns one partition.
func (c contents) in(folder string) contents {
	own := maps.Clone(c)
	maps.DeleteFunc(own, func(name, _ string) bool { return parent(name) != folder })
	return own
}

// after returns what a table is to be once a job has written some partitions.
func (c contents) after(written contents) contents {
	table := contents{}
	for name, text := range c {
		if len(written.in(parent(name))) == 0 {
			table[name] = text
		}
	}
	maps.Copy(table, written)
	table[successMarker] = ""
	return table
}

func (w *tableWorld) expectTable(want contents) {
	w.Helper()
	if got := w.read("table"); !maps.Equal(got, want) {
		w.Fatalf("the table is\n%q, want\n%q", got, want)
	}
}

func (w *tableWorld) expectNoLitter() {
	w.Helper()
	if left, _ := hdfsio.Exists(w.fs, w.at("_bobbin_table")); left || w.bucket != nil && len(w.bucket.Uploads()) > 0 {
		w.Errorf("left behind: %q", w.read("_bobbin_table"))
	}
}

func (w *tableWorld) runAs(me holder, fsys FS) error {
	file, err := conf.LoadJobFile(w.file, conf.New(), nil, func(string) string { return "" })
	if err == nil {
		_, err = Runner{FS: fsys, Cluster: w, Info: func(string) {}, Warn: func(string) {}, me: me}.Run(w.Context(), file)
	}
	return err
}

func (w *tableWorld) run() error { return w.runAs(holder{}, w.fs) }

func (w *tableWorld) expectRefusal(problem string) {
	w.Helper()
	before := w.read("table")
	if err := w.run(); !strings.Contains(fmt.Sprint(err), problem) {
		w.Fatalf("got %v, want %q", err, problem)
	}
	w.expectTable(before)
}

func (*tableWorld) Check(*conf.Job) error { return nil }

func (*tableWorld) Kill(context.Context, string) (bool, error) { return false, nil }

func (*tableWorld) Rest() {}

func (w *tableWorld) Run(_ context.Context, _ string, job *conf.Job, announce func(string) error) (Result, error) {
	if err := announce(fmt.Sprint("job_", w.jobs)); err != nil {
		return Result{}, err
	}
	w.jobs++
	w.put(job.Output, w.writes)
	if during := w.during; during != nil {
		w.during = nil
		during(job)
	}
	w.put(job.Output, contents{successMarker: ""})
	return Result{}, nil
}

// parts returns partitions of two files each.
func parts(text string, folders ...string) contents {
	files := contents{}
	for _, folder := range folders {
		files[path.Join(folder, "part-00000")], files[path.Join(folder, "part-"+fmt.Sprint(len(text)))] = text, text
	}
	return files
}

func (c contents) with(others ...contents) contents {
	all := maps.Clone(c)
	for _, other := range others {
		maps.Copy(all, other)
	}
	return all
}
