package binaries

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// keepBuilds is how long the builds for other copies of bobbin stay in the user's cache.
const keepBuilds = 30 * 24 * time.Hour

// build makes static Linux executables from the source that self was built from, once for each
// self. `go install` needs it: that links to libc wherever there is a C compiler.
func build(ctx context.Context, self string, architectures []string, tell func(string)) ([]string, error) {
	content, err := os.ReadFile(self)
	if err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "bobbin", "executors")
	var paths []string
	for _, architecture := range architectures {
		path := filepath.Join(cache, fmt.Sprintf("%.16x", sha256.Sum256(content)), "bobbin-linux-"+architecture)
		if _, err := os.Stat(path); err != nil {
			removeOldBuilds(cache)
			if err := compile(ctx, architecture, path, tell); err != nil {
				return nil, err
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func compile(ctx context.Context, architecture, path string, tell func(string)) error {
	_, thisFile, _, _ := runtime.Caller(0)
	source := filepath.Join(filepath.Dir(thisFile), "..", "..", "..")
	if _, err := os.Stat(filepath.Join(source, "go.mod")); err != nil || !filepath.IsAbs(source) {
		return errors.New("its source is no longer where it was built")
	}
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("there is no `go` on PATH")
	}
	tell(fmt.Sprintf("building a static bobbin for linux/%s from %s; this happens once", architecture, source))
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(draft)
	command := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", draft, "./cmd/bobbin")
	command.Dir, command.Env = source, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w: %s", err, bytes.TrimSpace(output))
	}
	return os.Rename(draft, path)
}

// removeOldBuilds is tidiness only, so it reports nothing.
func removeOldBuilds(cache string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepBuilds {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
