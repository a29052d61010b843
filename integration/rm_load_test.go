//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// BenchmarkResourceManagerCalls counts the calls of jobs whose maps never end, and of which most wait for containers.
// The stock jar runs few jobs, since each needs a JVM for its client.
func BenchmarkResourceManagerCalls(b *testing.B) {
	const window = 40 * time.Second
	c := useCluster(b, "simple")
	for _, side := range []struct {
		name, program string
		jobs          int
	}{{"hadoop", clusterScript, 3}, {"bobbin", bobbinBinary(b), 3}, {"bobbin", bobbinBinary(b), 100}} {
		b.Run(fmt.Sprint(side.name, "/", side.jobs), func(b *testing.B) {
			awaitCondition(b, "an idle cluster", func() bool { return liveApplications(b) == 0 })
			startEndlessJobs(b, c, side.program, side.jobs)
			time.Sleep(window)
			byMasters, byClients := rpcCalls(b, 20030), rpcCalls(b, 20032)
			for b.Loop() {
				time.Sleep(window)
			}
			seconds := b.Elapsed().Seconds()
			masters := resourceManagerMetric(b, "QueueMetrics,q0=root", "AppsRunning")
			b.ReportMetric(masters, "masters")
			b.ReportMetric((rpcCalls(b, 20030)-byMasters)/seconds/masters, "calls/master/s")
			b.ReportMetric((rpcCalls(b, 20032)-byClients)/seconds/float64(side.jobs), "calls/client/s")
		})
	}
}

func startEndlessJobs(b *testing.B, c *testCluster, program string, jobs int) {
	dir := c.Dir(b)
	c.Put(b, dir+"/in", randomWords(1, 10_000))
	for i := range jobs {
		client := invocation{Env: c.Env}.Start(b, program, "streaming", "-D", inWorkers, "-D", "mapreduce.job.maps=20",
			"-input", dir+"/in", "-output", fmt.Sprint(dir, "/out", i), "-mapper", "sleep 3600")
		client.AwaitStderr(b, "Running job: ")
		app := strings.Replace(runningJobLine.FindStringSubmatch(client.Stderr())[1], "job", "application", 1)
		b.Cleanup(func() {
			callResourceManager(b, http.MethodPut, "/ws/v1/cluster/apps/"+app+"/state?user.name="+c.User, []byte(`{"state":"KILLED"}`))
		})
	}
}

func rpcCalls(b *testing.B, port int) float64 {
	return resourceManagerMetric(b, fmt.Sprint("RpcActivityForPort", port), "RpcProcessingTimeNumOps")
}

func resourceManagerMetric(b *testing.B, bean, name string) float64 {
	body := callResourceManager(b, http.MethodGet, "/jmx?get=Hadoop:service=ResourceManager,name="+bean+"::"+name, nil)
	var reply struct{ Beans []map[string]any }
	if err := json.Unmarshal(body, &reply); err != nil || len(reply.Beans) == 0 {
		b.Fatalf("%s of %s: %v %s", name, bean, err, body)
	}
	value, ok := reply.Beans[0][name].(float64)
	if !ok {
		b.Fatalf("no %s in %s", name, body)
	}
	return value
}
