package master

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/app/worker"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/outcome/jhist"
	"bobbin/internal/store"
	"bobbin/internal/task/builtin"
	"bobbin/internal/wire/yarn"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

const (
	// startTimeout gives up on a NodeManager that died after the grant; another node will do.
	startTimeout = 30 * time.Second
	// parallelLaunches bounds the connections to NodeManagers.
	parallelLaunches = 64
)

// onYARN is the Containers of a real cluster.
type onYARN struct {
	*yarn.Master
	worker    func([]staging.Resource) yarn.Launch
	launching chan struct{}
	archivist
}

func (y *onYARN) Start(ctx context.Context, order Launch) error {
	y.launching <- struct{}{}
	defer func() { <-y.launching }()
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	_, err := y.StartContainer(ctx, order.Container, y.worker(order.Shipped))
	return err
}

// registered is the life of any ApplicationMaster around its loop. When ctx ends, YARN is stopping the
// container and may start another master.
func registered(ctx context.Context, container *launch.Container, spec *staging.Spec, run func(*loop, *onYARN, Config) Exit) error {
	cluster, err := yarn.NewMaster(spec.Props, container.Credentials, container.ID)
	if err != nil {
		return err
	}
	defer cluster.Close()
	cluster.SetRacks(spec.Racks)
	page, stopPage := servePage(container, spec)
	defer stopPage()
	limits, err := cluster.Register(ctx, yarn.Registration{Host: container.Host, TrackingURL: page})
	if err != nil {
		return err
	}
	l, y := newLoop(ctx), &onYARN{Master: cluster, launching: make(chan struct{}, parallelLaunches)}
	y.container, y.files, y.server = container, container.FS(ctx, spec), jhist.ReadServer(spec.Props)
	defer y.files.Close()
	defer l.finishFollowUps()
	defer l.end(nil)
	l.containers = y
	exit := run(l, y, Config{Master: container.ID.Attempt, Queue: limits.Queue, Largest: limits.MaxSize, Manager: readManager(spec.Props.Read())})
	if exit.Err != nil {
		return exit.Err
	}
	return cluster.Finish(ctx, exit.End.Result, exit.End.Diagnostics, y.url(exit.Shown))
}

// RunContainer is the life of a native job's master.
func RunContainer(ctx context.Context, container *launch.Container, spec *staging.Spec) error {
	return registered(ctx, container, spec, func(l *loop, y *onYARN, config Config) Exit {
		files := y.files.With(l.ctx)
		first, resolved, err := newJobOnYARN(spec, files)
		if err != nil {
			return Exit{Err: err}
		}
		y.enrol(&first, spec, config)
		l.following.Go(func() { y.probe(l.ctx, spec.User) })
		listener, err := listen(container.Host, container.Secret(), first.Settings.ports)
		if err != nil {
			end, err := commit.Noted(first.Output.Abort(first.Status.Ended(stat.Failed, time.Now(), err.Error())))
			l.following.Go(func() { first.Archive(ctx) })
			return Exit{End{yarn.FinalFailed, end.Public()}, err, spec.JobID}
		}
		defer listener.Close()
		go listener.Serve(l.ctx, l.greet)

		// A program may be what took the last master down.
		if id := container.ID.String(); config.Master == 1 {
			config.Inside = []Inside{{id, container.Node, container.Host, id}}
		}
		ips, _ := net.DefaultResolver.LookupHost(l.ctx, container.Host) // the name may do without them
		config.Address, config.Patience = addressesOf(container.Host, ips, listener.Addr().(*net.TCPAddr).Port), first.Settings.Patience
		y.worker = func(shipped []staging.Resource) yarn.Launch {
			own := *spec
			own.Shipped = shipped
			return launch.Worker(&own, resolved, container.Credentials, config.Address)
		}
		if spec.Shared() {
			config.Inbox = y.inboxOf(first, files, config)
			placed, _ := container.Shipped(spec) // a shared job gets no error
			for i, file := range placed {
				if file.Path != "" {
					config.Localized = append(config.Localized, spec.Shipped[i])
				}
			}
		}
		host := worker.HostIn(container)
		host.ReadsOwnOutput, host.Limits = true, first.Settings.limits()
		defer host.Close()
		return l.run(config, host, JobAdded{first})
	})
}

func newJobOnYARN(spec *staging.Spec, files *store.FS) (Job, *conf.Job, error) {
	if sealed := spec.Props.Get(builtin.PointsProperty); store.IsSealed(sealed) {
		points, err := files.Unseal(sealed)
		if err != nil {
			return Job{}, nil, fmt.Errorf("the reducers' key ranges cannot be read: %w", err)
		}
		spec.Props.Set(builtin.PointsProperty, points, spec.Props.Source(builtin.PointsProperty))
	}
	resolved, err := conf.Resolve(spec.Props)
	if err != nil {
		return Job{}, nil, err
	}
	job, err := NewJob(spec, resolved, files)
	if err != nil {
		return Job{}, nil, err
	}
	withoutSplits := *spec
	withoutSplits.Splits, withoutSplits.Racks = nil, nil
	job.Spec, err = json.Marshal(withoutSplits)
	return job, resolved, err
}

// inboxOf finds a job's record beside the first job's. Clients see to it that the two agree on their
// file systems, tokens and secrets.
func (y *onYARN) inboxOf(first Job, files *store.FS, config Config) *Inbox {
	record := first.Output.History
	return &Inbox{Folder: record, Open: func(id ids.Job) (Job, error) {
		own := history.Folder{FS: files, Dir: hdfsio.Join(hdfsio.Dir(record.Dir), id.String())}
		spec, err := staging.LoadSpec(files, own.SpecPath())
		if err != nil {
			return Job{}, err
		}
		var job Job
		if err = y.container.Complete(spec); err == nil {
			job, _, err = newJobOnYARN(spec, files)
		}
		if err != nil {
			return Job{}, refuse(spec, own, err)
		}
		job.Settings.Room = first.Settings.Room
		y.enrol(&job, spec, config)
		return job, nil
	}}
}

// refuse ends a job whose spec this master cannot use, and whose client would otherwise wait for the application's end.
func refuse(spec *staging.Spec, record history.Folder, cause error) error {
	job := &conf.Job{Props: spec.Props, Output: spec.Props.Get("mapreduce.output.fileoutputformat.outputdir")}
	status := spec.Status(job).Ended(stat.Failed, time.Now(), spec.Props.Secrets().Mask("the master cannot run the job: "+cause.Error()))
	_, err := commit.Noted(commit.Output{FS: record.FS, Dir: job.Output, Job: spec.JobID, History: record}.Abort(status))
	return cmp.Or(err, errRefused)
}

// Accompany is the life of a master whose job another program runs. It keeps the application alive
// until work returns the job's end, under the ID that the history server has for it or else under none. If work's
// context ends first, the master is being stopped.
func Accompany(ctx context.Context, container *launch.Container, spec *staging.Spec,
	work func(ctx context.Context, progress func(float64)) (stat.Status, error),
) error {
	return registered(ctx, container, spec, func(l *loop, _ *onYARN, config Config) Exit {
		var failure error
		l.helpers.Go(func() {
			var end stat.Status
			if end, failure = work(l.ctx, func(fraction float64) { l.post(Outside{Progress: fraction}) }); failure != nil {
				l.end(failure)
			} else {
				l.post(Outside{Progress: 1, End: &end})
			}
		})
		config.Elsewhere = true
		exit := l.run(config, nil, Tick{})
		exit.Err = cmp.Or(failure, exit.Err)
		return exit
	})
}
