package client

import (
	"fmt"
	"path"
	"slices"

	"bobbin/internal/sys/proc"
	"bobbin/staging"
)

// checkZipLinks is about the links in shipped zip archives, each of which FileUtil.unZip makes a
// small file that holds its target's name. Started as a program, that is a shell script which drops
// the arguments, so that a Python would run the job's input.
func (plan *Plan) checkZipLinks() error {
	const remedy = "pack it with tar, which keeps links, or zip it without -y"
	var programs []string
	for _, command := range []string{plan.Job.Map.Command, plan.Job.CombineCommand, plan.Job.Reduce.Command} {
		for _, stage := range proc.ParseCommand(command).Stages(func(string) bool { return true }) {
			if len(stage.Words) > 0 {
				programs = append(programs, path.Clean(stage.Words[0]), path.Clean(stage.Program()))
			}
		}
	}
	for _, archive := range plan.Shipped {
		links := staging.ZipLinks(plan.files, archive)
		if at := slices.IndexFunc(links, func(link string) bool { return slices.Contains(programs, link) }); at >= 0 {
			return fmt.Errorf("the program %s is a link in %s, and Hadoop unpacks a zip's links as small text files: %s", links[at], archive.Path, remedy)
		} else if len(links) > 0 {
			plan.warn([]string{fmt.Sprintf("%s has %d link(s), such as %s, and Hadoop unpacks a zip's links as small text files: %s",
				archive.Path, len(links), links[0], remedy)})
		}
	}
	return nil
}
