package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format"
	"bobbin/internal/outcome/history"
)

// Sample runs a job on this machine over the first records of its input, and writes the result to
// out as text. The job's own output folder plays no part.
func (s *Session) Sample(ctx context.Context, job *conf.Job, records int64, out io.Writer, observer Observer) (history.Status, error) {
	b, err := s.newBench(nil)
	if err != nil {
		return history.Status{}, err
	}
	defer b.close()
	output := filepath.Join(b.dir, "output")
	job.OnYARN, job.Background = false, false
	job.Props.Set("mapreduce.framework.name", "local", "--sample")
	job.SetPaths(job.Inputs, "file:"+output)
	makePrintable(job)
	plan, err := s.Plan(ctx, job)
	if err != nil {
		return history.Status{}, err
	}
	if plan.JavaReason != "" {
		return history.Status{}, fmt.Errorf("--sample is for jobs that bobbin runs itself, and %s", plan.JavaReason)
	}
	if err := s.keepFirst(ctx, plan, records); err != nil {
		return history.Status{}, plan.Secrets.MaskError(err)
	}
	plan.localDirs = []string{b.dir}
	status, err := s.Run(ctx, plan, sampleObserver{observer})
	if err != nil || status.State != history.Succeeded {
		return status, err
	}
	return status, printParts(output, out)
}

// sampleObserver keeps the summary from naming a folder that is about to be removed.
type sampleObserver struct{ Observer }

func (o sampleObserver) Finished(status history.Status) {
	status.Output = "stdout"
	o.Observer.Finished(status)
}

// keepFirst cuts the plan's splits down to those that hold the first records, files taken by name.
func (s *Session) keepFirst(ctx context.Context, plan *Plan, records int64) error {
	input, err := format.NewInput(plan.Job)
	if err != nil {
		return err
	}
	splits := plan.Input.Splits
	slices.SortStableFunc(splits, func(a, b hdfsio.Split) int {
		return cmp.Or(cmp.Compare(a.Parts[0].Path, b.Parts[0].Path), cmp.Compare(a.Parts[0].Offset, b.Parts[0].Offset))
	})
	for _, split := range splits {
		if records == 0 {
			break
		}
		found, err := countRecords(ctx, input, s.FS, split, records)
		if err != nil {
			return err
		}
		records -= found
		plan.recordLimits = append(plan.recordLimits, found)
	}
	plan.Input.Splits = splits[:len(plan.recordLimits)]
	plan.Job.Props.Set("mapreduce.job.maps", fmt.Sprint(len(plan.recordLimits)), "--sample")
	return nil
}

func countRecords(ctx context.Context, input *format.Input, files hdfsio.FS, split hdfsio.Split, most int64) (found int64, err error) {
	reader, err := input.Open(files, split)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for ; found < most; found++ {
		if _, _, err := reader.Next(); errors.Is(err, io.EOF) {
			break
		} else if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return 0, err
		}
	}
	return found, nil
}

// makePrintable has the job write plain text.
func makePrintable(job *conf.Job) {
	for name, value := range map[string]string{
		"mapreduce.output.fileoutputformat.compress": "false",
		"mapred.output.format.class":                 "org.apache.hadoop.mapred.TextOutputFormat",
		"bobbin.output.by.key":                       "false",
	} {
		job.Props.Set(name, value, "to print the result")
	}
}

func printParts(dir string, out io.Writer) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if isPart, _ := filepath.Match("part-*", entry.Name()); !isPart {
			continue
		}
		part, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		_, err = io.Copy(out, part)
		if err := cmp.Or(err, part.Close()); errors.Is(err, syscall.EPIPE) {
			return nil // the reader has seen enough
		} else if err != nil {
			return err
		}
	}
	return nil
}
