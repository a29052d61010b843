package master

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/app/control"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/sched"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/history"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

// RunContainer is the life of a job's ApplicationMaster. When ctx ends, YARN is stopping the
// container and may start another master, so the job is left as it stands.
func RunContainer(ctx context.Context, container *launch.Container, spec *staging.Spec) error {
	job, err := conf.Resolve(spec.Props)
	if err != nil {
		return err
	}
	cluster, err := yarn.NewMaster(spec.Props, container.Credentials, container.ID)
	if err != nil {
		return err
	}
	defer cluster.Close()
	cluster.SetRacks(spec.Racks)
	limits, err := cluster.Register(ctx, yarn.Registration{Host: container.Host})
	if err != nil {
		return err
	}

	life, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abandon(nil)
	context.AfterFunc(ctx, func() { abandon(errAbandoned) })
	files := container.FS(life, spec)
	m := newMaster(spec, job, files, container.ID.Attempt)
	m.pool = newPool(life, m, cluster, limits.Queue)
	m.pool.abandon = func() { abandon(errAbandoned) }
	go m.pool.heartbeats()

	status, err := m.run(life, func() error {
		place, err := worker.PlaceIn(container, spec, files)
		if err != nil {
			return err
		}
		return m.startWorkersOnYARN(life, place, container)
	})
	if err != nil || life.Err() != nil {
		return errAbandoned
	}
	result := yarn.FinalFailed
	if status.State == history.Succeeded {
		result = yarn.FinalSucceeded
	}
	m.pool.unregistering.Store(true)
	return cluster.Finish(life, result, status.Public(), "")
}

func (m *master) startWorkersOnYARN(ctx context.Context, place worker.Place, container *launch.Container) error {
	place.ReadsOwnOutput = true
	place.MemoryLimit = int64(m.job.YARN.MasterMemoryMB-ownMemoryMB) << 20
	runtime, err := worker.NewRuntime(m.spec, m.job, place)
	if err != nil {
		return err
	}
	up := sched.WorkerUp{ID: container.ID.String(), Node: container.Node, Host: container.Host, InMaster: true}
	up.Maps, up.Reduces = RunsInside(m.job, len(m.spec.Splits))
	if err := m.pool.open(container, [2]bool{up.Maps, up.Reduces}); err != nil {
		return err
	}
	if up.Maps || up.Reduces {
		m.startInside(ctx, runtime, up, up.ID)
	}
	return nil
}

// listen opens the workers' port on the node's own address, within the range that MRAppMaster
// would keep to.
func listen(spec *staging.Spec, container *launch.Container) (*control.Listener, error) {
	const setting = "yarn.app.mapreduce.am.job.client.port-range"
	ranges := spec.Props.Read().List(setting)
	if len(ranges) == 0 {
		ranges = []string{"0"}
	}
	var failure error
	for _, text := range ranges {
		first, last, isRange := strings.Cut(text, "-")
		if !isRange {
			last = first
		}
		low, lowErr := strconv.ParseUint(strings.TrimSpace(first), 10, 16)
		high, highErr := strconv.ParseUint(strings.TrimSpace(last), 10, 16)
		if errors.Join(lowErr, highErr) != nil || low > high {
			return nil, fmt.Errorf("%s holds %q: it must be ports or ranges such as 50000-50050,50100", setting, text)
		}
		for port := low; port <= high; port++ {
			listener, err := control.Listen(net.JoinHostPort(container.Host, strconv.FormatUint(port, 10)), container.Secret())
			if err == nil {
				return listener, nil
			}
			failure = err
		}
	}
	return nil, fmt.Errorf("the master cannot open a port for its workers (see %s): %w", setting, failure)
}
