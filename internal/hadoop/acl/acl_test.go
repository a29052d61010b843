package acl

import (
	"fmt"
	"testing"
)

func TestParse(t *testing.T) {
	for spec, want := range map[string]string{
		"user::rwx,,default:GROUP:staff:r--": "[user::rwx default:group:staff:r--] <nil>",
		"other::r--:":                        "[other::r--] <nil>",
		"user:ann":                           "[] Invalid <aclSpec> : user:ann",
		"user:ann:rwx:x":                     "[] Invalid <aclSpec> : user:ann:rwx:x",
		"default:":                           "[] Invalid <aclSpec> : default:",
		"user:ann:7":                         "[] Invalid permission in <aclSpec> : user:ann:7",
		":ann:rwx":                           "[] Invalid type of acl in <aclSpec> ::ann:rwx",
	} {
		if got := fmt.Sprintln(Parse(spec, true)); got != want+"\n" {
			t.Errorf("%s: got %s", spec, got)
		}
	}
}

func TestEachScopeHasItsOwnMask(t *testing.T) {
	stored, _ := Parse("user:ann:rwx,group::r-x,default:user::rwx,default:group::rwx,default:mask::-w-,default:other::r--", true)
	whole, got := Whole(0o741, stored), ""
	for _, entry := range whole {
		got += fmt.Sprintf("%s=%s ", entry, entry.Effective(whole))
	}
	if got != "user::rwx=rwx user:ann:rwx=r-- group::r-x=r-- mask::r--=r-- other::--x=--x "+
		"default:user::rwx=rwx default:group::rwx=-w- default:mask::-w-=-w- default:other::r--=r-- " {
		t.Error(got)
	}
}
