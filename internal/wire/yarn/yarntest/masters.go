package yarntest

import (
	"cmp"
	"fmt"
	"net"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
)

// slots is how many containers an application gets at a time, its master's included.
const slots = 3

func (c *Cluster) node() *hadooppb.NodeId {
	address := c.listener.Addr().(*net.TCPAddr)
	return &hadooppb.NodeId{Host: new(address.IP.String()), Port: new(int32(address.Port))}
}

func (c *Cluster) startMaster(app *application) {
	app.State, app.asks, app.completed = new(int32(yarn.Accepted)), map[int32]*hadooppb.Ask{}, nil
	app.Attempt = &hadooppb.AttemptId{App: app.App, Number: new(app.Attempt.GetNumber() + 1)}
	master := app.grant()
	master.isMaster = true
	app.masters = append(app.masters, &hadooppb.MastersReply_Master{Host: new("127.0.0.1"), Container: master.id})
	c.launch(app, master, app.submission.Master)
}

func (c *Cluster) masterEnded(app *application, status *hadooppb.ContainerStatus) {
	for _, other := range app.containers {
		other.stop()
	}
	if !app.state().Ended() && app.Attempt.GetNumber() < cmp.Or(app.submission.GetMaxAttempts(), 2) {
		c.startMaster(app)
	} else {
		app.end(yarn.Failed, yarn.FinalFailed, fmt.Sprintf("AM Container exited with exitCode: %d\n%s", status.GetExitStatus(), status.GetDiagnostics()))
	}
}

// mastered returns the application whose current master is calling.
func (c *Cluster) mastered(user string) (*application, *exception) {
	id, _ := yarn.ParseContainerID(user)
	app, _ := c.find(&hadooppb.AppId{Cluster: &id.App.Cluster, Sequence: &id.App.Sequence})
	if app == nil || int(app.Attempt.GetNumber()) != id.Attempt || app.state().Ended() {
		return nil, &exception{"org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException", user}
	}
	return app, nil
}

func (c *Cluster) register(user string, _ *hadooppb.RegisterRequest) (proto.Message, *exception) {
	app, thrown := c.mastered(user)
	if thrown != nil {
		return nil, thrown
	}
	app.State = new(int32(yarn.Running))
	return &hadooppb.RegisterReply{Queue: app.Queue, NodeTokens: []*hadooppb.NodeToken{{Node: c.node(), Token: token.Token{}.Proto()}}}, nil
}

func (c *Cluster) allocate(user string, request *hadooppb.AllocateRequest) (proto.Message, *exception) {
	app, thrown := c.mastered(user)
	if thrown != nil {
		return nil, thrown
	}
	for _, id := range request.Release {
		if released := app.containers[id.GetNumber()]; released != nil {
			released.stop()
			delete(app.containers, id.GetNumber())
		}
	}
	for _, ask := range request.Asks {
		if ask.GetPlace() == "*" {
			app.asks[ask.Priority.GetValue()] = ask
		}
	}
	answer := &hadooppb.AllocateReply{ResponseId: new(request.GetResponseId() + 1), ClusterNodes: new(int32(1))}
	answer.Completed, app.completed, app.Progress = app.completed, nil, request.Progress
	for _, ask := range app.asks {
		for ; ask.GetCount() > 0 && len(app.containers) < slots; *ask.Count-- {
			id := app.grant().id
			encoded, _ := proto.Marshal(id)
			answer.Granted = append(answer.Granted, &hadooppb.Container{
				Id: id, Node: c.node(), Size: ask.Size, Priority: ask.Priority, Token: token.Token{Identifier: encoded}.Proto(),
			})
		}
	}
	return answer, nil
}

func (c *Cluster) finish(user string, request *hadooppb.FinishRequest) (proto.Message, *exception) {
	app, thrown := c.mastered(user)
	if thrown == nil {
		app.end(yarn.Finished, yarn.FinalStatus(request.GetFinalStatus()), request.GetDiagnostics())
		app.OriginalTrackingUrl = request.TrackingUrl
	}
	return &hadooppb.FinishReply{Done: new(true)}, thrown
}

func (c *Cluster) startContainers(user string, request *hadooppb.StartRequest) (proto.Message, *exception) {
	app, thrown := c.mastered(user)
	if thrown != nil {
		return nil, thrown
	}
	for _, one := range request.Containers {
		var id hadooppb.ContainerId
		_ = proto.Unmarshal(token.FromProto(one.Token).Identifier, &id)
		if granted := app.containers[id.GetNumber()]; granted != nil {
			c.launch(app, granted, one.Launch)
		}
	}
	return &hadooppb.StartReply{}, nil
}
