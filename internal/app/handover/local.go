package handover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/app/launch"
	"bobbin/internal/outcome/history"
	"bobbin/internal/sys/hadoopcmd"
	"bobbin/internal/sys/proc"
	"bobbin/internal/wire/yarn"
	"bobbin/job/stat"
	"bobbin/staging"
)

// LocalCommand returns the words that start the streaming jar on this machine.
func LocalCommand(settings Settings) (_ []string, err error) {
	hadoop, mapred := hadoopcmd.Find("hadoop"), hadoopcmd.Find("mapred")
	if hadoop != "" {
		// Hadoop 2 has no `mapred streaming`.
		var jar string
		if jar, err = findJar(settings.jar, homes(os.Getenv, hadoop)); err == nil {
			return []string{hadoop, "jar", jar}, nil
		}
	}
	switch {
	case mapred != "" && settings.jar == "":
		return []string{mapred, "streaming"}, nil
	case err != nil:
		return nil, err
	case mapred != "":
		return nil, fmt.Errorf("%s needs Hadoop's `hadoop` on PATH", jarSetting)
	}
	return nil, errors.New("there is no `mapred` or `hadoop` of Hadoop's on PATH: install Hadoop, or set HADOOP_CONF_DIR to run the job on a cluster")
}

// Local is a job for the streaming jar on this machine, which runs it in LocalJobRunner or submits it.
type Local struct {
	FS      hdfsio.FS
	Spec    *staging.Spec
	Job     *conf.Job
	Scratch string    // an empty folder, which the caller removes
	Stderr  io.Writer // gets the tasks' stderr
	// Cluster is called only for a job on YARN.
	Cluster func(context.Context) (*yarn.Client, error)
}

// Run runs the job and keeps its record. Ending ctx kills it. After an error the job has no end yet.
func (l Local) Run(ctx context.Context) error {
	secrets := l.Job.Props.Secrets()
	writer := newScribe(history.Folder{FS: l.FS, Dir: l.Spec.Record}, 1, secrets)
	status := l.Spec.Status(l.Job)
	status.Started = time.Now()
	said := &transcript{job: l.Job, status: &status}
	exit, err := l.follow(ctx, said, writer, secrets)
	switch {
	case err == nil && exit.OK():
		status = status.Ended(stat.Succeeded, time.Now(), "")
	case ctx.Err() != nil:
		status.State, status.Diagnostics = stat.Killed, "the job was killed"
	case err != nil:
		status.State, status.Diagnostics = stat.Failed, err.Error()
	case !said.submitted:
		said.explainNoJob(exit.String())
	default:
		status.State, status.Diagnostics = stat.Failed, explainLocalFailure(said.crash, exit)
	}
	if l.Job.OnYARN && said.child != "" {
		l.askCluster(context.WithoutCancel(ctx), &status)
	}
	if status.State != stat.Succeeded && said.child != "" {
		if err := discardOutput(l.FS, l.Spec, l.Job, said.child, time.Now().Add(lastWrites)); err != nil {
			status.Notices = append(status.Notices, fmt.Sprintf("%s could not be cleaned up: %v", l.Job.Output, err))
		}
	}
	status.Finished = time.Now()
	_, err = writer.end(status, nil)
	return err
}

// askCluster ends the jar's application if that has outlived it, and takes the ResourceManager's word for
// the result.
func (l Local) askCluster(ctx context.Context, status *stat.Status) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var child *yarn.Report
	cluster, err := l.Cluster(ctx)
	if err == nil && status.State == stat.Succeeded {
		child, err = findChild(ctx, cluster, l.Spec)
	} else if err == nil {
		child, err = killChild(ctx, cluster, l.Spec)
	}
	switch {
	case err != nil:
		status.Notices = append(status.Notices, fmt.Sprintf("the application with the tag %s may still be running: %v", Tag(l.Spec.JobID), err))
	case child == nil:
	case child.FinalStatus == yarn.FinalSucceeded:
		*status = status.Ended(stat.Succeeded, time.Now(), "")
	case child.FinalStatus == yarn.FinalFailed || child.FinalStatus == yarn.FinalKilled && status.State == stat.Succeeded:
		status.State, status.Diagnostics = stat.Failed, launch.Gist(child.Diagnostics)
	}
	if child != nil {
		status.Remarks = []string{ranAs(child.ID)}
	}
}

