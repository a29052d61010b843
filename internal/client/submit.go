package client

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"bobbin/conf"
	"bobbin/internal/app/binaries"
	"bobbin/internal/app/handover"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/master"
	"bobbin/internal/app/sched"
	"bobbin/internal/outcome/history"
	"bobbin/internal/task/shuffle"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

func (s *Session) runOnYARN(ctx context.Context, plan *Plan, observer Observer) (history.Status, error) {
	h, err := s.clusterHome()
	if err != nil {
		return history.Status{}, launchError(err)
	}
	spec, err := s.submit(ctx, plan, h, observer)
	if err != nil {
		return history.Status{}, cmp.Or(context.Cause(ctx), launchError(err))
	}
	defer s.pruneBeside(ctx, h)()
	if plan.Job.Background {
		status := spec.Status(plan.Job)
		observer.Submitted(spec.JobID, "")
		return status, nil
	}
	status, err := s.watch(ctx, spec.JobID, observer)
	if ctx.Err() != nil && !status.State.Final() {
		observer.Warn("interrupted: killing " + spec.JobID)
		return s.Kill(context.WithoutCancel(ctx), spec.JobID)
	}
	return status, err
}

// submit leaves nothing behind but cached uploads if it fails.
func (s *Session) submit(ctx context.Context, plan *Plan, h home, observer Observer) (spec *staging.Spec, err error) {
	job := plan.Job
	if _, _, err := s.retention(); err != nil {
		return nil, err
	}
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	app, largest, err := cluster.NewApplication(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkSizes(job, largest); err != nil {
		return nil, err
	}
	folder := s.folderIn(h, app.JobID())
	if spec, err = newSpec(plan, app.JobID(), folder); err != nil {
		return nil, err
	}
	if err := s.stage(ctx, plan, spec, h, observer); err != nil {
		return nil, err
	}
	creds, fetched, err := s.credentials(ctx, plan, spec)
	defer func() {
		if err != nil { // the original error is the one to report
			_ = s.FS.RemoveAll(folder.Dir)
			_ = s.FS.CancelTokens(fetched)
		}
	}()
	if err != nil {
		return nil, err
	}
	specFile, withheld, err := s.store(spec, folder)
	if err != nil {
		return nil, err
	}
	launch.AddSecrets(&creds, withheld)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	queue, size := job.YARN.Queue, MasterSize(job)
	if spec.JavaArgs != nil {
		launcher, _ := handover.ReadSettings(job) // Plan has checked them
		queue, size = launcher.Queue, launcher.Size
	}
	// An interrupt must not leave it in doubt whether the job was submitted.
	return spec, cluster.Submit(context.WithoutCancel(ctx), yarn.Submission{
		ID: app, Name: job.ShownName(), Type: ApplicationType,
		Queue: queue, Tags: plan.Secrets.MaskAll(job.YARN.Tags), Priority: job.YARN.Priority, MaxAttempts: job.YARN.MaxAttempts,
		Master: launch.Master(spec, specFile, job, creds), MasterSize: size,
		NodeLabel: job.YARN.NodeLabel, MasterNodeLabel: job.YARN.MasterNodeLabel,
		KeepTokens: len(fetched) == 0 || !job.Props.Read().Bool("mapreduce.job.complete.cancel.delegation.tokens", true),
	})
}

// MasterSize is the container that is asked for the job's master.
func MasterSize(job *conf.Job) yarn.Size {
	return launch.Size(job.Props, job.YARN.MasterMemoryMB, job.YARN.MasterCores)
}

func checkSizes(job *conf.Job, largest yarn.Size) error {
	check := func(size yarn.Size, memorySetting, coresSetting string) error {
		if size.MemoryMB > largest.MemoryMB {
			return fmt.Errorf("the job needs a container of %d MB, and this cluster's largest is %d MB: lower %s", size.MemoryMB, largest.MemoryMB, memorySetting)
		}
		if size.Cores > largest.Cores {
			return fmt.Errorf("the job needs a container of %d cores, and this cluster's largest has %d: lower %s", size.Cores, largest.Cores, coresSetting)
		}
		return nil
	}
	err := cmp.Or(
		check(MasterSize(job), "yarn.app.mapreduce.am.resource.mb", "yarn.app.mapreduce.am.resource.cpu-vcores"),
		check(master.ContainerSize(job, sched.Map), "mapreduce.map.memory.mb", "mapreduce.map.cpu.vcores"))
	if job.Reduces == 0 {
		return err
	}
	return cmp.Or(err, check(master.ContainerSize(job, sched.Reduce), "mapreduce.reduce.memory.mb", "mapreduce.reduce.cpu.vcores"))
}

// stage fills in what the spec needs on a cluster.
func (s *Session) stage(ctx context.Context, plan *Plan, spec *staging.Spec, h home, observer Observer) (err error) {
	if err := s.prepareHome(h, spec.User); err != nil {
		return err
	}
	if spec.ShuffleTrust, err = shuffle.TrustedCertificates(spec.Props); err != nil && !needsJava(err) && spec.JavaArgs == nil {
		return err
	}
	builds, err := binaries.Find(ctx, spec.Props, observer.Warn)
	if err != nil {
		return err
	}
	own := &conf.Job{}
	for _, build := range builds {
		own.Files = append(own.Files, conf.Shipped{Path: build.Path, Link: build.Link})
	}
	resources, _, err := staging.Find(s.FS, own)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		cache := &staging.Cache{FS: s.FS, Dir: h.cache(), Progress: observer.Uploading}
		if spec.JavaArgs != nil {
			if spec.Binaries, err = cache.Stage(ctx, resources); err != nil {
				return err
			}
			return stageForJava(ctx, spec, cache)
		}
		staged, err := cache.Stage(ctx, append(resources, plan.Shipped...))
		spec.Binaries, spec.Shipped = staged[:len(builds)], staged[len(builds):]
		return err
	})
	spec.Racks = s.racks(ctx)
	if host, err := os.Hostname(); err == nil {
		spec.Props.Set("mapreduce.job.submithostname", host, sourceClient)
	}
	return group.Wait()
}

