//go:build integration

package integration

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"
	"testing"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/commit"
	"bobbin/internal/outcome/history"
	"bobbin/internal/store/storetest"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Each of the Router's mounts with several destinations has the same path in both.
var behindRouter = []string{"hdfs://main", "hdfs://other"}

// A mountProbe commits to outputs directly under a mount.
type mountProbe struct {
	storetest.Folder        // for the records
	prefix           string // of each output's path
	jobs             int32
}

func (p *mountProbe) newJob(name string) commit.Output {
	p.jobs++
	record := p.Path(fmt.Sprint("job", p.jobs))
	p.Want(p.FS.MkdirAll(record, 0), nil)
	return commit.Output{FS: p.FS, Dir: p.prefix + name, Job: ids.Job{Sequence: p.jobs}, History: history.Folder{FS: p.FS, Dir: record}}
}

// run has one attempt for each root, which says where that writes; "" is through the Router.
func (p *mountProbe) run(o commit.Output, roots ...string) (accepted []commit.Accepted) {
	for task, root := range roots {
		id := ids.Attempt{Job: o.Job, Task: ids.Task{Index: task}}
		if root == "" {
			p.Want(o.Begin(id), nil)
		}
		p.Want(p.FS.MkdirAll(root+o.AttemptDir(id)+"/key", 0), nil)
		for _, name := range []string{"/part-", "/key/part-"} {
			p.Want(p.FS.Put(fmt.Sprint(root, o.AttemptDir(id), name, task), hdfsio.PutOptions{}, func(w io.Writer) error {
				_, err := fmt.Fprint(w, task)
				return err
			}), nil)
		}
		files, err := o.Files(id)
		p.Want(err, nil)
		accepted = append(accepted, commit.Accepted{Attempt: id, Files: files})
	}
	return accepted
}

func (p *mountProbe) commits(o commit.Output, roots ...string) {
	manifest, err := o.Prepare(1, true, p.run(o, roots...))
	p.Want(err, nil)
	verdict, err := o.History.Decide(history.Verdict{Status: stat.Status{State: stat.Succeeded}, Commit: manifest})
	p.Want(err, nil)
	if end, err := o.Settle(verdict); err != nil || end.State != stat.Succeeded {
		p.T.Fatalf("%s: %s %s: %v", o.Dir, end.State, end.Diagnostics, err)
	}
	output := storetest.Folder{T: p.T, FS: p.FS, Dir: o.Dir}
	output.Holds("_SUCCESS", nil)
	for task := range roots {
		output.Holds(fmt.Sprint("part-", task), fmt.Append(nil, task))
		output.Holds(fmt.Sprint("key/part-", task), fmt.Append(nil, task))
	}
	p.wantAbsent(o.Dir + "/_temporary")
}

func (p *mountProbe) wantAbsent(name string) {
	p.T.Helper()
	_, err := p.FS.Stat(name)
	p.Want(err, fs.ErrNotExist)
}

func (p *mountProbe) claimed(name string) commit.Output {
	o := p.newJob(name)
	_, err := o.Claim(1)
	p.Want(err, nil)
	return o
}

func (p *mountProbe) aborts(o commit.Output, taken bool) {
	_, err := o.Abort(stat.Status{State: stat.Failed, OutputTaken: taken})
	p.Want(err, nil)
}

