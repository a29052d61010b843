package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/binaries"
	"bobbin/internal/app/launch"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/staging"
)

func checkSizes(plan *Plan, largest yarn.Size) error {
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
		check(plan.master.Container, "yarn.app.mapreduce.am.resource.mb", "yarn.app.mapreduce.am.resource.cpu-vcores"),
		check(plan.master.Phases[ids.Map].Container, "mapreduce.map.memory.mb", "mapreduce.map.cpu.vcores"))
	if plan.Job.Reduces == 0 {
		return err
	}
	return cmp.Or(err, check(plan.master.Phases[ids.Reduce].Container, "mapreduce.reduce.memory.mb", "mapreduce.reduce.cpu.vcores"))
}

func (c *Client) uploadCache(ctx context.Context, plan *Plan, h home, observer Observer) *staging.Cache {
	return &staging.Cache{FS: c.FS.Interruptible(ctx), Dir: h.cache(), Replication: plan.settings.uploadCopies, Progress: observer.Uploading}
}

// stage fills in what the spec needs on a cluster.
func (c *Client) stage(ctx context.Context, plan *Plan, spec *staging.Spec, h home, observer Observer) (err error) {
	builds, err := binaries.Find(plan.binaries, observer.Warn)
	if err != nil {
		return err
	}
	var own []conf.Shipped
	for _, build := range builds {
		own = append(own, conf.Shipped{Path: build.Path, Link: build.Link})
	}
	resources, _, err := staging.Find(c.FS, own, nil)
	if err != nil {
		return err
	}
	for i, resource := range resources { // to hash a build takes longer than the rest of a submission
		resources[i].Fingerprint = builds[slices.IndexFunc(builds, func(b binaries.Binary) bool { return b.Link == resource.Link })].BuildID
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		cache := c.uploadCache(ctx, plan, h, observer)
		if spec.JavaArgs != nil {
			if spec.Binaries, err = cache.Stage(ctx, resources); err != nil {
				return err
			}
			if err = stageForJava(ctx, spec, cache); err == nil {
				spec.Shipped, err = cache.Separate(ctx, spec.Shipped)
			}
			return err
		}
		staged, err := cache.Stage(ctx, append(resources, spec.Shipped...))
		spec.Binaries, spec.Shipped = staged[:len(builds)], staged[len(builds):]
		return err
	})
	spec.Racks = c.racks(ctx)
	return group.Wait()
}

// racks is only a hint for placing maps, so a job runs without it.
func (c *Client) racks(ctx context.Context) map[string]string {
	manager, err := c.YARN.Client(ctx)
	if err != nil {
		return nil
	}
	nodes, _ := manager.Nodes(ctx)
	racks := make(map[string]string, len(nodes))
	for _, node := range nodes {
		if node.Host != "" { // Knox hides it
			racks[node.Host] = node.Rack
		}
	}
	return racks
}

// describeApplication is what YARN is told of a job whose spec has been stored. It returns the tokens
// that were fetched for it.
func (c *Client) describeApplication(ctx context.Context, plan *Plan, spec *staging.Spec, withheld map[string]string) (yarn.Submission, []token.Token, error) {
	info, err := c.FS.With(ctx).Stat(history.Folder{Dir: spec.Record}.SpecPath())
	if err != nil {
		return yarn.Submission{}, nil, err
	}
	creds, fetched, err := c.credentials(ctx, plan, spec)
	launch.AddSecrets(&creds, withheld)
	job, queue, size := plan.Job, plan.Job.YARN.Queue, plan.master.Container
	if spec.JavaArgs != nil {
		queue, size = plan.launcher.Queue, plan.launcher.Size
	}
	if spec.Shared() {
		spec = withUploadsOnly(spec)
	}
	return yarn.Submission{
		ID: spec.App(), Name: job.ShownName(), Type: ApplicationType,
		Queue: queue, Tags: plan.Secrets.MaskAll(job.YARN.Tags), Priority: job.YARN.Priority, MaxAttempts: job.YARN.MaxAttempts,
		Master:     launch.Master(spec, staging.Resource{Path: info.Path, Size: info.Size, ModTime: info.ModTime}, job, creds),
		MasterSize: size, NodeLabel: job.YARN.NodeLabel, MasterNodeLabel: job.YARN.MasterNodeLabel,
		KeepTokens: len(fetched) == 0 || plan.settings.keepTokens, RenewalSettings: renewalSettings(job.Props, plan.settings.sentToRenewer),
	}, fetched, err
}

// withUploadsOnly is what the master of a shared application localizes. The user's own files may be gone once
// the first job has ended, and no further master could start without them.
func withUploadsOnly(spec *staging.Spec) *staging.Spec {
	cache := home(hdfsio.Dir(hdfsio.Dir(spec.Record))).cache()
	lasting := *spec
	lasting.Shipped = slices.DeleteFunc(slices.Clone(spec.Shipped), func(resource staging.Resource) bool {
		return hdfsio.Dir(hdfsio.Dir(resource.Path)) != cache
	})
	return &lasting
}
