package client

import (
	"fmt"
	"os"

	"bobbin/conf"
	"bobbin/executor"
	"bobbin/hdfsio"
	"bobbin/internal/app/binaries"
	"bobbin/internal/app/handover"
	"bobbin/internal/app/master"
	"bobbin/internal/store"
	"bobbin/internal/store/hdfs"
	"bobbin/internal/wire/gateway"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/yarn"
)

// checked is what the packages that run a job make of its properties.
type checked struct {
	settings Settings
	shared   sharedFolders
	master   master.Settings
	launcher handover.Settings
	binaries binaries.Settings
	compiled *executor.Plan // nil for a job that needs Java
	remarks  []string       // warnings that have no bearing on the result
}

// check is the one place where every package's settings are read, so that no master or worker refuses
// what the client has let through. scripts are the shipped files that are on this machine, by link name.
func check(job *conf.Job, scripts map[string]string) (c checked, err error) {
	if err := gateway.Check(job.Props); err != nil {
		return c, err
	}
	r := job.Props.Read()
	c.settings, c.launcher, c.binaries = ReadSettings(r), handover.ReadSettings(r, job), binaries.ReadSettings(r)
	store.ReadSettings(r)
	hdfsio.ReadSettings(r)
	if job.OnYARN {
		c.shared = readSharedFolders(r, job.Props)
		login.ReadSettings(r)
		hdfs.ReadSettings(r)
		yarn.ReadSettings(r)
	}
	if job.Engine == conf.EngineJava {
		c.master = master.ReadSettings(job.Props.Read(), job) // only its sizes count, and the jar has its own say
		return c, r.Err()
	}
	if c.master = master.ReadSettings(r, job); r.Err() != nil {
		return c, r.Err()
	}
	if c.master.MaxRejected > 0 && job.Output == conf.Stdio {
		return c, fmt.Errorf("%s does not go with -output -, which has no folder for the bad records: name a folder", executor.RejectProperty)
	}
	if c.remarks, err = c.master.Notify.CheckNative(job.OnYARN); err != nil {
		return c, err
	}
	if c.compiled, err = executor.Compile(job); err != nil {
		return c, err
	}
	return c, c.compiled.CheckPrograms(scripts)
}

// Check finds what is wrong with a job, apart from its paths. It connects to nothing.
func Check(job *conf.Job) error {
	scripts := map[string]string{}
	for _, file := range job.Files {
		if info, err := os.Stat(hdfsio.LocalPath(file.Path)); err == nil && !info.IsDir() {
			scripts[file.Link] = hdfsio.LocalPath(file.Path)
		}
	}
	if _, err := check(job, scripts); !needsJava(err) || job.Engine == conf.EngineNative {
		return err
	}
	return nil
}
