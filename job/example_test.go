package job_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/job"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

func Example() {
	inNewFolder()
	ctx := context.Background()
	client, err := job.Open(conf.New()) // no cluster; nil would read the site's files
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()

	wanted, err := client.Parse("-input", "fruit.txt", "-output", "kinds", "-mapper", "cat", "-reducer", "uniq")
	if err != nil {
		log.Panic(err)
	}
	running, err := client.Submit(ctx, wanted)
	if err != nil {
		log.Panic(err)
	}
	if err := job.Err(running.Wait(ctx)); err != nil {
		log.Panic(err)
	}
	printFile("kinds/part-00000")
	// Output:
	// apple
	// pear
}

func ExampleOpen() {
	site := conf.New()
	site.Set("mapreduce.job.queuename", "nightly", "my program")
	client := must(job.Open(site))
	defer client.Close()

	fmt.Println(withMapper(client, "cat").YARN.Queue)
	// Output: nightly
}

func ExampleClient_Close() {
	ctx, client := context.Background(), newClient()
	running := must(client.Submit(ctx, withMapper(client, "sleep 600")))
	client.Close() // a local job runs in this process, and so ends with it

	fmt.Println(must(running.Status(ctx)).State)
	// Output: KILLED
}

func ExampleClient_Parse() {
	client := newClient()
	defer client.Close()

	wanted := must(client.Parse("-D", "mapreduce.job.reduces=4", "-input", "fruit.txt", "-output", "out", "-mapper", "cat"))
	fmt.Println(wanted.Map.Command, wanted.Reduces)
	// Output: cat 4
}

func ExampleCheck() {
	client := newClient()
	defer client.Close()

	fmt.Println(job.Check(withMapper(client, "cat")))
	wanted := must(client.Parse("-D", "mapreduce.task.io.sort.mb=lots", "-input", "absent", "-output", "out", "-mapper", "cat"))
	fmt.Println(job.KindOf(job.Check(wanted)))
	// Output:
	// <nil>
	// invalid
}

func ExampleClient_Submit() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	running := must(client.Submit(ctx, withMapper(client, "grep apple")))
	must(running.Wait(ctx))
	printFile("out/part-00000")
	// Output: apple
}

func ExampleClient_Plan() {
	client := newClient()
	defer client.Close()

	plan := must(client.Plan(context.Background(), withMapper(client, "cat")))
	fmt.Println(strings.HasPrefix(plan.Output, "file:/"), len(plan.Warnings))
	// Output: true 0
}

func ExamplePlan_String() {
	client := newClient()
	defer client.Close()

	plan := must(client.Plan(context.Background(), withMapper(client, "grep apple")))
	fmt.Println(strings.Contains(plan.String(), "grep apple"))
	// Output: true
}

func ExamplePlan_Settings() {
	client := newClient()
	defer client.Close()

	plan := must(client.Plan(context.Background(), withMapper(client, "cat")))
	for line := range strings.Lines(plan.Settings()) {
		if strings.Contains(line, "mapreduce.job.reduces") {
			fmt.Println(strings.Join(strings.Fields(line), " "))
		}
	}
	// Output: mapreduce.job.reduces=0 (-numReduceTasks)
}

func ExamplePlan_Submit() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	var noted ids.Job
	plan := must(client.Plan(ctx, withMapper(client, "cat")))
	running := must(plan.Submit(ctx, job.Options{BeforeSubmit: func(id ids.Job) error {
		noted = id // a program that stores this can find the job again after a crash
		return nil
	}}))
	fmt.Println(noted == running.ID(), must(running.Wait(ctx)).State)
	// Output: true SUCCEEDED
}

func ExampleClient_Job() {
	ctx, client := context.Background(), newClient()
	defer client.Close()
	wanted := must(client.Parse("-background", "-input", "fruit.txt", "-output", "out", "-mapper", "cat"))
	stored := must(client.Submit(ctx, wanted)).ID().String()

	found := must(client.Job(ctx, must(ids.ParseJob(stored))))
	fmt.Println(must(found.Wait(ctx)).State)
	_, err := client.Job(ctx, must(ids.ParseJob("job_local1_0001")))
	fmt.Println(errors.Is(err, job.ErrUnknown))
	// Output:
	// SUCCEEDED
	// true
}

func ExampleClient_List() {
	ctx, client := context.Background(), newClient()
	defer client.Close()
	must(must(client.Submit(ctx, withMapper(client, "false"))).Wait(ctx))
	must(must(client.Submit(ctx, withMapper(client, "cat"))).Wait(ctx))

	for _, status := range must(client.List(ctx, 10)) {
		fmt.Println(status.State)
	}
	// Output:
	// FAILED
	// SUCCEEDED
}

