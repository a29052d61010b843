package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/handover"
	"bobbin/internal/app/master"
	"bobbin/internal/format"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/store"
	"bobbin/staging"
)

// sourceClient marks the properties that the client works out.
const sourceClient = "set at submission"

// Plan is a job that has passed every check that can be made without running it.
type Plan struct {
	Job      *conf.Job // with its input and output qualified
	Secrets  *conf.Secrets
	Input    format.Plan
	Shipped  []staging.Resource // where they are now
	Warnings []string
	Caveats  []string // those of the Warnings that bear on the result
	// JavaReason says why Hadoop's own streaming jar must run the job. It is "" for a native job.
	JavaReason string

	// BeforeSubmit, if set, is told the job's ID before the job can start. Its error stops that.
	BeforeSubmit func(jobID string) error

	compiled     *executor.Plan
	recordLimits []int64  // for each map, in a sample
	localDirs    []string // in place of the settings', in a sample
	libJars      []staging.Resource
	keepOutput   bool
}

// Plan checks a job and works out its splits. It changes nothing anywhere.
func (s *Session) Plan(ctx context.Context, job *conf.Job) (*Plan, error) {
	secrets := job.Props.Secrets()
	plan, err := s.plan(ctx, job)
	if err != nil {
		return nil, secrets.MaskError(err)
	}
	plan.Warnings, plan.Caveats, plan.JavaReason = secrets.MaskAll(plan.Warnings), secrets.MaskAll(plan.Caveats), secrets.Mask(plan.JavaReason)
	plan.Secrets = secrets
	return plan, nil
}

func (p *Plan) warn(caveats []string) {
	p.Warnings, p.Caveats = append(p.Warnings, caveats...), append(p.Caveats, caveats...)
}

