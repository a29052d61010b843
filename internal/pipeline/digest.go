package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/client/wheels"
)

// listingDigest changes when any file under dir is added, removed or rewritten, but not when dir is renamed.
func listingDigest(fsys hdfsio.FS, dir string) (string, error) {
	info, err := fsys.Stat(dir)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	err = walk(fsys, info, func(name string, info hdfsio.Info) {
		if !info.Dir {
			fmt.Fprintf(digest, "%q %d %d\n", name, info.Size, info.ModTime.UnixNano())
		}
	})
	return hex.EncodeToString(digest.Sum(nil)), err
}

// recipe sums up what goes into a step: its settings, the files that it ships
// and its input. An earlier result is used only if its recipe is the same, so
// last night's leftovers never stand in for tonight's data.
func (r *run) recipe(s *step) (string, error) {
	digest := sha256.New()
	props := maps.Collect(s.template.Props.All())
	for _, name := range slices.Sorted(maps.Keys(props)) {
		if s.template.Props.Source(name) != conf.SourceDefault {
			fmt.Fprintf(digest, "%q=%q\n", name, props[name])
		}
	}
	if s.Exists == conf.ExistsReplacePartitions { // half of its data may have been moved
		fmt.Fprintln(digest, s.Exists)
	}
	if len(s.template.Requirements) > 0 {
		packages, err := requirementsDigest(s.template)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(digest, packages)
	}
	trees := shippedPaths(s.template)
	if !r.file.InOrder || s.feedsOrigin() { // the receipts of earlier releases must still fit
		trees = append(trees, s.mentioned...)
	}
	for _, source := range s.sources {
		trees = append(trees, source.result())
	}
	for _, tree := range trees {
		listing, err := listingDigest(r.FS, tree)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(digest, listing)
	}
	if len(s.Inputs) > 0 {
		job, err := s.Job(s.Inputs, s.template.Output)
		if err != nil {
			return "", err
		}
		files, _, err := hdfsio.ListInputs(r.FS, s.listing, job.Inputs)
		if _, java := errors.AsType[*conf.NeedsJavaError](err); java {
			return newToken(), nil // only Hadoop can see this input, so the step is never resumed
		} else if _, isFolder := errors.AsType[*hdfsio.FolderError](err); isFolder {
			return newToken(), nil // the job knows whether its format reads such a folder, or why not
		} else if err != nil {
			return "", err
		}
		for _, file := range files {
			fmt.Fprintf(digest, "%q %d %d\n", file.Path, file.Size, file.ModTime.UnixNano())
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

func requirementsDigest(job *conf.Job) (string, error) {
	requirements, err := wheels.Read(job.Requirements, job.StartDir)
	if err != nil {
		return "", err
	}
	return requirements.Digest()
}

func shippedPaths(job *conf.Job) []string {
	var paths []string
	for _, shipped := range slices.Concat(job.Files, job.Archives) {
		paths = append(paths, shippedPath(shipped.Path))
	}
	return paths
}

// shippedPath returns what a job ships, as the FS must be asked for it.
func shippedPath(path string) string {
	if filepath.IsAbs(path) {
		return "file:/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	}
	return path
}
