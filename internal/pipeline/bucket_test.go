package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/internal/store/object"
)

// bucketWorld is an object store, and a cluster whose jobs outlive their clients. A job adds its
// mapper's name to its input.
type bucketWorld struct {
	*testing.T
	file      string
	each      []string
	bucket    *memory.Bucket
	files     *store.FS
	succeeded map[string]bool
	ran       []string
	during    func() error
}

const twoSteps = `steps:
  - {name: a, input: "memory://b/in", mapper: a}
  - {name: b, mapper: b, output: "memory://b/out"}
`

func newBucketWorld(t *testing.T, exists string) *bucketWorld {
	w := &bucketWorld{T: t, file: filepath.Join(t.TempDir(), "job.yaml"), bucket: memory.NewBucket(), succeeded: map[string]bool{}}
	w.files = onBucket(w.bucket)
	if err := os.WriteFile(w.file, []byte("version: 1\nvars: {v: x}\nexists: "+exists+"\n"+twoSteps), 0o600); err != nil {
		t.Fatal(err)
	}
	w.put("memory://b/in", "in")
	return w
}

func onBucket(bucket object.Bucket) *store.FS {
	files := store.New(context.Background(), conf.New(), nil)
	files.Mount("memory://b", object.New("memory://b", bucket, object.Settings{}))
	return files
}

func (w *bucketWorld) put(dir, text string) {
	for _, file := range [][2]string{{"part-00000", text}, {"part-00001", "."}, {successMarker, ""}} {
		_ = w.files.Put(dir+"/"+file[0], hdfsio.PutOptions{}, func(to io.Writer) error { _, err := io.WriteString(to, file[1]); return err })
	}
}

// read says what a folder holds, by name.
func (w *bucketWorld) read(dir string) (files map[string]string) {
	files = map[string]string{}
	_ = hdfsio.Walk(w.files, hdfsio.Info{Path: dir, Dir: true}, func(name string, info hdfsio.Info) error {
		if file, err := w.files.Open(info.Path); err == nil {
			text, _ := io.ReadAll(file)
			files[name[1:]] = string(text)
		}
		return nil
	})
	return files
}

// output is the text of a whole output, or "partial" for one that lacks its _SUCCESS.
func (w *bucketWorld) output() string {
	files := w.read("memory://b/out")
	if _, marked := files[successMarker]; !marked {
		return "partial"
	}
	return files["part-00000"] + files["part-00001"]
}

func (w *bucketWorld) expectOnly(want string) {
	w.Helper()
	if all := w.read("memory://b/"); w.output() != want || len(all) != 6 || len(w.bucket.Uploads()) > 0 {
		w.Errorf("the output is %q, want %q; the bucket has %q and %d uploads", w.output(), want, slices.Sorted(maps.Keys(all)), len(w.bucket.Uploads()))
	}
}

func (w *bucketWorld) Check(*conf.Job) error { return nil }

func (w *bucketWorld) Kill(_ context.Context, id string) (bool, error) { return w.succeeded[id], nil }

func (*bucketWorld) Rest() {}

