package store

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"golang.org/x/sys/unix"

	"bobbin/conf"
	"bobbin/hdfsio/driver"
)

func TestLocalRightsAreCopiedWithTheirACL(t *testing.T) {
	// user::rwx, user:1234:r-x, group::---, mask::r-x, other::---
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x07\x00\xff\xff\xff\xff" + "\x02\x00\x05\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x05\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	files, dir := New(t.Context(), conf.New(), nil), t.TempDir()
	describe := func(name string) (driver.Info, Rights) {
		info, statErr := files.Stat(filepath.Join(dir, name))
		rights, err := files.Rights(info)
		if err := errors.Join(statErr, err); err != nil {
			t.Fatal(err)
		}
		return info, rights
	}
	guarded := filepath.Join(dir, "guarded")
	if err := errors.Join(os.Mkdir(guarded, 0o700), os.Mkdir(dir+"/plain", 0o755), os.Mkdir(dir+"/copy", 0o777), os.Chmod(guarded, 0o700|os.ModeSetgid),
		unix.Setxattr(guarded, "system.posix_acl_access", []byte(acl), 0), unix.Setxattr(guarded, "system.posix_acl_default", []byte(acl), 0)); err != nil {
		t.Fatalf("this test needs a TMPDIR that has ACLs: %v", err)
	}
	for _, model := range []string{"guarded", "plain"} {
		_, want := describe(model)
		target, _ := describe("copy")
		if err := files.SetRights(target, want); err != nil {
			t.Fatal(err)
		}
		if _, got := describe("copy"); !reflect.DeepEqual(got, want) || (got.acl != nil) != (model == "guarded") {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