func ExampleClient_Find() {
	ctx, client := context.Background(), newClient()
	defer client.Close()
	must(must(client.Submit(ctx, withMapper(client, "false"))).Wait(ctx))
	must(must(client.Submit(ctx, withMapper(client, "cat"))).Wait(ctx))

	for _, status := range must(client.Find(ctx, job.Query{States: []stat.State{stat.Failed}, Limit: 1})) {
		fmt.Println(status.Name, status.State)
	}
	// Output: false FAILED
}

func ExampleJob_ID() {
	client := newClient()
	defer client.Close()

	running := must(client.Submit(context.Background(), withMapper(client, "cat")))
	fmt.Println(strings.HasPrefix(running.ID().String(), "job_local"))
	// Output: true
}

func ExampleJob_Status() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	running := must(client.Submit(ctx, withMapper(client, "sleep 600")))
	status := must(running.Status(ctx))
	fmt.Println(status.Maps, status.State.Final())
	// Output: 1 false
}

func ExampleJob_Wait() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	status := must(must(client.Submit(ctx, withMapper(client, "cat"))).Wait(ctx))
	fmt.Println(status.State, status.Counters.Get(counters.Task, counters.MapInputRecords))
	// Output: SUCCEEDED 3
}

func ExampleJob_WaitOrKill() {
	client := newClient()
	defer client.Close()
	running := must(client.Submit(context.Background(), withMapper(client, "sleep 600")))

	ctx, interrupt := context.WithCancel(context.Background()) // or signal.NotifyContext
	interrupt()
	fmt.Println(must(running.WaitOrKill(ctx)).State)
	// Output: KILLED
}

func ExampleJob_Kill() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	running := must(client.Submit(ctx, withMapper(client, "sleep 600")))
	fmt.Println(must(running.Kill(ctx)).State)
	// Output: KILLED
}

func ExampleJob_Logs() {
	ctx, client := context.Background(), newClient()
	defer client.Close()
	running := must(client.Submit(ctx, withMapper(client, `sh -c "cat; echo all read >&2"`)))
	must(running.Wait(ctx))

	for _, attempt := range must(running.Logs(ctx)) {
		fmt.Print(attempt.ID.Short(), " ", attempt.Outcome, ": ", attempt.Stderr)
	}
	// Output: m_000000_0 SUCCEEDED: all read
}

func ExampleJob_Follow() {
	ctx, client := context.Background(), newClient()
	defer client.Close()
	running := must(client.Submit(ctx, withMapper(client, `sh -c "echo begun >&2; cat; echo all read >&2"`)))

	for feed := running.Follow(true); ; time.Sleep(time.Second) {
		news := must(feed.Next(ctx))
		for _, line := range news.Lines {
			fmt.Println(line.Attempt.Short(), line.Text)
		}
		if news.Status.State.Final() {
			break
		}
	}
	// Output:
	// m_000000_0 begun
	// m_000000_0 all read
}

type announcer struct{ job.Silent }

func (announcer) Finished(status stat.Status) { fmt.Println("it has", status.State) }

func ExampleJob_Observe() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	running := must(client.Submit(ctx, withMapper(client, "cat")))
	running.Observe(announcer{})
	must(running.Wait(ctx))
	// Output: it has SUCCEEDED
}

func ExampleJob_FetchTo() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	running := must(client.Submit(ctx, must(client.Parse("-input", "fruit.txt", "-output", "-", "-mapper", "cat", "-reducer", "uniq"))))
	check(running.FetchTo(ctx, "kept")) // instead of printing it
	must(running.Wait(ctx))
	printFile("kept/part-00000")
	// Output:
	// apple
	// pear
}

func ExampleErr() {
	ctx, client := context.Background(), newClient()
	defer client.Close()

	err := job.Err(must(client.Submit(ctx, withMapper(client, `sh -c "exit 3"`))).Wait(ctx))
	if end, ok := errors.AsType[*job.EndError](err); ok {
		attempt, _ := end.Status.Blamed()
		fmt.Println(attempt.Ended)
	}
	// Output: exit status 3
}

func ExampleKindOf() {
	ctx, client := context.Background(), newClient()
	defer client.Close()
	must(must(client.Submit(ctx, withMapper(client, "cat"))).Wait(ctx))

	_, err := client.Submit(ctx, withMapper(client, "cat"))
	fmt.Println(job.KindOf(err))
	// Output: output_exists
}
