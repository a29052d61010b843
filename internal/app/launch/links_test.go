package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

func TestEachCopyIsLocalizedOnceAndFoundUnderAllItsNames(t *testing.T) {
	spec := &staging.Spec{
		Binaries: []staging.Resource{{Path: "/bobbin", Link: "bobbin-x86_64"}},
		Shipped: []staging.Resource{
			{Path: "/a.tar", Link: "x"},
			{Path: "/a.tar", Link: "y"},
			{Path: "/a.tar", Link: "unpacked", Unpack: true},
			{Path: "/bobbin", Link: "tool"},
			{Path: "/open", Link: "open", Public: true},
		},
	}
	t.Chdir(t.TempDir())
	resources := Worker(spec, &conf.Job{}, token.Credentials{}, "").Resources
	if len(resources) != 4 || resources["bobbin-x86_64"].Path != "/bobbin" {
		t.Fatalf("localizes %v", resources)
	}
	for link, resource := range resources {
		if depth := strings.Count(link, "/") + 1; resource.Archive != (depth > 5) {
			t.Errorf("%+v is at %s", resource, link)
		}
		if want := map[bool]yarn.Visibility{true: yarn.Public, false: yarn.Private}[resource.Path == "/open"]; resource.Visibility != want {
			t.Errorf("%+v has the wrong visibility", resource)
		}
		target := resource.Path
		if resource.Archive {
			target += ".d"
		}
		_ = os.MkdirAll(filepath.Dir(link), 0o700)
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	got, err := new(Container).Shipped(spec)
	for link, want := range map[string]string{"x": "/a.tar", "y": "/a.tar", "unpacked": "/a.tar.d", "tool": "/bobbin", "open": "/open"} {
		if !slices.Contains(got, staging.Placed{Link: link, Path: want}) {
			t.Errorf("%s does not lead to %s in %v: %v", link, want, got, err)
		}
	}
}

func TestGistNamesALinkThatStoppedAContainer(t *testing.T) {
	for said, want := range map[string]string{
		"find: ‘./x/bin/python’: Permission denied":                                               "x/bin/python: Permission denied",
		"find: './x/l': Too many levels of symbolic links":                                        "x/l: Too many levels of symbolic links",
		"find: File system loop detected; ‘./x/l’ is part of the same file system loop as ‘./x’.": "x/l: File system loop",
	} {
		first, rest, _ := strings.Cut(Gist("Last 4096 bytes of prelaunch.err :\n"+said+"\n"), "\n")
		if first != "The node cannot follow the shipped link "+want || !strings.Contains(rest, "pack the archive without it") {
			t.Errorf("got %q, then %q", first, rest)
		}
	}
}
