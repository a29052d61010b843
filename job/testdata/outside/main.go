// A program of another module. It runs one job on the cluster whose properties are its argument, and
// then the same job by hand, an attempt at a time.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/job"
	"bobbin/job/ids"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, site := context.Background(), conf.New()
	var properties map[string]string
	must(0, json.Unmarshal([]byte(os.Args[1]), &properties))
	for name, value := range properties {
		site.Set(name, value, "the argument")
	}
	client := must(job.Open(site))
	defer client.Close()
	wanted := must(client.Parse("-D", "bobbin.small.job.ms=600000", "-input", "fruit.txt", "-output", "out", "-mapper", "cat", "-reducer", "uniq"))
	status := must(must(client.Submit(ctx, wanted)).Wait(ctx))
	fmt.Printf("%s %s\n%s", status.JobID, status.State, must(os.ReadFile("out/part-00000")))

	files, plan := hdfsio.New(ctx, site), must(executor.Compile(wanted))
	defer files.Close()
	folder := func() string { return must(filepath.Abs(must(os.MkdirTemp(".", "")))) }
	input := must(files.Stat("fruit.txt"))
	mapper := executor.Attempt{
		FS: files, WorkDir: folder(), ScratchDir: folder(), OutputDir: folder(), MapOutputDir: folder(),
		Split: hdfsio.Split{Parts: []hdfsio.Part{hdfsio.PartOf(input, 0, input.Size)}},
	}
	must(plan.RunMap(ctx, mapper))
	reducer := executor.Attempt{
		ID: ids.Attempt{Task: ids.Task{Kind: ids.Reduce}}, FS: files, WorkDir: folder(), ScratchDir: folder(), OutputDir: folder(),
		Maps: 1, MapOutputs: executor.Finished(executor.MapOutput{Attempt: mapper.ID, Dir: mapper.MapOutputDir}),
	}
	must(plan.RunReduce(ctx, reducer))
	fmt.Printf("by hand:\n%s", must(os.ReadFile(filepath.Join(reducer.OutputDir, "part-00000"))))
}
