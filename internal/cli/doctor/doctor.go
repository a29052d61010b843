// Package doctor tries each thing that a job depends on, in the order that a job meets them, and
// names what to fix.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/app/binaries"
	"bobbin/internal/client"
	"bobbin/internal/wire/yarn"
	"bobbin/job"
)

// Verdict is how a check went.
type Verdict string

// A check is skipped when one that it depends on has failed.
const (
	OK      Verdict = "ok"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// Finding is the result of one check.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"` // what was seen, or the cause and the remedy
}

type check struct {
	name  string
	needs []string
	run   func(context.Context) (string, error)
}

type doctor struct {
	*client.Client
	jobs    *job.Client
	scratch string // a folder for the trial jobs
}

// Examine reports each finding as it is made. load reads the configuration.
func Examine(ctx context.Context, load func() (*conf.Config, error), report func(Finding)) {
	props, err := load()
	d := new(doctor)
	if err == nil {
		d.jobs, err = job.Open(props)
	}
	if err != nil {
		report(Finding{"configuration", Failed, err.Error()})
		return
	}
	defer d.jobs.Close()
	d.Client = client.Open(props)
	defer d.Close()
	defer d.cleanUp()
	checks := []check{{"configuration", nil, d.configuration}, {"files", nil, d.localFiles}, {"job", []string{"files"}, d.oneTaskJob}}
	if d.OnYARN() {
		checks = []check{
			{"configuration", nil, d.configuration},
			{"credentials", nil, d.credentials},
			{"NameNode", []string{"credentials"}, d.nameNode},
			{"DataNodes", []string{"NameNode"}, d.dataNodes},
			{"ResourceManager", []string{"credentials"}, d.resourceManager},
			{"queue", []string{"ResourceManager"}, d.queue},
			{"executors", nil, d.executors},
			{"job", []string{"DataNodes", "queue", "executors"}, d.oneTaskJob},
			{"shuffle", []string{"job"}, d.shuffleJob},
		}
	}
	var bad []string
	for _, c := range checks {
		finding := Finding{Check: c.name, Verdict: OK}
		if at := slices.IndexFunc(c.needs, func(name string) bool { return slices.Contains(bad, name) }); at >= 0 {
			finding.Verdict, finding.Detail = Skipped, "it needs "+c.needs[at]
		} else if finding.Detail, err = c.run(ctx); err != nil {
			finding.Verdict, finding.Detail = Failed, err.Error()
		}
		if finding.Verdict != OK {
			bad = append(bad, c.name)
		}
		report(finding)
	}
}

func (d *doctor) configuration(context.Context) (string, error) {
	files, source := d.Props.Get("fs.defaultFS"), d.Props.Source("fs.defaultFS")
	remote := !strings.HasPrefix(files, "file:")
	switch {
	case d.OnYARN() && !remote:
		return "", errors.New("jobs go to YARN, but fs.defaultFS is this machine's disk, which the nodes cannot see: copy the cluster's core-site.xml and hdfs-site.xml to HADOOP_CONF_DIR")
	case d.OnYARN():
		return fmt.Sprintf("jobs go to YARN, with files on %s (from %s)", files, source), nil
	case remote && d.Props.Source("mapreduce.framework.name") == conf.SourceDefault:
		return "", fmt.Errorf("files are on %s, but jobs would run on this machine: set mapreduce.framework.name to yarn in mapred-site.xml, or to local if that is meant", files)
	case !remote && os.Getenv("HADOOP_CONF_DIR") != "":
		return "jobs run on this machine: " + os.Getenv("HADOOP_CONF_DIR") + " has no mapred-site.xml that sets mapreduce.framework.name to yarn", nil
	}
	return "jobs run on this machine. For a cluster, set HADOOP_CONF_DIR to a copy of its configuration folder", nil
}

func (d *doctor) credentials(ctx context.Context) (string, error) {
	identity, err := d.Identity(ctx)
	if err != nil {
		return "", err
	}
	return strings.Join(append([]string{identity.String()}, identity.Warnings()...), "; "), nil
}

func (d *doctor) nameNode(context.Context) (string, error) {
	root, err := d.FS.Stat("/")
	return root.Path + " answers", err
}

func (d *doctor) resourceManager(ctx context.Context) (string, error) {
	cluster, err := d.YARN.Client(ctx)
	if err != nil {
		return "", err
	}
	nodes, err := cluster.Nodes(ctx)
	if err != nil {
		return "", err
	}
	usable, free, ailing := 0, 0, ""
	for _, node := range nodes {
		if node.Usable() {
			usable, free = usable+1, free+node.Capacity.MemoryMB-node.Used.MemoryMB
		} else {
			ailing += fmt.Sprintf("; %s is %s %s", node.Address, node.State, node.Health)
		}
	}
	if usable == 0 {
		return "", fmt.Errorf("it answers, but has no usable NodeManager: ask the cluster's operators%s", ailing)
	}
	return fmt.Sprintf("%s answers, with %d usable node(s) and %d MB free%s", strings.Join(cluster.Addresses(), " or "), usable, free, ailing), nil
}

func (d *doctor) queue(ctx context.Context) (string, error) {
	cluster, err := d.YARN.Client(ctx)
	if err != nil {
		return "", err
	}
	name := d.Props.Read().String("mapreduce.job.queuename", "default")
	queue, err := cluster.QueueInfo(ctx, name)
	switch {
	case errors.Is(err, yarn.ErrNotFound) && name == "default":
		return "there is none named default, so the cluster's placement rules must choose one", nil
	case errors.Is(err, yarn.ErrNotFound):
		root, _ := cluster.QueueInfo(ctx, "root") // only for the hint
		return "", fmt.Errorf("there is no queue %s: set mapreduce.job.queuename to one of %s", name, strings.Join(leaves(root), ", "))
	case err != nil:
		return "", err
	case queue.State != "RUNNING":
		return "", fmt.Errorf("queue %s is %s: set mapreduce.job.queuename to another", name, queue.State)
	}
	return fmt.Sprintf("%s is running, at %.0f%% of its capacity", name, queue.UsedCapacity*100), nil
}

func leaves(queue yarn.Queue) (names []string) {
	if len(queue.Children) == 0 {
		return []string{queue.Name}
	}
	for _, child := range queue.Children {
		names = append(names, leaves(child)...)
	}
	return names
}

func (d *doctor) executors(ctx context.Context) (string, error) {
	var notes []string
	found, err := binaries.Find(ctx, binaries.ReadSettings(d.Props.Read()), func(note string) { notes = append(notes, note) })
	for _, binary := range found {
		notes = append(notes, fmt.Sprintf("%s runs on %s nodes", binary.Path, strings.TrimPrefix(binary.Link, "bobbin-")))
	}
	return strings.Join(notes, "; "), err
}