func (w *bucketWorld) Run(_ context.Context, _ string, job *conf.Job, announce func(string) error) (Result, error) {
	id := fmt.Sprint("job_", len(w.ran))
	if err := announce(id); err != nil {
		return Result{}, err
	}
	w.ran = append(w.ran, job.Map.Command)
	input := w.read(strings.ReplaceAll(job.Inputs[0], `\`, ""))["part-00000"]
	if during := w.during; during != nil && job.Map.Command == "b" {
		if w.during = nil; during() != nil {
			return Result{}, errInjected
		}
	}
	if len(w.read(job.Output)) > 0 {
		return Result{}, errors.New("the output exists")
	}
	w.put(job.Output, input+">"+job.Map.Command)
	w.succeeded[id] = true
	return Result{}, nil
}

func (w *bucketWorld) run(me holder, bucket object.Bucket) error {
	files, err := conf.LoadJobFiles(w.file, conf.New(), nil, w.each, func(string) string { return "" })
	if err == nil {
		_, err = Runner{FS: onBucket(bucket), Cluster: w, Info: func(string) {}, Warn: func(string) {}, me: me}.Run(w.Context(), files...)
	}
	return err
}

// dyingBucket takes so many writes, and counts its copies.
type dyingBucket struct {
	object.Bucket
	mu           sync.Mutex
	left, copies int
}

func (b *dyingBucket) write(do func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.left--; b.left < 0 {
		return errInjected
	}
	return do()
}

func (b *dyingBucket) Put(ctx context.Context, key string, data []byte, w object.Write) error {
	return b.write(func() error { return b.Bucket.Put(ctx, key, data, w) })
}

func (b *dyingBucket) Delete(ctx context.Context, keys []string) error {
	return b.write(func() error { return b.Bucket.Delete(ctx, keys) })
}

func (b *dyingBucket) Complete(ctx context.Context, u object.Upload, once bool) error {
	return b.write(func() error { b.copies++; return b.Bucket.Complete(ctx, u, once) })
}

func TestARunInABucketDiesAtEveryWrite(t *testing.T) {
	t.Parallel()
	for _, exists := range []string{"replace", "skip", "fail"} {
		for writes, died := 0, true; died; writes++ {
			w := newBucketWorld(t, exists)
			if exists == "replace" {
				w.put("memory://b/out", "old")
			}
			dying := &dyingBucket{Bucket: w.bucket, left: writes}
			first := w.run(doomed(), dying)
			if got := w.output(); got != "in>a>b." && (first == nil || got != "old." && got != "partial") || exists != "replace" && dying.copies > 0 {
				t.Fatalf("%s, after %d writes: the output is %q, with %d copies and %v", exists, writes, got, dying.copies, first)
			}
			// Once all is published, "fail" rightly refuses a second run.
			if err := w.run(holder{}, w.bucket); err != nil && (first != nil || exists != "fail") {
				t.Fatalf("%s, after %d writes: %v", exists, writes, err)
			}
			w.expectOnly("in>a>b.")
			if died = dying.left < 0; exists != "replace" && len(w.ran) > 3 || !died && writes < 8 {
				t.Fatalf("%s, after %d writes: ran %q", exists, writes, w.ran)
			}
		}
	}
}

func TestAnOriginInABucketOutlivesADeathAtEveryWrite(t *testing.T) {
	t.Parallel()
	for _, exists := range []string{"refresh", "fail"} {
		for writes, died := 0, true; died; writes++ {
			w := newBucketWorld(t, exists)
			if exists == "fail" { // only a backfill remembers such an output, which its job writes in place
				w.each = []string{"v=1,2"}
			} else if err := w.run(holder{}, w.bucket); err != nil {
				t.Fatal(err)
			}
			w.put("memory://b/in", "late")
			before := len(w.ran)
			dying := &dyingBucket{Bucket: w.bucket, left: writes}
			_ = w.run(doomed(), dying)
			err := w.run(holder{}, w.bucket)
			recovered := len(w.ran)
			err = errors.Join(err, w.run(holder{}, w.bucket))
			all := slices.Sorted(maps.Keys(w.read("memory://b/")))
			if died = dying.left < 0; err != nil || w.output() != "late>a>b." || recovered > before+3 || len(w.ran) > recovered || len(all) != 7 {
				t.Fatalf("%s, after %d writes: got %v and %q, having run %q; the bucket has %q", exists, writes, err, w.output(), w.ran, all)
			}
		}
	}
}

func TestAnotherProgramsOutputInABucketIsNotTakenForTheRunsOwn(t *testing.T) {
	w := newBucketWorld(t, "replace")
	w.during = func() error { w.put("memory://b/out", "theirs"); return nil }
	if err := w.run(holder{}, w.bucket); err == nil || w.output() != "theirs." {
		t.Fatalf("got %v and %q", err, w.output())
	}
	if err := w.run(holder{}, w.bucket); err != nil || !slices.Equal(w.ran, []string{"a", "b", "b"}) {
		t.Errorf("got %v, having run %q", err, w.ran)
	}
	w.expectOnly("in>a>b.")
}

func TestRunsInABucketKeepOutOfEachOthersWay(t *testing.T) {
	w := newBucketWorld(t, "replace")
	w.put("memory://b/out", "old")
	w.during = func() error {
		if err := w.run(holder{}, w.bucket); !errors.As(err, new(*BusyError)) {
			t.Errorf("a second run gave %v", err)
		}
		return nil
	}
	if err := w.run(holder{}, w.bucket); err != nil {
		t.Fatal(err)
	}
	// The first is taken for dead, and wakes up after the second has finished.
	w.during = func() error {
		w.put("memory://b/in", "new")
		later := thisProcess()
		later.Started = later.Started.Add(time.Second)
		return w.run(later, w.bucket)
	}
	if err := w.run(doomed(), w.bucket); !errors.As(err, new(*BusyError)) || w.output() != "new>a>b." {
		t.Errorf("an ousted run gave %v, and the output is %q", err, w.output())
	}
}

func TestAStepHasNoBucketSettingsOfItsOwn(t *testing.T) {
	const encrypted = "properties: {fs.s3a.encryption.algorithm: SSE-KMS}"
	for text, refused := range map[string]bool{
		encrypted + "\n" + twoSteps: false,
		strings.Replace(twoSteps, "mapper: b", "mapper: b, properties: {fs.s3a.block.size: 1m}", 1): false,
		strings.Replace(twoSteps, "mapper: b", "mapper: b, "+encrypted, 1):                          true,
	} {
		w := newBucketWorld(t, "replace")
		if err := os.WriteFile(w.file, []byte("version: 1\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := w.run(holder{}, w.bucket); refused != (err != nil) || refused && (len(w.ran) > 0 || !strings.Contains(err.Error(), "at the top")) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
