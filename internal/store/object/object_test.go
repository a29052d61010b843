package object_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
	"bobbin/internal/store"
	"bobbin/internal/store/memory"
	"bobbin/internal/store/object"
	"bobbin/internal/store/storetest"
)

// spy counts requests, and lets a test stand between some of them and the bucket.
type spy struct {
	*memory.Bucket
	around func(op string, do func() error) error
	cut    int                 // a reply's body breaks off after so many bytes
	husks  map[string][]string // by their parent, folders that are listed though they have no key

	mu      sync.Mutex
	count   map[string]int
	fetched int64
}

func (s *spy) call(op string, do func() error) error {
	s.mu.Lock()
	s.count[op]++
	s.mu.Unlock()
	if s.around == nil {
		return do()
	}
	return s.around(op, do)
}

func (s *spy) Head(ctx context.Context, key string) (o object.Object, err error) {
	err = s.call("Head", func() error { o, err = s.Bucket.Head(ctx, key); return err })
	return o, err
}

func (s *spy) List(ctx context.Context, q object.Query) (page object.Page, err error) {
	err = s.call("List", func() error { page, err = s.Bucket.List(ctx, q); return err })
	if s.husks != nil && !q.Deep {
		page.Folders, page.Husks = append(page.Folders, s.husks[q.Prefix]...), true
	}
	return page, err
}

func (s *spy) Get(ctx context.Context, of object.Object, offset, length int64) (body io.ReadCloser, err error) {
	s.mu.Lock()
	s.fetched += length
	s.mu.Unlock()
	err = s.call("Get", func() error { body, err = s.Bucket.Get(ctx, of, offset, length); return err })
	if err == nil && s.cut > 0 {
		body = io.NopCloser(io.MultiReader(io.LimitReader(body, int64(s.cut)), iotest.ErrReader(io.ErrUnexpectedEOF)))
	}
	return body, err
}

func (s *spy) Put(ctx context.Context, key string, data []byte, w object.Write) error {
	return s.call("Put", func() error { return s.Bucket.Put(ctx, key, data, w) })
}

func (s *spy) Begin(ctx context.Context, u object.Upload) (id string, err error) {
	if err = s.call("Begin", func() error { id, err = s.Bucket.Begin(ctx, u); return err }); err != nil {
		return "", err
	}
	return id, nil
}

func (s *spy) PutPart(ctx context.Context, u object.Upload, n int, data []byte) (part object.Part, err error) {
	err = s.call("PutPart", func() error { part, err = s.Bucket.PutPart(ctx, u, n, data); return err })
	return part, err
}

func (s *spy) Complete(ctx context.Context, u object.Upload, once bool) error {
	return s.call("Complete", func() error { return s.Bucket.Complete(ctx, u, once) })
}

func spied(t *testing.T) (*spy, storetest.Folder) {
	s := &spy{Bucket: memory.NewBucket(), count: map[string]int{}}
	files := store.New(t.Context(), conf.New(), nil)
	files.Mount("memory://b", object.New("memory://b", s, object.Settings{BlockSize: 32 << 20, Retries: 2, MaxCopy: 6 << 20}))
	return s, storetest.Folder{T: t, FS: files, Dir: "memory://b/dir"}
}

func TestListingTakesPages(t *testing.T) {
	s, f := spied(t)
	for i := range 100_000 {
		f.Want(s.Bucket.Put(t.Context(), fmt.Sprintf("dir/day=%06d/part-%d", i/2, i%2), []byte("x"), object.Write{}), nil)
	}
	files, _, err := hdfsio.ListInputs(f.FS, hdfsio.Settings{Recursive: true}, []string{f.Dir})
	total, sumErr := f.FS.Summary(f.Dir)
	if requests := s.count["List"] + s.count["Head"]; errors.Join(err, sumErr) != nil || len(files) != 100_000 || total.Bytes != 100_000 || requests > 210 {
		t.Errorf("found %d files and %d bytes in %d requests: %v, %v", len(files), total.Bytes, requests, err, sumErr)
	}
}

