package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/app/control"
	"bobbin/internal/app/launch"
	"bobbin/staging"
)

// HostIn describes a YARN container as a host of attempts.
func HostIn(container *launch.Container) *Host {
	fetched := newShelf(container)
	return &Host{
		LocalDirs: container.LocalDirs, Address: container.Shuffle, Secret: container.ShuffleSecret(), OpenStderr: container.TaskLog(), shelf: fetched,
		Load: func(ctx context.Context, spec []byte) (*Job, error) { return loadIn(ctx, container, fetched, spec) },
	}
}

func loadIn(ctx context.Context, container *launch.Container, fetched *shelf, encoded []byte) (_ *Job, err error) {
	job := new(Job)
	if job.Spec, err = staging.ReadSpec(bytes.NewReader(encoded)); err != nil {
		return nil, err
	}
	if job.Conf, err = conf.Resolve(job.Spec.Props); err != nil {
		return nil, err
	}
	job.FS = container.FS(context.WithoutCancel(ctx), job.Spec)
	var putBack []func()
	job.Release = func() {
		_ = job.FS.Close()
		for _, do := range putBack {
			do()
		}
	}
	shipped, err := container.Shipped(job.Spec)
	for i := range shipped {
		if shipped[i].Path == "" && err == nil {
			var do func()
			if shipped[i].Path, do, err = fetched.take(ctx, job.FS.With(ctx), job.Spec.Shipped[i]); err == nil {
				putBack = append(putBack, do)
			}
		}
	}
	if err == nil {
		job.Folders, err = NewFolders(job.Spec, job.Conf, shipped, "", nil)
	}
	if err == nil {
		err = describeContainer(container, job)
	}
	if err != nil {
		job.Release()
		return nil, err
	}
	return job, nil
}

// describeContainer adds the properties that MRAppMaster and YarnChild give a task.
func describeContainer(container *launch.Container, job *Job) error {
	properties := job.Folders.properties
	properties["mapreduce.job.application.attempt.id"] = strconv.Itoa(container.ID.Attempt)
	properties["mapreduce.cluster.local.dir"] = strings.Join(container.LocalDirs, ",")
	var failures error
	for _, dir := range container.LocalDirs { // in order, so that a node's tasks agree
		shared := sharedDir(dir, job.Spec.JobID)
		if failures = os.MkdirAll(shared, 0o700); failures == nil {
			properties["mapreduce.job.local.dir"] = shared
			break
		}
	}
	return failures
}

// RunContainer is the life of a worker's container: it lasts until the master hangs up.
func RunContainer(ctx context.Context, container *launch.Container) error {
	master, err := dialAny(ctx, strings.Split(container.Master, ","), container.Secret())
	if err != nil {
		return fmt.Errorf("cannot reach the master at %s: %w. If a firewall lies between the nodes, set "+
			"yarn.app.mapreduce.am.job.client.port-range to ports that it lets through", container.Master, err)
	}
	defer master.Close()
	master.Send(control.Report{Hello: &control.Hello{Worker: container.ID.String()}})
	host := HostIn(container)
	defer host.Close()
	host.Serve(ctx, master)
	return nil
}

func dialAny(ctx context.Context, addresses []string, secret []byte) (_ *control.Master, failures error) {
	for _, address := range addresses {
		master, err := control.Dial(ctx, address, secret)
		if err == nil {
			return master, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}