func (p *mountProbe) check(split bool) {
	// The names differ so that they hash to both nameservices.
	for i := range 6 {
		o := p.claimed(fmt.Sprint("plain", i, []string{"", ".tmp"}[i%2]))
		p.commits(o, "", "")
		p.Want(p.FS.RemoveAll(o.Dir), nil)
		p.wantAbsent(o.Dir)

		o = p.newJob(fmt.Sprint("taken", i))
		p.Want(p.FS.MkdirAll(behindRouter[i%2]+o.Dir+"/old", 0), nil)
		if _, err := o.Claim(1); !errors.As(err, new(*commit.ExistsError)) {
			p.T.Errorf("%s exists in %s, and a claim gave %v", o.Dir, behindRouter[i%2], err)
		}
		p.aborts(o, true)

		rivals := []commit.Output{p.newJob(fmt.Sprint("raced", i)), p.newJob(fmt.Sprint("raced", i))}
		var refusals [2]error
		var claims sync.WaitGroup
		for n, rival := range rivals {
			claims.Go(func() { _, refusals[n] = rival.Claim(1) })
		}
		if claims.Wait(); errors.Join(refusals[:]...) == nil {
			p.T.Errorf("two jobs hold %s", rivals[0].Dir)
		}
	}
	if !split {
		return
	}
	// Attempts on nodes of different subclusters.
	p.commits(p.claimed("split"), behindRouter...)
	p.Want(p.FS.RemoveAll(p.prefix+"split"), nil)
	p.wantAbsent(p.prefix + "split")
	o := p.claimed("aborted")
	p.run(o, behindRouter...)
	p.aborts(o, false)
	p.wantAbsent(o.Dir)
	for i, root := range behindRouter {
		o := p.claimed(fmt.Sprint("far", i))
		p.Want(p.FS.RemoveAll(o.Dir), nil)
		p.Want(p.FS.MkdirAll(fmt.Sprint(root, o.Dir, "/_temporary/", o.Job), 0), nil)
		p.Want(p.FS.MkdirAll(fmt.Sprint(root, o.Dir, "/_temporary/", o.Job, ".claim"), 0), nil)
		p.commits(o, "")
	}
}

func TestProductionOutputUnderAMount(t *testing.T) {
	c := useCluster(t, "production")
	// RANDOM stands for the orders that make each folder in every nameservice.
	superuser := openHDFS(t, c.As("hdfs"), hdfsConfig(t, c))
	for _, root := range behindRouter {
		if err := superuser.MkdirAll(root+"/random", 0o777); err != nil {
			t.Fatal(err)
		}
	}
	c.Control(t, "admin", "router", "-add", "/random", "main,other", "/random", "-order", "RANDOM")
	t.Cleanup(func() { c.Control(t, "admin", "router", "-rm", "/random") })
	for _, mount := range []string{"/hash", "/local", "/random"} {
		t.Run(mount[1:], func(t *testing.T) {
			t.Parallel()
			records, fsys := hdfsFolder(t, c)
			p := mountProbe{Folder: records, prefix: mount + "/" + path.Base(records.Dir) + "-"}
			awaitCondition(t, "the mount", func() bool { // until then, only "main" is seen
				p.Want(fsys.MkdirAll(behindRouter[1]+p.prefix+"probe", 0), nil)
				_, err := fsys.Stat(p.prefix + "probe")
				return err == nil
			})
			p.check(mount == "/local")

			records.Put("in", []byte("b\na\n"))
			job := []string{"streaming", "-input", records.Path("in"), "-output", p.prefix + "job", "-mapper", "cat", "-numReduceTasks", "1"}
			c.Bobbin(t, job...).OK(t)
			storetest.Folder{T: t, FS: fsys, Dir: p.prefix + "job"}.Holds("part-00000", []byte("a\t\nb\t\n"))
		})
	}
}

func TestProductionWriteAcrossRestarts(t *testing.T) {
	c := useCluster(t, "production")
	f, fsys := hdfsFolder(t, c)
	data := storetest.Noise(2 << 20)
	for _, daemon := range []string{"router", "namenode1"} {
		w, err := fsys.Create(f.Path(daemon), 0)
		f.Want(err, nil)
		_, err = w.Write(data[:1<<19])
		f.Want(err, nil)
		c.Control(t, "stop", daemon)
		closed := make(chan error, 1)
		go func() {
			_, err := w.Write(data[1<<19:])
			closed <- errors.Join(err, w.Close())
		}()
		c.Control(t, "start", daemon)
		f.Want(<-closed, nil)
		f.Holds(daemon, data)
	}
}