func TestKeysThatNoPathNamesAreNotPassedOver(t *testing.T) {
	for _, key := range []string{"dir//a", "dir/../a", "dir/./a", "dir/.."} {
		shown := fmt.Sprintf("%q, which no path can name", strings.TrimSuffix(key, "a"))
		s, f := spied(t)
		f.Want(s.Put(t.Context(), key, []byte("x"), object.Write{}), nil)
		for _, files := range []*store.FS{f.FS, f.FS.ForWalking()} {
			if _, err := files.List(f.Dir); err == nil || !strings.Contains(err.Error(), shown) {
				t.Errorf("%s: got %v", key, err)
			}
		}
		f.Want(f.FS.RemoveAll(f.Dir), nil)
		if _, err := f.FS.Stat(f.Dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s is left: %v", key, err)
		}
	}
}

func TestOtherToolsMarkersAreNoFiles(t *testing.T) {
	s, f := spied(t)
	for _, key := range []string{"dir/", "dir/sub/", "dir/sub_$folder$", "dir/sub/a"} {
		f.Want(s.Put(t.Context(), key, nil, object.Write{}), nil)
	}
	if entries, err := f.FS.List(f.Dir); err != nil || len(entries) != 1 || !entries[0].Dir {
		t.Errorf("got %+v, %v", entries, err)
	}
	f.Want(f.FS.RemoveAll(f.Path("sub")), nil)
	f.Want(f.FS.Remove(f.Dir), nil)
}

func TestAFolderThatIsOnlyListedIsNone(t *testing.T) {
	s, f := spied(t)
	s.husks = map[string][]string{"dir/": {"dir/gone/"}, "dir/day/": {"dir/day/gone/"}}
	f.Put("day/part", []byte("x"))
	f.Want(f.FS.MakeFolder(f.Path("empty"), 0), nil)
	if entries, err := f.FS.List(f.Dir); err != nil || len(entries) != 2 {
		t.Errorf("got %+v, %v", entries, err)
	}
	if files, _, err := hdfsio.ListInputs(f.FS, hdfsio.Settings{}, []string{f.Path("*")}); err != nil || len(files) != 1 {
		t.Errorf("got %+v, %v", files, err)
	}
}

func TestASplitFetchesLittleMoreThanItself(t *testing.T) {
	s, f := spied(t)
	data := storetest.Noise(40 << 20)
	f.Put("file", data)
	r, err := f.FS.Open(f.Path("file"))
	f.Want(err, nil)
	const start, end = 3<<20 + 7, 25 << 20
	r.(driver.Ranged).ReadsUntil(end)
	_, err = r.Seek(start, io.SeekStart)
	f.Want(err, nil)
	got := make([]byte, end-start+100)
	_, err = io.ReadFull(r, got)
	f.Want(errors.Join(err, r.Close()), nil)
	if !bytes.Equal(got, data[start:end+100]) || s.fetched > end-start+128<<10 || s.count["Get"] > 7 {
		t.Errorf("%d requests fetched %d bytes", s.count["Get"], s.fetched)
	}
}

// atOnce holds requests of one kind back until n are waiting.
func atOnce(kind string, n int) (around func(string, func() error) error, most *int) {
	var mu sync.Mutex
	waiting, full, most := 0, make(chan struct{}), new(int)
	release := sync.OnceFunc(func() { close(full) })
	return func(op string, do func() error) error {
		if op != kind {
			return do()
		}
		mu.Lock()
		waiting++
		if *most = max(*most, waiting); waiting == n {
			release()
		}
		mu.Unlock()
		<-full
		defer func() { mu.Lock(); waiting--; mu.Unlock() }()
		return do()
	}, most
}

func TestTransfersAreParallelAndBounded(t *testing.T) {
	s, f := spied(t)
	data := storetest.Noise(90 << 20)
	var parts, ranges *int
	s.around, parts = atOnce("PutPart", 8)
	f.Put("file", data)
	s.around, ranges = atOnce("Get", 4)
	r, err := f.FS.Open(f.Path("file"))
	f.Want(err, nil)
	defer r.Close()
	r.(driver.Ranged).ReadsUntil(int64(len(data))) // so that it reads ahead from the first range on
	got := make([]byte, len(data))
	_, err = io.ReadFull(r, got)
	if f.Want(err, nil); !bytes.Equal(got, data) || *parts != 8 || *ranges != 4 {
		t.Errorf("%d parts and %d ranges were on their way at once", *parts, *ranges)
	}
}