func (s *Session) plan(ctx context.Context, job *conf.Job) (*Plan, error) {
	defer s.interruptible(ctx)()
	plan := &Plan{Job: job, Warnings: slices.Clone(job.Warnings), Caveats: slices.Clone(job.Caveats)}
	// A job's own mistakes are reported ahead of the need for Java, which is noted and passed over.
	for _, check := range []func(*Plan) error{s.findShipped, launching(s.checkOutput), launching(s.qualify), compile, checkShuffle, launching(s.split)} {
		var needsJava *conf.NeedsJavaError
		if err := check(plan); errors.As(err, &needsJava) {
			plan.JavaReason = cmp.Or(plan.JavaReason, needsJava.Reason)
		} else if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	switch {
	case job.Engine == conf.EngineJava:
		plan.JavaReason = "bobbin.engine is java"
	case job.Engine == conf.EngineNative && plan.JavaReason != "":
		return nil, fmt.Errorf("%s, and bobbin.engine=native forbids handing the job to Hadoop's streaming jar: set it to auto", plan.JavaReason)
	}
	if plan.JavaReason != "" {
		return plan, s.planHandover(plan)
	}
	return plan, nil
}

func (s *Session) findShipped(plan *Plan) (err error) {
	var warnings []string
	plan.Shipped, warnings, err = s.findForeign(plan.Job.Files, plan.Job.Archives)
	plan.warn(warnings)
	// A NodeManager decodes what bobbin cannot, but under Kerberos it needs a token for an encryption zone.
	secure := strings.EqualFold(plan.Job.Props.Get("hadoop.security.authentication"), "kerberos")
	for _, resource := range plan.Shipped {
		if err == nil && !hdfsio.IsLocal(resource.Path) && (!plan.Job.OnYARN || secure) {
			var info hdfsio.Info
			if info, err = s.FS.Stat(resource.Path); err == nil && (!plan.Job.OnYARN || info.Encrypted) {
				err = store.CheckReadable(info)
			}
		}
	}
	return err
}

func (s *Session) checkOutput(plan *Plan) error {
	if err := plan.Job.Props.CheckOutputPlace(plan.Job.Inputs, plan.Job.Output); err != nil {
		return err
	}
	output, err := s.FS.Qualify(plan.Job.Output)
	if err != nil {
		return err
	}
	if handover.ChecksOwnOutput(plan.Job) {
		return nil
	}
	if _, err := s.FS.Stat(output); err == nil {
		return &commit.ExistsError{Dir: output}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.FS.CheckWritable(output)
}

var (
	globSign = regexp.MustCompile(`[][{}*?\\]`)
	rooted   = regexp.MustCompile(`^([^/:]+:)?[/\\]`)
)

// qualify makes the job mean the same wherever it runs.
func (s *Session) qualify(plan *Plan) error {
	job := *plan.Job
	job.Props = job.Props.Clone()
	plan.Job = &job
	name, err := s.userName(plan)
	if err != nil {
		return err
	}
	job.Props.Set("user.name", name, sourceClient)
	job.Props.Set("mapreduce.job.user.name", name, sourceClient)
	if !job.OnYARN && job.Props.Source("mapreduce.job.maps") == conf.SourceDefault {
		job.Props.Set("mapreduce.job.maps", "1", "local mode") // as LocalClientProtocolProvider does
	}
	workingDir, err := s.FS.Qualify(".")
	if err != nil {
		return err
	}
	job.Props.Set("mapreduce.job.working.dir", workingDir, sourceClient)
	inputs := make([]string, len(job.Inputs))
	for i, input := range job.Inputs {
		// An input is a pattern, but the name of the folder that it starts from is not.
		if plain := globSign.ReplaceAllString(workingDir, `\$0`); plain != workingDir && !rooted.MatchString(input) {
			input = plain + "/" + input
		}
		if inputs[i], err = s.FS.Qualify(input); err != nil {
			return err
		}
	}
	output, err := s.FS.Qualify(job.Output)
	if err == nil {
		job.SetPaths(inputs, output)
	}
	return err
}

// userName needs no login for a local job, which may have no use for one.
func (s *Session) userName(plan *Plan) (string, error) {
	if !plan.Job.OnYARN {
		if current, err := user.Current(); err == nil {
			return current.Username, nil
		}
		return strconv.Itoa(os.Getuid()), nil
	}
	identity, err := s.Identity()
	if err != nil {
		return "", err
	}
	plan.Warnings = append(plan.Warnings, identity.Warnings()...)
	return identity.User(), nil
}

func compile(plan *Plan) (err error) {
	if plan.Job.Engine == conf.EngineJava {
		return nil
	}
	if err := master.Check(plan.Job); err != nil {
		return err
	}
	if plan.compiled, err = executor.Compile(plan.Job); err != nil {
		return err
	}
	plan.warn(plan.compiled.Warnings())
	local := map[string]string{}
	for _, resource := range plan.Shipped {
		if hdfsio.IsLocal(resource.Path) && !resource.Unpack {
			local[resource.Link] = hdfsio.LocalPath(resource.Path)
		}
	}
	return plan.compiled.CheckPrograms(local)
}

func (s *Session) split(plan *Plan) error {
	input, err := format.NewInput(plan.Job)
	if err != nil {
		return err
	}
	if plan.Input, err = input.Splits(s.FS); err != nil {
		return err
	}
	plan.warn(plan.Input.Warnings)
	if plan.JavaReason != "" || plan.Job.Engine == conf.EngineJava {
		return input.CheckForJava(s.FS, plan.Input)
	}
	// JobSubmitter numbers maps from the largest split, so that the longest start first.
	slices.SortStableFunc(plan.Input.Splits, func(a, b hdfsio.Split) int { return cmp.Compare(b.Length(), a.Length()) })
	plan.Job.Props.Set("mapreduce.job.maps", strconv.Itoa(len(plan.Input.Splits)), sourceClient)
	plan.Job.Props.Set("mapreduce.input.fileinputformat.numinputfiles", strconv.Itoa(plan.Input.Files), sourceClient)
	return nil
}

// LaunchError is a refusal by a file system or the cluster, such as a missing input or an existing
// output, as opposed to a mistake in the job's options.
type LaunchError struct{ error }

func (e *LaunchError) Unwrap() error { return e.error }

func launchError(err error) error {
	var value *conf.ValueError
	if err == nil || errors.As(err, &value) {
		return err
	}
	return &LaunchError{err}
}

func launching(check func(*Plan) error) func(*Plan) error {
	return func(plan *Plan) error { return launchError(check(plan)) }
}
