package yarn

import (
	"context"
	"errors"

	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/login"
	"bobbin/job/counters"
	"bobbin/job/ids"
)

// ErrNotInHistory says that MapReduce's history server does not know a job.
var ErrNotInHistory = errors.New("unknown to the history server")

// A PastJob is what MapReduce's history server knows of a job. It remembers for longer than the ResourceManager does.
type PastJob struct {
	Result                      FinalStatus
	MapProgress, ReduceProgress float64
	Diagnostics, TrackingURL    string
	ConfFile, HistoryFile       string
	Counters                    counters.Set // only of one that succeeded
}

// PastJob asks the history server, which goes by the job's view ACL.
func (c *Client) PastJob(ctx context.Context, id ids.Job) (job PastJob, err error) {
	if c.id.Gateway() != nil {
		return job, errors.New("the history server is not behind the gateway")
	}
	const key = "mapreduce.jobhistory.address"
	address := c.cfg.Read().String(key, "")
	if address == "" {
		return job, errors.New(key + " is not set")
	}
	server, err := c.id.Connect(login.Endpoint{
		Server: "history server", Protocol: "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB",
		Addresses: []string{withPort(address, "10020")}, Setting: key, PrincipalKey: "mapreduce.jobhistory.principal",
	})
	if err != nil {
		return job, err
	}
	defer server.Close()
	var reply hadooppb.PastJobReply
	request := &hadooppb.PastJobRequest{Job: &hadooppb.PastJobRequest_Job{App: appProto(ids.App(id)), Sequence: &id.Sequence}}
	if err := server.Call(ctx, "getJobReport", request, &reply); err != nil {
		return job, err
	}
	r := reply.Report
	if r == nil {
		return job, ErrNotInHistory
	}
	job = PastJob{
		Result:      map[int32]FinalStatus{4: FinalSucceeded, 5: FinalFailed, 6: FinalKilled, 7: FinalFailed}[r.GetState()], // JobStateProto
		MapProgress: float64(r.GetMapProgress()), ReduceProgress: float64(r.GetReduceProgress()),
		Diagnostics: r.GetDiagnostics(), TrackingURL: r.GetTrackingUrl(), ConfFile: r.GetConfFile(), HistoryFile: r.GetHistoryFile(),
	}
	var counted hadooppb.PastCountersReply
	if job.Result == FinalSucceeded {
		err = server.Call(ctx, "getCounters", request, &counted)
	}
	for _, group := range counted.GetCounters().GetGroups() {
		for _, counter := range group.GetValue().GetCounters() {
			job.Counters.Add(group.GetValue().GetDisplayName(), counter.GetValue().GetDisplayName(), counter.GetValue().GetValue())
		}
	}
	return job, err
}
