// Package job lets a Go program submit, follow and kill Hadoop Streaming jobs. bobbin's own commands
// go through it too.
//
// A job runs where its properties say: on YARN, or else in the calling process. On YARN, and for a local
// job in the background, bobbin itself has to run. That is the one named by bobbin.executors, or else the
// one on PATH, and never the caller. It should be of the same release as this package.
//
// The package sets no signal handler and no logger.
package job

import (
	"context"
	"os"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/internal/client"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Client finds one user's jobs, and submits new ones. It is safe for concurrent use.
type Client struct {
	props *conf.Config
	pool  client.Pool

	mu   sync.Mutex
	site *client.Client // nil until a job is looked for
	// links are the connections of plans and of unfinished jobs. Each has its own, since its properties
	// may name another cluster or login than the site's.
	links sync.Map
}

// Open returns a Client for the cluster that site names. It connects when it has to. A nil site stands
// for the site's files, in HADOOP_CONF_DIR or /etc/hadoop/conf, and BOBBIN_GATEWAY. Close follows.
func Open(site *conf.Config) (_ *Client, err error) {
	if site == nil {
		if site, err = conf.LoadSite(os.Getenv); err != nil {
			return nil, err
		}
	}
	return &Client{props: site}, nil
}

// Close ends the connections, and kills the jobs that run in this process. Others go on.
func (c *Client) Close() {
	c.pool.Close()
	for link := range c.links.Range {
		c.release(link.(*client.Client))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.site != nil {
		c.site.Close()
	}
}

// EndSharing lets each shared application end with its last job, and waits a moment for those that have
// none. Jobs that run go on, and a later one that shares starts another application.
func (c *Client) EndSharing() { c.pool.Close() }

// finder returns the link by which jobs are found. Through a gateway, where their records lie is known only
// once the cluster has been surveyed.
func (c *Client) finder(ctx context.Context, local bool) (*client.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.site == nil {
		c.site = client.Open(c.props)
	}
	if local {
		return c.site, nil
	}
	props, err := client.OnSite(ctx, c.site.Props, nil)
	if props != c.site.Props {
		c.links.Store(c.site, nil)
		c.site = client.Open(props)
	}
	return c.site, err
}

func (c *Client) release(link *client.Client) {
	c.links.Delete(link)
	link.Close()
}

// Parse reads the arguments of `mapred streaming` on top of the site's properties. To change the job,
// change the arguments: its fields and its Props must agree.
func (c *Client) Parse(args ...string) (*conf.Job, error) {
	return conf.ParseStreaming(args, c.props)
}

// Check finds what is wrong with a job, apart from its paths. It connects to nothing.
func Check(job *conf.Job) error { return client.Check(job) }

// Submit plans a job and starts it.
func (c *Client) Submit(ctx context.Context, job *conf.Job) (*Job, error) {
	job, err := client.JobOnSite(ctx, job, Silent{})
	if err != nil {
		return nil, err
	}
	plan, err := c.Plan(ctx, job)
	if err != nil {
		return nil, err
	}
	return plan.Submit(ctx, Options{})
}

// Job finds a job by its ID. If it has no record the error is [ErrUnknown].
func (c *Client) Job(ctx context.Context, id ids.Job) (*Job, error) {
	site, err := c.finder(ctx, id.Local)
	if err != nil {
		return nil, err
	}
	found, err := site.Job(ctx, id)
	if err != nil {
		return nil, err
	}
	return &Job{job: found, observer: Silent{}, release: func() {}}, nil
}

// List returns the user's latest jobs, on this machine and on the cluster if there is one, oldest
// first. A limit of 0 means all. A record that cannot be read gives an error beside the others.
func (c *Client) List(ctx context.Context, limit int) ([]stat.Status, error) {
	return c.Find(ctx, Query{Limit: limit})
}

// A Query chooses jobs. The zero Query has all of the user's.
type Query struct {
	// AllUsers adds the jobs that the ResourceManager knows and that the user has no record of. Those have no
	// output, tasks or counters, and all their progress counts as that of their maps.
	AllUsers bool
	States   []stat.State // none for any
	Since    time.Time    // of submission
	Limit    int          // the latest of those that match; 0 for all
}

// Find is List for the jobs that match.
func (c *Client) Find(ctx context.Context, query Query) ([]stat.Status, error) {
	site, err := c.finder(ctx, false)
	if err != nil {
		return nil, err
	}
	return site.List(ctx, client.Query(query))
}
