package format

import (
	"errors"
	"fmt"
	"slices"

	"bobbin/conf"
	"bobbin/hdfsio"
)

const maxSplits = 1_000_000

// A Plan is a job's splits, in file order.
type Plan struct {
	Splits   []hdfsio.Split
	Files    int
	Bytes    int64
	Why      string // a sentence on why there are this many splits
	Warnings []string
}

// Splits lists the job's input and cuts it as its format does in Hadoop.
func (in *Input) Splits(fsys hdfsio.FS) (Plan, error) {
	files, warnings, err := in.list(fsys)
	if err == nil {
		err = in.checkFiles(fsys, files)
	}
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Files: len(files), Warnings: slices.Concat(in.warnings, warnings)}
	for _, file := range files {
		plan.Bytes += file.Size
	}
	plan.Splits, plan.Why, err = in.cut(fsys, files, nil)
	if err != nil || in.layout != bySuffix || !in.detect {
		return plan, err
	}
	whole, err := in.probeCut(fsys, plan.Splits)
	if len(whole) > 0 {
		plan.Splits, plan.Why, err = in.cut(fsys, files, whole)
	}
	return plan, err
}

// cut leaves whole the files whose suffix demands that, and those given.
func (in *Input) cut(fsys hdfsio.FS, files []hdfsio.Info, whole map[string]bool) (splits []hdfsio.Split, why string, err error) {
	splittable := func(file hdfsio.Info) bool {
		c, _ := in.codecs.ForFile(file.Path) // checkFiles has seen the error
		return !whole[file.Path] && (c == nil || in.layout == bySync || in.layout == bySuffix && c.Splittable())
	}
	switch {
	case in.combined:
		return in.combine(fsys, files, splittable)
	case in.layout == byLines:
		return in.splitByLines(fsys, files)
	case in.layout == bySync:
		return hdfsio.SplitsAtLeast(fsys, in.job, files, nil, syncInterval)
	}
	return hdfsio.Splits(fsys, in.job, files, splittable)
}

// list lets a MapFile folder stand for its data file, as SequenceFileInputFormat does.
func (in *Input) list(fsys hdfsio.FS) (files []hdfsio.Info, warnings []string, err error) {
	files, warnings, err = hdfsio.ListInputs(fsys, in.job)
	if err == nil || in.layout != bySync || in.combined {
		return files, warnings, err
	}
	listWith := func(property string) ([]hdfsio.Info, []string, error) {
		job := *in.job
		job.Props = job.Props.Clone()
		job.Props.Set("mapreduce.input.fileinputformat.input.dir."+property, "true", "the input format")
		return hdfsio.ListInputs(fsys, &job)
	}
	shallow, _, shallowErr := listWith("nonrecursive.ignore.subdirs")
	deep, warnings, deepErr := listWith("recursive")
	if shallowErr != nil || deepErr != nil {
		return nil, nil, err
	}
	for _, file := range deep {
		switch name := hdfsio.Base(file.Path); {
		case len(shallow) > 0 && shallow[0].Path == file.Path:
			files, shallow = append(files, file), shallow[1:]
		case name == "data":
			files = append(files, file)
		case name != "index" && name != "bloom":
			return nil, nil, err
		}
	}
	return files, warnings, nil
}

// checkFiles finds what only Java can read before the job starts. Of
// SequenceFiles it opens the first in each folder.
func (in *Input) checkFiles(fsys hdfsio.FS, files []hdfsio.Info) error {
	folder := ""
	for _, file := range files {
		if _, err := in.codecs.ForFile(file.Path); err != nil && in.layout != bySync {
			return err
		}
		if in.layout != bySync && stockName(in.class) != "AutoInputFormat" || hdfsio.Dir(file.Path) == folder {
			continue
		}
		folder = hdfsio.Dir(file.Path)
		r, err := in.Open(fsys, hdfsio.Split{Parts: []hdfsio.Part{{Path: file.Path}}})
		if needsJava, ok := errors.AsType[*conf.NeedsJavaError](err); ok {
			return &conf.NeedsJavaError{Reason: fmt.Sprintf("in %s, %s", file.Path, needsJava.Reason)}
		} else if err == nil {
			_ = r.Close() // other faults are for the task to report, as a job may tolerate some
		}
	}
	return nil
}
