package trial

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format"
	"bobbin/internal/hadoop/classes"
)

// First cuts splits down to those that hold the first records, files taken by name.
func First(ctx context.Context, input *format.Input, files hdfsio.FS, splits []hdfsio.Split, records int64) (kept []hdfsio.Split, err error) {
	slices.SortStableFunc(splits, func(a, b hdfsio.Split) int {
		return cmp.Or(cmp.Compare(a.Parts[0].Path, b.Parts[0].Path), cmp.Compare(a.Parts[0].Offset, b.Parts[0].Offset))
	})
	for _, split := range splits {
		if records == 0 {
			break
		}
		if split.Records, err = countRecords(ctx, input, files, split, records); err != nil {
			return nil, err
		}
		kept, records = append(kept, split), records-split.Records
	}
	return kept, nil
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

// MakePrintable has the job write plain text.
func MakePrintable(job *conf.Job) {
	for name, value := range map[string]string{
		"mapreduce.output.fileoutputformat.compress": "false",
		"mapred.output.format.class":                 classes.TextOutput,
		"bobbin.output.by.key":                       "false",
	} {
		job.Props.Set(name, value, "to print the result")
	}
}

// PrintParts copies the part files of a local folder to out.
func PrintParts(dir string, out io.Writer) error {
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
