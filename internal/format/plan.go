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
	doubt := ""
	for _, file := range files {
		if plan.Bytes += file.Size; doubt == "" && in.layout != bySync {
			doubt = in.codecs.Doubt(file.Path)
		}
	}
	if doubt != "" {
		plan.Warnings = append(plan.Warnings, doubt)
	}
	switch {
	case in.combined:
		plan.Splits, plan.Why, err = in.combine(fsys, files)
	case in.layout == byLines:
		plan.Splits, plan.Why, err = in.splitByLines(fsys, files)
	case in.layout == bySync:
		plan.Splits, plan.Why, err = hdfsio.SplitsAtLeast(fsys, in.job, files, nil, syncInterval)
	default:
		plan.Splits, plan.Why, err = hdfsio.Splits(fsys, in.job, files, in.splittable)
	}
	return plan, err
}

func (in *Input) splittable(file hdfsio.Info) bool {
	c, _ := in.codecs.ForFile(file.Path) // checkFiles has seen the error
	return c == nil || in.layout == bySync || in.layout == bySuffix && c.Splittable()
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
