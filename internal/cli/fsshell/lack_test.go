package fsshell

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"bobbin/conf"
	"bobbin/hdfsio/driver"
	"bobbin/internal/cli/exit"
	"bobbin/internal/store"
	"bobbin/internal/store/local"
)

// A markedStore is the local disk, where a name says what HDFS would say of a file.
type markedStore struct{ local.Driver }

func mark(info driver.Info) driver.Info {
	info.ErasureCoded, info.Encrypted = strings.Contains(info.Path, "striped"), strings.Contains(info.Path, "zone")
	return info
}

func (m markedStore) Stat(ctx context.Context, name string) (driver.Info, error) {
	info, err := m.Driver.Stat(ctx, name)
	return mark(info), err
}

func (m markedStore) List(ctx context.Context, dir string) ([]driver.Info, error) {
	entries, err := m.Driver.List(ctx, dir)
	for i := range entries {
		entries[i] = mark(entries[i])
	}
	return entries, err
}

func (m markedStore) Open(ctx context.Context, name string) (driver.File, error) {
	if strings.Contains(name, "striped") {
		return nil, driver.ErrStriped(name)
	}
	return m.Driver.Open(ctx, name)
}

func runMarked(t *testing.T, command string) (status int, printed string, lack error) {
	cfg := conf.New()
	cfg.Set("fs.viewfs.mounttable.v.link./cloud", "s3a://b/k", "the test")
	fs := store.New(t.Context(), cfg, nil)
	fs.Mount("file:", markedStore{})
	var out strings.Builder
	status, lack = Run(t.Context(), cfg, fs, strings.Fields(command), iotest.ErrReader(io.ErrClosedPipe), &out, &out)
	return status, out.String(), lack
}

func TestWhatIsLackedLeavesNoTrace(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"file", "dir/file", "striped/file", "zone/file"} {
		write(t, name, "text")
	}
	write(t, "avro", "Obj\x01")
	tree := func() string {
		top, _ := filepath.Glob("*")
		inner, _ := filepath.Glob("*/*")
		return strings.Join(append(top, inner...), " ")
	}
	before := tree()
	for command := range strings.Lines(`-truncate 0 file
		-getfattr -d file
		-usage concat
		-ls -e file
		-count -v -t ssd file
		-du -x file
		-rmr -safely dir
		-put -l file new
		-get -crc file new
		-cp -ptopax file new
		-cp file new -pa
		-test -e s3a://b/k
		-test -e viewfs://v/cloud/k
		-count -v file s3a://b/k
		-rm -f file s3a://b/k*
		-rmr absent* dir s3a://b/k
		-mkdir new gs://b/k
		-touch new s3a://b/k
		-mv file s3a://b/k dir
		-moveFromLocal file s3a://b/k
		-put - s3a://b/k
		-cp absent file s3a://b/k dir
		-getmerge file s3a://b/k new/merged
		-appendToFile file s3a://b/k new
		-expunge -fs s3a://b
		-df viewfs://v/cloud
		-cat file striped/file
		-tail striped/file
		-text avro
		-get file striped dir
		-getmerge file zone new
		-put dir zone`) {
		status, printed, lack := runMarked(t, command)
		if !errors.As(lack, new(*exit.LackError)) || status != exit.Lacking || printed != "" || tree() != before {
			t.Fatalf("%s: got %d, %v and %q, and left %s", command, status, lack, printed, tree())
		}
	}
}

func TestALackThatShowsLateIsNoAnswerEither(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "dir/striped", "text")
	write(t, "dir/tail", "text")
	status, printed, lack := runMarked(t, "-cp dir new")
	if copied, _ := filepath.Glob("new/*"); status != exit.Lacking || lack != nil || !strings.Contains(printed, "striped is erasure-coded") || len(copied) != 1 {
		t.Errorf("got %d, %v, %q and %v", status, lack, printed, copied)
	}
}