var errFault = errors.New("an injected fault")

func TestEachLostReplyIsSurvived(t *testing.T) {
	data := storetest.Noise(9 << 20)
	for lost, hit := 0, true; hit; lost++ {
		s, f := spied(t)
		var mu sync.Mutex
		left := lost
		s.around = func(_ string, do func() error) error {
			err := do()
			mu.Lock()
			defer mu.Unlock()
			if left--; left == -1 {
				return object.Passing(errFault)
			}
			return err
		}
		f.Put("small", []byte("once"))
		f.Put("work/plain", data)
		w, err := f.FS.CreateFor(f.Path("work/pending"), f.Path("pending"))
		f.Want(err, nil)
		f.Want(w.Close(), nil)
		for _, name := range []string{"plain", "pending"} {
			f.Want(f.FS.Promote(f.Path("work/"+name), f.Path(name)), nil)
		}
		f.Want(f.FS.RemoveAll(f.Path("work")), nil)
		hit, s.around = left < 0, nil
		f.Holds("plain", data)
		if all, _ := s.List(t.Context(), object.Query{Deep: true}); len(all.Objects) != 3 || len(s.Uploads()) > 0 {
			t.Fatalf("after the loss of reply %d there are %+v and %d uploads", lost, all.Objects, len(s.Uploads()))
		}
	}
}

func TestAFailedWriteLeavesNothingAndSaysWhy(t *testing.T) {
	for _, failing := range []string{"PutPart", "Complete"} {
		s, f := spied(t)
		s.around = func(op string, do func() error) error {
			if op == failing {
				return object.Passing(errFault)
			}
			return do()
		}
		err := f.FS.Put(f.Path("file"), driver.PutOptions{}, func(w io.Writer) error { _, err := w.Write(make([]byte, 9<<20)); return err })
		if all, _ := s.List(t.Context(), object.Query{Deep: true}); len(all.Objects)+len(s.Uploads()) > 0 ||
			!strings.HasSuffix(fmt.Sprint(err), "write memory://b/dir/file: an injected fault (tried 3 times)") || strings.Count(err.Error(), "dir/file") > 1 {
			t.Errorf("%s: got %v, with %+v and %d uploads", failing, err, all.Objects, len(s.Uploads()))
		}
	}
}

func TestAReplyThatBreaksOffIsNoEndOfFile(t *testing.T) {
	s, f := spied(t)
	data := storetest.Noise(3 << 20)
	f.Put("file", data)
	s.cut = 100 << 10
	f.Holds("file", data)
	s.cut = 10
	r, err := f.FS.Open(f.Path("file"))
	f.Want(err, nil)
	defer r.Close()
	if _, err := io.ReadAll(r); err == nil || errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "broke off") {
		t.Errorf("got %v", err)
	}
}

func TestAPendingFileKnowsAnotherUnderItsName(t *testing.T) {
	_, f := spied(t)
	w, err := f.FS.CreateFor(f.Path("work/a"), f.Path("a"))
	f.Want(err, nil)
	f.Want(w.Close(), nil)
	f.Put("a", nil)
	f.Want(f.FS.Promote(f.Path("work/a"), f.Path("a")), driver.ErrTaken)
	if err := f.FS.Promote(f.Path("work/a"), f.Path("b")); err == nil || !strings.Contains(err.Error(), "no other name") {
		t.Errorf("got %v", err)
	}
}

func TestPartsAreLostOnlyIfNobodyHasCompletedThem(t *testing.T) {
	for completed, want := range map[bool]error{true: nil, false: driver.ErrLost} {
		s, f := spied(t)
		w, err := f.FS.CreateFor(f.Path("work/a"), f.Path("a"))
		f.Want(err, nil)
		f.Want(w.Close(), nil)
		s.around = func(op string, do func() error) error {
			if op != "Complete" {
				return do()
			} else if completed {
				f.Want(do(), nil)
			}
			return object.ErrPartLost
		}
		f.Want(f.FS.Promote(f.Path("work/a"), f.Path("a")), want)
	}
}

