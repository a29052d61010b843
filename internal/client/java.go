package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/handover"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
	"bobbin/staging"
)

func needsJava(err error) bool {
	_, is := errors.AsType[*conf.NeedsJavaError](err)
	return is
}

// findForeign is staging.Find for lists that may name file systems which only Java can read. What is
// on those is listed last, unchecked and with no time, and the error says that the job needs Java.
func (s *Session) findForeign(files, archives []conf.Shipped) (found []staging.Resource, warnings []string, err error) {
	var foreign []staging.Resource
	var whyJava error
	readable := func(list []conf.Shipped, unpack bool) []conf.Shipped {
		return slices.DeleteFunc(slices.Clone(list), func(shipped conf.Shipped) bool {
			if !strings.Contains(shipped.Path, "://") {
				return false
			}
			_, err := s.FS.Stat(shipped.Path)
			if needsJava(err) {
				foreign, whyJava = append(foreign, staging.Resource{Path: shipped.Path, Link: shipped.Link, Unpack: unpack}), cmp.Or(whyJava, err)
			}
			return needsJava(err)
		})
	}
	found, warnings, err = staging.Find(s.FS, &conf.Job{Files: readable(files, false), Archives: readable(archives, true)})
	return append(found, foreign...), warnings, cmp.Or(err, whyJava)
}

// checkShuffle finds a shuffle service that only Java's reducers can use. Its other faults are
// reported when the job is staged.
func checkShuffle(plan *Plan) error {
	if plan.Job.OnYARN && plan.Job.Reduces > 0 {
		if _, err := shuffle.TrustedCertificates(plan.Job.Props); needsJava(err) {
			return err
		}
	}
	return nil
}

// planHandover completes the plan of a job that needs Java.
func (s *Session) planHandover(plan *Plan) error {
	if err := handover.Check(plan.Job, plan.JavaReason); err != nil {
		return err
	}
	for _, path := range plan.Job.LibJars {
		path, _, _ = strings.Cut(path, "#")
		found, _, err := s.findForeign([]conf.Shipped{{Path: path, Link: "jar"}}, nil)
		if err != nil && !needsJava(err) {
			return fmt.Errorf("-libjars: %w", err)
		}
		for _, jar := range found {
			if !strings.HasSuffix(path, "*") || jar.ModTime.IsZero() || strings.EqualFold(filepath.Ext(jar.Path), ".jar") {
				plan.libJars = append(plan.libJars, jar)
			}
		}
	}
	_, err := s.FS.Stat(plan.Job.Output)
	plan.keepOutput = !errors.Is(err, fs.ErrNotExist)
	return nil
}

// announceHandover says in one line that the job goes to the jar, and why.
func announceHandover(plan *Plan, observer Observer) error {
	if !plan.Job.OnYARN {
		if _, err := handover.LocalCommand(plan.Job); err != nil {
			return fmt.Errorf("the job needs Hadoop's streaming jar, because %s, but %w", plan.JavaReason, err)
		}
	}
	observer.Info("handing the job to Hadoop's streaming jar, because " + plan.JavaReason)
	return nil
}

// stageForJava uploads the local files. The child's nodes fetch the others from where they are.
func stageForJava(ctx context.Context, spec *staging.Spec, cache *staging.Cache) error {
	for _, list := range []*[]staging.Resource{&spec.Shipped, &spec.LibJars} {
		*list = slices.Clone(*list)
		var places []int
		var wanted []staging.Resource
		for i, resource := range *list {
			// The launcher's own node fetches the jars, so they need all that Stage does.
			if hdfsio.IsLocal(resource.Path) || list == &spec.LibJars && !resource.ModTime.IsZero() {
				places, wanted = append(places, i), append(wanted, resource)
			}
		}
		staged, err := cache.Stage(ctx, wanted)
		if err != nil {
			return err
		}
		for i, at := range places {
			(*list)[at] = staged[i]
		}
	}
	return nil
}

// abort ends what is left of a job without a master, and removes what it wrote unless that is complete.
func (s *Session) abort(ctx context.Context, status history.Status) (complete bool, err error) {
	native := commit.Output{FS: s.FS, Dir: status.Output, JobID: status.JobID}
	if status.HandedOver && (status.State.Final() || history.IsLocal(status.JobID)) {
		return false, nil
	} else if !status.HandedOver && status.State == history.Succeeded {
		return true, native.Release()
	} else if !status.HandedOver {
		return native.Abort()
	}
	spec, job, err := s.Spec(status.JobID)
	if err != nil {
		return false, err
	}
	cluster, err := s.Cluster()
	if err != nil {
		return false, err
	}
	return handover.Abandon(ctx, cluster, s.FS, spec, job)
}
