// Package binaries finds the Linux builds of bobbin that a cluster's containers are to run. No
// call tells a client what processors the nodes have, so it ships each build that it has and the
// container's command picks one.
package binaries

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"bobbin/conf"
	"bobbin/internal/app/binaries/bundle"
	"bobbin/internal/sys/lazy"
)

// Setting names executables to ship instead of those that Find would choose.
const Setting = "bobbin.executors"

// Command starts the right build from a container's shell.
const Command = "./bobbin-$(uname -m)"

// HowToBuild is the remedy when there is no build that suits the cluster.
const HowToBuild = "install bobbin from a release archive, or with `" + bundle.InstallCommand + "` in a clone. " +
	"For nodes that are neither x86-64 nor Arm, build it with CGO_ENABLED=0 GOOS=linux and their GOARCH, and add -D " + Setting + "=FILE"

// Binary is one build.
type Binary struct {
	Path string
	Link string // its name in a container, for Command
	// BuildID has the linker's hash of the file, and is "" if the linker was told to leave that out.
	BuildID string
	static  bool
}

// machines are what `uname -m` prints.
var machines = map[elf.Machine]string{elf.EM_X86_64: "x86_64", elf.EM_AARCH64: "aarch64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x"}

// Settings say which builds to ship.
type Settings struct{ named []string }

// ReadSettings reads them.
func ReadSettings(r *conf.Reader) Settings { return Settings{r.List(Setting)} }

// Local returns the bobbin for this machine: this program if that is what it is, and otherwise the one
// on PATH. A program that only uses package job must never be started in bobbin's place.
func Local() (path string, err error) {
	if info, ok := debug.ReadBuildInfo(); ok && info.Path == "bobbin/cmd/bobbin" {
		path, err = os.Executable()
	} else if path, err = exec.LookPath("bobbin"); err != nil {
		return "", errors.New("there is no bobbin on PATH: install it")
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot find bobbin's executable: %w", err)
	}
	return filepath.Abs(path)
}

// Find returns the builds that the job names, or else those that were installed with Local, and Local
// itself if it is for a Linux that they are not. warn reports a risky choice.
func Find(settings Settings, warn func(string)) ([]Binary, error) {
	if len(settings.named) > 0 {
		return inspectAll(settings.named)
	}
	self, err := Local()
	if err != nil {
		return nil, fmt.Errorf("%w, or name its Linux builds with %s", err, Setting)
	}
	return installedWith(self, warn)
}

func installedWith(self string, warn func(string)) ([]Binary, error) {
	found, err := inspectAll(bundle.Of(self))
	if err != nil {
		return nil, err
	}
	if own, err := inspect(self); err == nil && runtime.GOOS == "linux" && !slices.ContainsFunc(found, own.sameProcessor) {
		if !own.static {
			warn("this bobbin is linked to this machine's libc and will not start on nodes with an older one. To be safe, " + HowToBuild)
		}
		found = append(found, own)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s came without builds for the cluster's Linux, which belong in %s: %s", self, bundle.Folder(filepath.Dir(self)), HowToBuild)
	}
	return found, nil
}

func (b Binary) sameProcessor(other Binary) bool { return b.Link == other.Link }

func inspectAll(paths []string) ([]Binary, error) {
	found := make([]Binary, len(paths))
	for i, path := range paths {
		binary, err := inspect(path)
		if err != nil {
			return nil, fmt.Errorf("%s is not a Linux executable (%w): %s", path, err, HowToBuild)
		}
		if slices.ContainsFunc(found, binary.sameProcessor) {
			return nil, fmt.Errorf("%s names two executables for the processor of %s: keep one", Setting, path)
		}
		found[i] = binary
	}
	return found, nil
}

func inspect(path string) (Binary, error) {
	file, err := elf.Open(path)
	if err != nil {
		return Binary{}, err
	}
	defer file.Close()
	machine, known := machines[file.Machine]
	if !known {
		return Binary{}, fmt.Errorf("its processor is %s", file.Machine)
	}
	needsLoader := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	path, err = filepath.Abs(path)
	return Binary{Path: path, Link: "bobbin-" + machine, BuildID: buildID(file), static: !needsLoader}, err
}

// The linker's own ID is four hashes, the last of which is the content's.
var linkersID = lazy.Pattern{Text: `([\w-]{20}/){3}[\w-]{20}`}

func buildID(file *elf.File) string {
	note := file.Section(".note.go.buildid")
	if note == nil {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(note.Open(), 256)) // without it, the whole file is read
	return string(linkersID.Get().Find(text))
}
