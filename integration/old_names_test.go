//go:build integration

package integration

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// deprecatedPairs returns each old name that bobbin knows, with its new one.
func deprecatedPairs(t *testing.T) (pairs [][]string) {
	t.Helper()
	for line := range strings.Lines(readFile(t, projectRoot+"/conf/deprecated.txt")) {
		if !strings.HasPrefix(line, "#") {
			pairs = append(pairs, strings.Fields(line))
		}
	}
	return pairs
}

// harmlessValues has a value that leaves a job running, for the first pattern that a new name matches.
// Without one the pair cannot be tried: the job sets it itself, or any value needs Java or a server.
var harmlessValues = [][2]string{
	{`^(fs.defaultFS|net.topology.node|.*notification.url|.*\.cache\.|.*classpath\.(files|archives)|.*\.jar$|.*(in|out)putdir|.*\.(local|working|output)\.dir)`, ""},
	{`^mapreduce\.(job\.(id|user|skiprecords|(map|reduce|combine|partitioner|(in|out)putformat)\.class)|task\.(id|attempt|ismap|partition)|map\.input)`, ""},
	{`pathFilter|output\.(key|value)\.class|genericoptionsparser|jobtracker.address`, ""},
	{`output.filter|compress\.type|priority`, ""}, // read with their blanks
	{`^yarn.client`, ""},                          // known only to a JVM that has talked to YARN
	{`textoutputformat`, "\t"},
	{`comparator\.class`, "org.apache.hadoop.io.Text$Comparator"},
	{`codec`, "org.apache.hadoop.io.compress.GzipCodec"},
	{`\.(compress|speculative|enabled|recursive|profile|failedtasks|auto-incr|first)$`, "false"},
	{`needed`, "true"},
	{`\.percent$|completedmaps|slowtask|cap-running`, "0.5"},
	{`options`, "-k1"},
	{`\.env$`, "A=1"},
	{`umask`, "022"},
	{`log.level`, "INFO"},
	{`skip\.max`, "0"},
	{`size|bytes|maxlength`, "1048576"},
	{`\.(maps|reduces)$`, "1"},
	{``, "50"},
}

// clientActsOn matches properties whose new name wins where it counts, which TestOracleSiteFilesAndOldNames
// shows by the splits. bobbin's tasks see that value, and Hadoop's may see the other.
var clientActsOn = regexp.MustCompile(`^mapreduce\.(client|input\.fileinputformat)\.`)

// Of a property's two names the same one must win with both engines. One name gets a value with a
// blank after it, which means the same and shows in a task's environment.
func TestOracleEveryOldNameBesideItsNew(t *testing.T) {
	var settings, names []string
	for _, pair := range deprecatedPairs(t) {
		value := harmlessValues[slices.IndexFunc(harmlessValues, func(row [2]string) bool { return regexp.MustCompile(row[0]).MatchString(pair[1]) })][1]
		if value == "" {
			continue
		}
		settings, names = append(settings, pair[0]+"="+value+" ", pair[1]+"="+value), append(names, pair[1])
	}
	reversed := slices.Clone(settings)
	slices.Reverse(reversed)
	with := func(option string, settings []string) (args []string) {
		for _, setting := range settings {
			args = append(args, option, setting)
		}
		return args
	}
	for name, c := range map[string]struct{ args, site []string }{
		"-D":                  {args: with("-D", settings)},
		"-D, reversed":        {args: with("-D", reversed)},
		"-jobconf":            {args: with("-jobconf", settings)},
		"-jobconf with files": {args: append([]string{"-files", "in"}, with("-jobconf", reversed)...)},
		"a site's file":       {site: reversed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := siteFolder(t, map[string]string{"mapred-site.xml": siteProperties(c.site...), "hdfs-site.xml": siteProperties(c.site...)})
			here := invocation{
				Dir: folderWith(t, map[string]string{"show.sh": printEnvironment, "in": "x"}),
				Env: append(localEnv(), "CLASSPATH="+site, "HADOOP_CONF_DIR="+site),
			}
			run := func(output string, program ...string) map[string]string {
				here.Run(t, program[0], slices.Concat(program[1:], c.args, []string{"-input", "in", "-output", output, "-mapper", "./show.sh M"})...).OK(t)
				return variables(readFile(t, filepath.Join(here.Dir, output, "part-00000")))
			}
			want, got := run("want", clusterScript, "--local", "streaming"), run("got", bobbinBinary(t), "streaming")
			for _, property := range names {
				key := "M " + variableFor(property)
				if clientActsOn.MatchString(property) && c.site == nil && !slices.Contains(c.args, "-files") {
					want[key] = strings.TrimSpace(want[key])
				}
				if got[key] != want[key] || want[key] == "" {
					t.Errorf("%s is %q, and with the stock jar %q", property, got[key], want[key])
				}
			}
		})
	}
}
