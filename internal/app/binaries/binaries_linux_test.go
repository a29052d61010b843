package binaries

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/internal/app/binaries/bundle"
)

// program is the least that debug/elf and debug/buildinfo take for a Go program.
func program(machine elf.Machine, tags string, second elf.ProgType) []byte {
	const infoAt = 256
	marks := strings.Repeat("-", 16)
	settings := marks + "build\t-tags=" + tags + "\n" + marks
	info := append([]byte("\xff Go buildinf:\x08\x02"), make([]byte, 16)...)
	info = append(append(append(info, "\x03go1"...), byte(len(settings))), settings...)
	var file bytes.Buffer
	_ = binary.Write(&file, binary.LittleEndian, elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Machine: uint16(machine), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 2,
	})
	_ = binary.Write(&file, binary.LittleEndian, []elf.Prog64{
		{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_W), Off: infoAt, Vaddr: infoAt, Filesz: uint64(len(info)), Memsz: uint64(len(info))},
		{Type: uint32(second)},
	})
	file.Write(make([]byte, infoAt-file.Len()))
	return append(file.Bytes(), info...)
}

func TestWhichBuildsAreShipped(t *testing.T) {
	installed, arm := program(elf.EM_X86_64, bundle.Tag, elf.PT_NULL), program(elf.EM_AARCH64, bundle.Tag, elf.PT_NULL)
	for name, c := range map[string]struct {
		path         string
		self         []byte
		shipped, say string
	}{
		"installed":          {"bin/bobbin", installed, "bobbin-linux-amd64 bobbin-linux-arm64", ""},
		"not in a bin":       {"bobbin", installed, "bobbin-linux-amd64 bobbin-linux-arm64", ""},
		"a copy as hadoop":   {"hadoop/bin/hadoop.exe", installed, "bobbin-linux-amd64 bobbin-linux-arm64", ""},
		"below another's":    {"alice/bin/bobbin", installed, "bobbin", ""},
		"a third processor":  {"bin/bobbin", program(elf.EM_S390, bundle.Tag, elf.PT_NULL), "bobbin-linux-amd64 bobbin-linux-arm64 bobbin", ""},
		"go install over it": {"bin/bobbin", program(elf.EM_X86_64, "", elf.PT_NULL), "bobbin", ""},
		"linked to libc":     {"bin/bobbin", program(elf.EM_X86_64, "", elf.PT_INTERP), "bobbin", "libc"},
		"not for Linux":      {"bin/bobbin", []byte("MZ"), "", bundle.InstallCommand},
	} {
		top := t.TempDir()
		for path, content := range map[string][]byte{c.path: c.self, "libexec/bobbin/bobbin-linux-amd64": installed, "libexec/bobbin/bobbin-linux-arm64": arm} {
			path = filepath.Join(top, path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o700)); err != nil {
				t.Fatal(err)
			}
		}
		var said string
		found, err := installedWith(filepath.Join(top, c.path), func(warning string) { said += warning })
		if err != nil {
			said += err.Error()
		}
		var names []string
		for _, build := range found {
			names = append(names, filepath.Base(build.Path))
		}
		if strings.Join(names, " ") != c.shipped || !strings.Contains(said, c.say) || c.say == "" && said != "" {
			t.Errorf("%s: ships %q and says %q", name, names, said)
		}
	}
}

func TestOnlyTheLinkersOwnBuildIDCounts(t *testing.T) {
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	idOf := func(content []byte) string {
		file, err := elf.NewFile(bytes.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		return buildID(file)
	}
	id := idOf(self)
	if len(id) != 83 {
		t.Fatalf("this test's own ID is %q", id)
	}
	for name, content := range map[string][]byte{
		"no note":      program(elf.EM_X86_64, "", elf.PT_NULL),
		"a chosen one": bytes.Replace(self, []byte(id), bytes.Repeat([]byte("x"), len(id)), 1),
	} {
		if got := idOf(content); got != "" {
			t.Errorf("%s: %q", name, got)
		}
	}
}