// interrupting is a bucket whose caller gives up in the middle of a completion.
type interrupting struct {
	object.Bucket
	cancel func()
}

func (b interrupting) Complete(ctx context.Context, u object.Upload, once bool) error {
	if b.cancel(); ctx.Err() != nil {
		return ctx.Err()
	}
	return b.Bucket.Complete(ctx, u, once)
}

func TestAnInterruptLetsACompletionFinishAndBeginsNoOther(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	files := store.New(t.Context(), conf.New(), nil)
	files.Mount("memory://b", object.New("memory://b", interrupting{memory.NewBucket(), cancel}, object.Settings{BlockSize: 32 << 20}))
	f := storetest.Folder{T: t, FS: files, Dir: "memory://b/dir"}
	for _, name := range []string{"a", "b"} {
		w, err := files.CreateFor(f.Path("work/"+name), f.Path(name))
		f.Want(err, nil)
		f.Want(w.Close(), nil)
	}
	f.Want(files.With(ctx).Promote(f.Path("work/a"), f.Path("a")), nil)
	f.Want(files.With(ctx).Promote(f.Path("work/b"), f.Path("b")), context.Canceled)
	_, err := files.Stat(f.Path("b"))
	f.Want(err, fs.ErrNotExist)
}

func TestAMoveThatFailsTakesBackItsCopies(t *testing.T) {
	s, f := spied(t)
	for _, name := range []string{"from/a", "from/sub/b", "from/_SUCCESS"} {
		f.Put(name, []byte(name))
	}
	f.Want(f.FS.MakeFolder(f.Path("from/empty"), 0), nil)
	s.around = func(op string, do func() error) error {
		if _, err := s.Bucket.Head(t.Context(), "dir/to/sub/b"); op == "Complete" && err == nil {
			return errFault
		}
		return do()
	}
	f.Want(f.FS.Move(f.Path("from"), f.Path("to")), errFault)
	s.around = nil
	f.Want(f.FS.Move(f.Path("from"), f.Path("to")), nil)
	f.Holds("to/sub/b", []byte("from/sub/b"))
	if total, err := f.FS.Summary(f.Dir); err != nil || total.Files != 3 || total.Folders != 4 {
		t.Errorf("got %+v, %v", total, err)
	}
}

func TestRemovingAFileSparesTheFolderOfItsName(t *testing.T) {
	s, f := spied(t)
	f.Put("a/kept", []byte("kept"))
	f.Want(s.Put(t.Context(), "dir/a", nil, object.Write{}), nil)
	f.Want(f.FS.RemoveAll(f.Path("a")), nil)
	f.Holds("a/kept", []byte("kept"))
}

func TestAnEmptyFolderOfEMRFSIsOne(t *testing.T) {
	s, f := spied(t)
	f.FS.Mount("memory://b", object.New("memory://b", s, object.Settings{OldFolders: true}))
	for _, key := range []string{"dir/empty_$folder$", "dir/full_$folder$", "dir/full/a", "dir/other_$folder$"} {
		f.Want(s.Put(t.Context(), key, nil, object.Write{}), nil)
	}
	if total, err := f.FS.Summary(f.Dir); err != nil || total.Folders != 4 || total.Files != 1 || !f.Stat("empty").Dir {
		t.Errorf("got %+v, %v", total, err)
	}
	f.Want(f.FS.Remove(f.Path("full")), driver.ErrNotEmpty)
	f.Want(errors.Join(f.FS.Remove(f.Path("empty")), f.FS.RemoveAll(f.Path("other")), f.FS.Move(f.Path("full"), f.Path("moved"))), nil)
	if all, _ := s.List(t.Context(), object.Query{Deep: true}); len(all.Objects) != 1 {
		t.Errorf("the bucket has %+v", all.Objects)
	}
}
