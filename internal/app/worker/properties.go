package worker

import (
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/staging"
)

// submissionProperties returns what JobSubmitter and the distributed cache would tell a job's tasks.
// placed are the spec's shipped files, in order.
func submissionProperties(spec *staging.Spec, job *conf.Job, placed []staging.Placed) map[string]string {
	lists := map[string][]string{"mapreduce.job.dir": {spec.Record}}
	add := func(name, item string) { lists[name] = append(lists[name], item) }
	for _, name := range []string{"tmpfiles", "tmparchives"} {
		for _, item := range job.Props.Read().List(name) {
			if uri, err := staging.Qualify(spec.StartDir, item); err == nil {
				add(name, uri)
			}
		}
	}
	for i, resource := range spec.Shipped {
		named := func(shipped conf.Shipped) bool { return path.Clean(shipped.Link) == resource.Link }
		kind, uri, local := "files", resource.Path, "file://"+filepath.ToSlash(placed[i].Path)
		if slices.ContainsFunc(job.Archives, named) || resource.Unpack && !slices.ContainsFunc(job.Files, named) {
			kind = "archives"
		}
		if resource.Link != hdfsio.Base(uri) {
			uri += "#" + resource.Link
		}
		if job.OnYARN { // MRApps.setupDistributedCacheLocal
			local = conf.WorkDir + "/" + resource.Link
		}
		const cache = "mapreduce.job.cache."
		add(cache+kind, uri)
		add(cache+kind+".filesizes", strconv.FormatInt(resource.Size, 10))
		add(cache+kind+".timestamps", strconv.FormatInt(resource.ModTime.UnixMilli(), 10))
		add(cache+kind+".visibilities", strconv.FormatBool(resource.Public))
		add(cache+"local."+kind, local)
	}
	properties := map[string]string{}
	for name, items := range lists {
		properties[name] = strings.Join(items, ",")
	}
	return properties
}