// racks is only a hint for placing maps, so a job runs without it.
func (s *Session) racks(ctx context.Context) map[string]string {
	cluster, err := s.Cluster()
	if err != nil {
		return nil
	}
	nodes, _ := cluster.Nodes(ctx)
	racks := make(map[string]string, len(nodes))
	for _, node := range nodes {
		racks[node.Host] = node.Rack
	}
	return racks
}

// credentials returns what the job's containers act with, and the tokens that were fetched for it.
func (s *Session) credentials(ctx context.Context, plan *Plan, spec *staging.Spec) (creds token.Credentials, fetched []token.Token, err error) {
	identity, err := s.Identity()
	if err != nil {
		return creds, nil, err
	}
	creds = identity.Credentials().Without(token.KindMaster)
	if identity.Secure() && !identity.HasKerberos() && spec.JavaArgs != nil {
		return creds, nil, checkLauncherTokens(creds)
	}
	if !identity.Secure() || !identity.HasKerberos() {
		return creds, nil, nil
	}
	cluster, err := s.Cluster()
	if err != nil {
		return creds, nil, err
	}
	renewer, err := cluster.Renewer()
	if err != nil {
		return creds, nil, err
	}
	fetched, err = s.FS.DelegationTokens(renewer, touchedPaths(plan, spec)...)
	if err == nil && spec.JavaArgs != nil {
		err = s.addJavaTokens(ctx, &creds, identity, cluster, renewer)
	}
	for _, t := range fetched {
		creds.Add(t)
	}
	return creds, fetched, err
}

// touchedPaths has a path on every file system that the job, or a NodeManager on its behalf, uses.
func touchedPaths(plan *Plan, spec *staging.Spec) []string {
	read := spec.Props.Read()
	paths := append([]string{"/", spec.Record, plan.Job.Output}, read.List("mapreduce.job.hdfs-servers")...)
	if read.Bool("yarn.log-aggregation-enable", false) {
		paths = append(paths, read.String("yarn.nodemanager.remote-app-log-dir", "/tmp/logs"))
	}
	if spec.JavaArgs != nil {
		paths = append(paths, plan.Job.Inputs...)
	}
	for _, resource := range slices.Concat(spec.Shipped, spec.LibJars) {
		paths = append(paths, resource.Path)
	}
	for _, split := range spec.Splits {
		for _, part := range split.Parts {
			paths = append(paths, part.Path)
		}
	}
	return paths
}

// store writes the spec into the job's record. It returns the file, and the secrets that are not in it.
func (s *Session) store(spec *staging.Spec, folder history.Folder) (file staging.Resource, withheld map[string]string, err error) {
	if err := s.FS.Mkdir(folder.Dir, 0o700); err != nil {
		return file, nil, err
	}
	if withheld, err = spec.Write(s.FS, folder.SpecPath()); err != nil {
		return file, nil, err
	}
	info, err := s.FS.Stat(folder.SpecPath())
	return staging.Resource{Path: info.Path, Size: info.Size, ModTime: info.ModTime}, withheld, err
}