func explainLocalFailure(crash string, exit proc.Exit) string {
	if match := exitedWith.Get().FindStringSubmatch(crash); match != nil {
		return "a task's command ended with exit status " + match[1]
	} else if crash != "" {
		return rootCause(crash)
	}
	return "Hadoop's streaming jar ended with " + exit.String()
}

func (l Local) follow(ctx context.Context, said *transcript, writer *scribe, secrets *conf.Secrets) (proc.Exit, error) {
	jar, err := l.start()
	if err != nil {
		return proc.Exit{}, err
	}
	defer context.AfterFunc(ctx, jar.process.Kill)()
	for line := range jar.lines {
		if said.add(line) && said.child != "" {
			fmt.Fprintln(l.Stderr, secrets.Mask(line))
		}
		if said.status.Counters == nil {
			writer.offer(*said.status)
		}
	}
	return jar.stop(), nil
}

func (l Local) start() (*running, error) {
	command, err := LocalCommand(ReadSettings(l.Job.Props.Read(), l.Job))
	if err != nil {
		return nil, err
	}
	// LocalJobRunner links the shipped files into its working folder, and StreamJob may unpack there.
	work := filepath.Join(l.Scratch, "work")
	if err := os.Mkdir(work, 0o700); err != nil {
		return nil, err
	}
	libJars, err := l.libJars()
	if err != nil {
		return nil, err
	}
	props := properties(l.Spec, l.Job)
	if props["fs.defaultFS"] = l.Spec.Props.Get("fs.defaultFS"); l.Job.OnYARN {
		props["mapreduce.job.tags"] = tags(l.Job, l.Spec.JobID)
	} else {
		props["mapreduce.framework.name"], props["mapreduce.cluster.local.dir"] = "local", filepath.Join(l.Scratch, "local")
	}
	props["bobbin.engine"] = string(conf.EngineNative) // should the command be a script around bobbin
	args, err := genericArgs(l.Scratch, props, libJars)
	if err != nil {
		return nil, err
	}
	mark := "BOBBIN_HANDOVER=" + l.Spec.JobID.String()
	entries := []string{mark, "HADOOP_ROOT_LOGGER=INFO,console"}
	for _, name := range []string{"HADOOP_CONF_DIR", "HADOOP_HOME"} {
		if dir, err := filepath.Abs(os.Getenv(name)); err == nil && os.Getenv(name) != "" && !hadoopcmd.IsBobbinsHome(dir) {
			entries = append(entries, name+"="+dir)
		}
	}
	return start(proc.Spec{Path: command[0], Args: slices.Concat(command, args, l.Spec.JavaArgs), Dir: work, Env: environment(entries...), Mark: mark}, io.Discard)
}

// libJars copies what it can, since the jar loads classes only from this machine.
func (l Local) libJars() ([]string, error) {
	var paths []string
	for i, jar := range l.Spec.LibJars {
		if jar.ModTime.IsZero() {
			paths = append(paths, jar.Path)
			continue
		}
		copied, err := staging.Localize(l.FS, []staging.Resource{jar}, filepath.Join(l.Scratch, "jars", strconv.Itoa(i)))
		if err != nil {
			return nil, err
		}
		// -libjars takes no blank in a name, escaped or not.
		path := filepath.Join(filepath.Dir(copied[0].Path), strings.ReplaceAll(hdfsio.Base(jar.Path), " ", "_"))
		if err := os.Rename(copied[0].Path, path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
