package launch

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/store"
	"bobbin/internal/task/shuffle"
	"bobbin/internal/wire/login"
	"bobbin/internal/wire/token"
	"bobbin/internal/wire/yarn"
	"bobbin/staging"
)

// Container is the container that this process runs in.
type Container struct {
	ID          yarn.ContainerID
	Host        string
	Node        string // the NodeManager's host:port
	Master      string // the address of a worker's master
	LocalDirs   []string
	LogDir      string
	Shuffle     string // the address of this node's shuffle service, if it has one
	Credentials token.Credentials

	jarLinks []string
}

// Enter reads what the NodeManager has left in the environment.
func Enter() (*Container, error) {
	id, err := yarn.ParseContainerID(os.Getenv("CONTAINER_ID"))
	if err != nil {
		return nil, fmt.Errorf("this command is for YARN's containers only: %w", err)
	}
	creds, err := takeCredentials(os.Getenv("HADOOP_TOKEN_FILE_LOCATION"))
	if err != nil {
		return nil, err
	}
	host := os.Getenv("NM_HOST")
	logDir, _, _ := strings.Cut(os.Getenv("LOG_DIRS"), ",")
	c := &Container{
		ID: id, Host: host, Node: net.JoinHostPort(host, os.Getenv("NM_PORT")), Master: os.Getenv(masterVariable),
		LocalDirs: strings.Split(os.Getenv("LOCAL_DIRS"), ","), LogDir: logDir, Credentials: creds,
	}
	if port := yarn.LocalShufflePort(os.Getenv); port != 0 {
		c.Shuffle = net.JoinHostPort(host, strconv.Itoa(port))
	}
	return c, nil
}

// takeCredentials leaves in the container's token file only what users' programs may have. They
// need HDFS's tokens to run `hadoop fs`, but not the master's token or the job's secrets.
func takeCredentials(path string) (token.Credentials, error) {
	creds, err := token.ReadFile(path)
	if err != nil {
		return creds, err
	}
	if err := os.Remove(path); err != nil {
		return creds, err
	}
	// Hadoop's local file system would find the new content at odds with this.
	_ = os.Remove(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".crc"))
	return creds, os.WriteFile(path, ForPrograms(creds).Marshal(), 0o600)
}

// ForPrograms is what of a container's credentials the programs that it starts may have.
func ForPrograms(creds token.Credentials) token.Credentials {
	creds = creds.Without(token.KindMaster)
	maps.DeleteFunc(creds.Secrets, func(alias string, _ []byte) bool { return strings.HasPrefix(alias, ownAliases) })
	return creds
}

// Secret is what the master and its workers prove to each other.
func (c *Container) Secret() []byte { return c.Credentials.Secrets[secretAlias] }

// ShuffleSecret is what reducers prove to the shuffle service.
func (c *Container) ShuffleSecret() []byte { return c.Credentials.Secrets[shuffleAlias] }

// Spec reads the spec that was localized for a master.
func (c *Container) Spec() (*staging.Spec, error) {
	file, err := os.Open(specLink)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	spec, err := staging.ReadSpec(file)
	if err != nil {
		return nil, err
	}
	return spec, c.Complete(spec)
}

// Complete gives a stored spec its secrets and, if it came through a gateway, this node's site.
func (c *Container) Complete(spec *staging.Spec) error {
	if err := spec.Restore(c.Withheld()); err != nil || !spec.Props.ViaGateway() {
		return err
	}
	node, err := conf.LoadNodeSite(os.Getenv)
	if err != nil {
		return err
	}
	if spec.Props, err = spec.Props.OnNode(node); err != nil {
		return err
	}
	if needed, _ := shuffle.ReadSettings(spec.Props.Read()).NeedsTrust(); needed && spec.Survey == nil && spec.JavaArgs == nil {
		files := c.FS(context.Background(), spec)
		defer files.Close()
		spec.ShuffleTrust, err = files.TrustStore()
	}
	return err
}

// Withheld returns the user's secrets, which stored specs lack.
func (c *Container) Withheld() map[string]string {
	secrets := map[string]string{}
	for alias, value := range c.Credentials.Secrets {
		if name, ok := strings.CutPrefix(alias, usersAlias); ok {
			secrets[name] = string(value)
		}
	}
	return secrets
}

// FS acts as the job's submitter.
func (c *Container) FS(ctx context.Context, spec *staging.Spec) *store.FS {
	return store.New(ctx, spec.Props, login.As(login.FromTokens(spec.User, c.Credentials, spec.Props)))
}

// Shipped says where the NodeManager has put each of a job's files. One has no Path if the container was started
// for another job, which does not ship it.
func (c *Container) Shipped(spec *staging.Spec) ([]staging.Placed, error) {
	targets, names := make([]staging.Placed, len(spec.Shipped)), links(spec)
	for i, resource := range spec.Shipped {
		target, err := os.Readlink(names[resource.Source()])
		if err != nil && !spec.Shared() {
			return nil, err
		}
		targets[i] = staging.Placed{Link: resource.Link, Path: target}
	}
	return targets, nil
}

// LibJar says where the NodeManager has put one of a launcher's jars.
func (c *Container) LibJar(i int) (string, error) {
	if c.jarLinks == nil {
		spec, err := c.Spec()
		if err != nil {
			return "", err
		}
		names := links(spec)
		for _, jar := range spec.LibJars {
			c.jarLinks = append(c.jarLinks, names[jar.Source()])
		}
	}
	return os.Readlink(c.jarLinks[i])
}

// maxStderrBytes bounds the log of one container, which may run thousands of attempts, well below
// what NodeManagers that limit logs allow. An attempt's record keeps the end of its stderr anyway.
const maxStderrBytes = 256 << 20

// TaskLog returns a function that opens the log for each attempt's stderr. YARN keeps that file
// with the container's other logs. Its name must not have "stderr" in it: ContainerLaunch copies the
// end of such a file into the diagnostics of a container that dies, and a master's are public.
func (c *Container) TaskLog() func(attemptID string) io.WriteCloser {
	log := &taskLog{path: filepath.Join(c.LogDir, "tasks.log"), room: maxStderrBytes}
	return func(attemptID string) io.WriteCloser {
		log.heading = "==> " + attemptID + " <==\n"
		return log
	}
}

// taskLog serves one attempt at a time. A log that cannot be written never fails a task.
type taskLog struct {
	path, heading string
	room          int
	file          *os.File
}

func (l *taskLog) Write(p []byte) (int, error) {
	if l.room <= 0 {
		return len(p), nil
	}
	if l.file == nil {
		l.file, _ = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
		_, _ = l.file.WriteString(l.heading)
	}
	_, _ = l.file.Write(p)
	if l.room -= len(p); l.room <= 0 {
		_, _ = fmt.Fprintf(l.file, "\n==> this log is full at %d MiB <==\n", maxStderrBytes>>20)
	}
	return len(p), nil
}

func (l *taskLog) Close() error {
	_ = l.file.Close()
	l.file = nil
	return nil
}
