package handover

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/app/launch"
	"bobbin/internal/sys/lazy"
	"bobbin/internal/sys/proc"
	"bobbin/internal/wire/token"
)

const logSettings = `log4j.rootLogger=INFO,stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.target=System.err
log4j.appender.stderr.encoding=UTF-8
log4j.appender.stderr.layout=org.apache.log4j.PatternLayout
log4j.appender.stderr.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
`

// node runs Hadoop's programs in the launcher's container, as the job's user.
type node struct {
	install
	dir     string // holds the settings and the tokens
	options []string
	env     []string
}

func (l *launcher) prepareNode(ctx context.Context) (*node, error) {
	dir, err := filepath.Abs("handover")
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	ofMaster, err := l.job.MasterVariables(os.Getenv)
	if err != nil {
		return nil, err
	}
	for name, value := range ofMaster {
		ofMaster[name] = strings.ReplaceAll(value, conf.WorkDir, filepath.Dir(dir))
	}
	found, err := findInstall(ctx, l.settings.jar, ofMaster)
	if err == nil {
		err = checkFramework(l.spec.Props, found.properties)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run Hadoop's streaming jar on the node %s: %w", l.container.Host, err)
	}
	n := &node{install: found, dir: dir}
	n.classpath = append(n.classpath, dir)
	logFile := filepath.Join(dir, "log.properties")
	n.options = append(nodeOptions(l.spec.Props, found.properties),
		// By default a JVM maps so much that YARN's virtual memory check kills the container.
		fmt.Sprintf("-Xmx%dm", l.settings.Size.MemoryMB-besideHeapMB), "-XX:CompressedClassSpaceSize=96m", "-XX:ReservedCodeCacheSize=64m",
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.io.tmpdir="+dir, "-Dlog4j.configuration=file:"+logFile, "-Dfile.encoding=UTF-8", "-Duser.name="+l.spec.User,
	)
	maps.Copy(ofMaster, map[string]string{
		"CLASSPATH": strings.Join(n.classpath, ":"), "LC_ALL": utf8Locale(), "MALLOC_ARENA_MAX": "2",
		"HADOOP_TOKEN_FILE_LOCATION": n.tokenFile(), "HADOOP_USER_NAME": l.spec.User,
	})
	for name, value := range ofMaster {
		n.env = append(n.env, name+"="+value)
	}
	// With Kerberos on, UserGroupInformation takes the process's account for the user and passes over
	// HADOOP_USER_NAME. Servers go by the tokens alone, so this only corrects the JVM's own idea.
	if account, err := user.Current(); l.identity.Secure() && (err != nil || account.Username != l.spec.User) {
		n.env = append(n.env, "HADOOP_PROXY_USER="+l.spec.User)
	}
	creds := launch.ForPrograms(l.container.Credentials)
	for alias, t := range creds.Tokens {
		if t.Kind == token.KindRM { // a client behind a gateway could not resolve its addresses
			creds.Tokens[alias] = l.cluster.Resolved(t)
		}
	}
	if err := os.WriteFile(n.tokenFile(), creds.Marshal(), 0o600); err != nil {
		return nil, err
	}
	return n, os.WriteFile(logFile, []byte(logSettings), 0o600)
}

// nodeOptions are the -D options of the node's scripts, less those that would outrank what the job says.
func nodeOptions(props *conf.Config, ofNode map[string]string) (options []string) {
	for _, name := range slices.Sorted(maps.Keys(ofNode)) {
		if props.Source(name) == "" {
			options = append(options, "-D"+name+"="+ofNode[name])
		}
	}
	return options
}

var variable = lazy.Pattern{Text: `\$\{([^}$ ]+)\}`}

// checkFramework explains what JobSubmitter would report as a URISyntaxException.
func checkFramework(props *conf.Config, ofNode map[string]string) error {
	const property = "mapreduce.application.framework.path"
	if match := variable.Get().FindStringSubmatch(props.Get(property)); match != nil && ofNode[match[1]] == "" {
		return fmt.Errorf("%s has %s, which Hadoop's scripts set neither there nor at the client: give it with -D %s=VALUE", property, match[0], match[1])
	}
	return nil
}

func (n *node) tokenFile() string { return filepath.Join(n.dir, "tokens") }

func (n *node) start(stdout io.Writer, class string, args ...string) (*running, error) {
	mark := "BOBBIN_HANDOVER=" + class
	return start(proc.Spec{
		Path: n.java, Args: slices.Concat([]string{n.java}, n.options, []string{class}, args),
		Dir: n.dir, Env: environment(append(n.env, mark)...), Mark: mark,
	}, stdout)
}

// startJar has the streaming jar submit the child.
func (l *launcher) startJar() (*running, error) {
	libJars, allHere, err := l.libJars()
	if err == nil && allHere {
		err = checkClasses(l.spec.Props, slices.Concat(libJars, l.node.classpath))
	}
	if err != nil {
		return nil, err
	}
	props := properties(l.spec, l.job)
	props["mapreduce.job.tags"] = tags(l.job, l.spec.JobID)
	props["mapreduce.job.credentials.binary"] = l.node.tokenFile()
	props["mapreduce.job.complete.cancel.delegation.tokens"] = "false" // they are the launcher's
	maps.Copy(props, keepHistory(l.spec, l.settings))
	args, err := genericArgs(l.node.dir, props, libJars)
	if err != nil {
		return nil, err
	}
	// YARNRunner wants a token of each of these servers, which only a Kerberos login can get. The
	// child still reports to the history server. A file cannot give a property an empty value.
	args = append(args, "-D", "mapreduce.jobhistory.address=")
	if l.identity.Secure() {
		args = append(args, "-D", "yarn.timeline-service.enabled=false")
	}
	// TokenCache wants the key server's even for a job that touches no zone, and a gateway gives none.
	if viaGateway := l.spec.Props.Get(conf.SurveyProperty) != ""; viaGateway && l.identity.Secure() && len(l.container.Credentials.OfKind(token.KindKMS)) == 0 {
		args = append(args, "-D", "dfs.client.ignore.namenode.default.kms.uri=true", "-D", "hadoop.security.key.provider.path=")
	}
	return l.node.start(os.Stdout, "org.apache.hadoop.streaming.HadoopStreaming", append(args, l.spec.JavaArgs...)...)
}

// libJars gives the node's copies, since the jar loads classes only from its own machine. Those on
// a file system that bobbin cannot read are left to the jar.
func (l *launcher) libJars() (paths []string, allHere bool, err error) {
	allHere = true
	for i, jar := range l.spec.LibJars {
		path := jar.Path
		if jar.ModTime.IsZero() {
			allHere = false
		} else if path, err = l.container.LibJar(i); err != nil {
			return nil, false, err
		}
		paths = append(paths, path)
	}
	return paths, allHere, nil
}
