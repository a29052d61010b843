package worker

import (
	"bytes"
	"context"
	"fmt"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/control"
	"bobbin/internal/app/launch"
	"bobbin/staging"
)

// PlaceIn describes a YARN container as a place to run attempts.
func PlaceIn(container *launch.Container, spec *staging.Spec, files hdfsio.FS) (Place, error) {
	shipped, err := container.Shipped(spec)
	return Place{
		FS: files, LocalDirs: container.LocalDirs, Shipped: shipped,
		Secret: container.ShuffleSecret(), Shuffle: container.Shuffle, OpenStderr: container.TaskLog(),
	}, err
}

// RunContainer is the life of a worker's container: it lasts until the master hangs up.
func RunContainer(ctx context.Context, container *launch.Container) error {
	master, err := control.Dial(ctx, container.Master, container.Secret())
	if err != nil {
		return fmt.Errorf("cannot reach the master at %s: %w. If a firewall lies between the nodes, set "+
			"yarn.app.mapreduce.am.job.client.port-range to ports that it lets through", container.Master, err)
	}
	defer master.Close()
	master.Send(control.Report{Hello: &control.Hello{Worker: container.ID.String()}})
	order, err := master.Receive()
	if err != nil {
		return nil // the master has no more use for this container
	}
	spec, err := container.ReadSpec(bytes.NewReader(order.Spec))
	if err != nil {
		return err
	}
	job, err := conf.Resolve(spec.Props)
	if err != nil {
		return err
	}
	place, err := PlaceIn(container, spec, container.FS(ctx, spec))
	if err != nil {
		return err
	}
	runtime, err := NewRuntime(spec, job, place)
	if err != nil {
		return err
	}
	defer runtime.Close()
	runtime.Serve(ctx, master)
	return nil
}
