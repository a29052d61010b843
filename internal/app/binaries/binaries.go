// Package binaries finds the Linux builds of bobbin that a cluster's containers are to run. No
// call tells a client what processors the nodes have, so it ships each build that it has and the
// container's command picks one.
package binaries

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"bobbin/conf"
)

// Setting names executables to ship instead of those that Find would choose.
const Setting = "bobbin.executors"

// Command starts the right build from a container's shell.
const Command = "./bobbin-$(uname -m)"

// HowToBuild is the remedy when there is no build that suits the cluster.
const HowToBuild = "use a release archive, which has them all, or in a clone of bobbin run " +
	"`CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build -o bobbin-linux ./cmd/bobbin` (GOARCH=arm64 for Arm nodes) " +
	"and add -D " + Setting + "=/path/to/bobbin-linux"

// Binary is one build.
type Binary struct {
	Path   string
	Link   string // its name in a container, for Command
	static bool
}

// machines are what `uname -m` prints.
var machines = map[elf.Machine]string{elf.EM_X86_64: "x86_64", elf.EM_AARCH64: "aarch64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x"}

var releasedArchitectures = []string{"amd64", "arm64"}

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

// Find returns, by preference: those named by the job; those of Local's release archive; Local itself
// if it is static; ones built now from its source. tell reports a slow or risky choice.
func Find(ctx context.Context, settings Settings, tell func(string)) ([]Binary, error) {
	if len(settings.named) > 0 {
		return inspectAll(settings.named)
	}
	self, err := Local()
	if err != nil {
		return nil, fmt.Errorf("%w, or name its Linux builds with %s", err, Setting)
	}
	var released []string
	for _, architecture := range releasedArchitectures {
		for _, top := range []string{"..", "../.."} { // on Windows hadoop/bin holds copies, not links
			path := filepath.Join(filepath.Dir(self), top, "libexec", "bobbin", "bobbin-linux-"+architecture)
			if _, err := os.Stat(path); err == nil {
				released = append(released, path)
				break
			}
		}
	}
	if len(released) > 0 {
		return inspectAll(released)
	}
	own, ownErr := inspect(self)
	runsOnLinux, wanted := ownErr == nil && runtime.GOOS == "linux", releasedArchitectures
	if runsOnLinux {
		if own.static {
			return []Binary{own}, nil
		}
		wanted = []string{runtime.GOARCH}
	}
	built, err := build(ctx, self, wanted, tell)
	switch {
	case err == nil:
		return inspectAll(built)
	case runsOnLinux && ctx.Err() == nil:
		tell(fmt.Sprintf("this bobbin is linked to this machine's libc and will not start on nodes with an older one. "+
			"A static one could not be built (%v). To be safe, %s", err, HowToBuild))
		return []Binary{own}, nil
	}
	return nil, fmt.Errorf("this bobbin is for %s, and one for the cluster's Linux could not be built (%w): %s", runtime.GOOS, err, HowToBuild)
}

func inspectAll(paths []string) ([]Binary, error) {
	found := make([]Binary, len(paths))
	for i, path := range paths {
		binary, err := inspect(path)
		if err != nil {
			return nil, fmt.Errorf("%s is not a Linux executable (%w): %s", path, err, HowToBuild)
		}
		if slices.ContainsFunc(found, func(b Binary) bool { return b.Link == binary.Link }) {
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
	return Binary{Path: path, Link: "bobbin-" + machine, static: !needsLoader}, err
}
