//go:build unix

package hdfsio_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"bobbin/hdfsio"
)

const recursive = "mapreduce.input.fileinputformat.input.dir.recursive=true"

func TestAnInputThatIsNotWholeIsRefused(t *testing.T) {
	f := workIn(t, "copy/a.txt", "copy/b.log._COPYING_", "links/a.txt", "days/1/part-0", "days/2/_temporary/0/part-0",
		"done/part-0", "done/_temporary/0/left", "done/_SUCCESS", "growing/part-0", "growing/_SUCCESS", "growing/_temporary/0/part-1", "pipes/a.txt")
	yesterday := time.Now().Add(-24 * time.Hour)
	f.Want(errors.Join(os.Symlink("gone", "links/b.log"), os.Symlink("gone", "links/.hidden"), syscall.Mkfifo("pipes/p", 0o600),
		os.Chtimes("growing/_SUCCESS", yesterday, yesterday)), nil)
	for complaint, inputs := range map[string]string{
		"b.log._COPYING_ is still being copied":  "copy copy/* copy/*.log copy/b.log copy/b.log._COPYING_ c*/b.log",
		"b.log is a link to something that does": "links links/* links/b.log l*/b.log links/*/x",
		"output of a job that is still running":  "days days/2 days/* days/*/part-* days/*/part-0 days/2/*/x growing",
		"p is a pipe":                            "pipes pipes/p pipes/?",
		"":                                       "copy/*.txt copy/a.txt links/*.txt days/1 done done/part-* pipes/*.txt growing/part-0",
	} {
		for input := range strings.FieldsSeq(inputs) {
			_, _, err := hdfsio.ListInputs(f.FS, hdfsio.ReadSettings(configure(recursive).Read()), []string{input})
			if errors.Is(err, fs.ErrNotExist) != (complaint != "") || !strings.Contains(fmt.Sprint(err), complaint) {
				t.Errorf("%s: got %v, want %q", input, err, complaint)
			}
		}
	}
}

func TestWouldRead(t *testing.T) {
	for _, c := range []struct {
		input, setting, file string
		want                 bool
	}{
		{"/d/*", "", "/d/all/part-0", true},
		{"/{d/a,e}*/part-?", "", "/d/all/part-0", true},
		{"/d", recursive, "/d/x/all/part-0", true},
		{"/d", "", "/d/all/part-0", false},
		{"/d", recursive, "/d/_all/part-0", false},
		{"/d/*/*.log", "", "/d/all/part-0", false},
		{"/d/2024-*", recursive, "/d/all/part-0", false},
	} {
		if got := hdfsio.WouldRead(hdfsio.ReadSettings(configure(strings.Fields(c.setting)...).Read()), "file:"+c.input, "file:"+c.file); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
