package client

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/store"
	"bobbin/staging"
)

func TestAZipsLinkIsAWarningAndAsAProgramIsRefused(t *testing.T) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, mode := range map[string]fs.FileMode{"bin/python": fs.ModeSymlink, "bin/tool": 0o755} {
		header := &zip.FileHeader{Name: name}
		header.SetMode(mode)
		if _, err := archive.CreateHeader(header); err != nil {
			t.Fatal(err)
		}
	}
	_ = archive.Close()
	file := filepath.Join(t.TempDir(), "env.ZIP")
	if err := os.WriteFile(file, content.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	for command, refused := range map[string]bool{
		"e/bin/python m.py": true, "cat | ./e/bin/python m.py": true, "e/bin/tool": false, "cat e/bin/python": false, "": false,
	} {
		plan := &Plan{
			Job: new(conf.Job), files: store.New(t.Context(), conf.New(), nil),
			Shipped: []staging.Resource{{Link: "e", Path: "file:" + file, Size: int64(content.Len()), Unpack: true}},
		}
		plan.Job.Reduce.Command = command
		err := plan.checkZipLinks()
		said := strings.Join(plan.Warnings, "")
		if err != nil {
			said = err.Error()
		}
		if (err != nil) != refused || !strings.Contains(said, "e/bin/python") {
			t.Errorf("%q: refused %v, and said %q", command, err != nil, said)
		}
	}
}
