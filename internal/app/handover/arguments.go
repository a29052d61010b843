package handover

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/hadoop/classes"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
	"bobbin/staging"
)

// Args gives the options that StreamJob insists on, or whose properties it would overwrite. The
// rest of the job, its commands included, is in the properties already and reaches the jar in a file.
func Args(job *conf.Job) []string {
	var args []string
	for _, input := range job.Inputs {
		args = append(args, "-input", input)
	}
	format, lazy := outputFormat(job)
	args = append(args, "-output", job.Output, "-inputformat", job.Props.Get(inputFormatProperty), "-outputformat", format)
	if lazy {
		args = append(args, "-lazyOutput")
	}
	options, _ := sortVariables(job)
	for _, variable := range options {
		args = append(args, "-cmdenv", variable)
	}
	return args
}

var plainName = lazy.Pattern{Text: `^\w+$`}

// sortVariables says how each -cmdenv variable is to reach the tasks. PipeMapRed would cut an option
// at its first blank, and `ps` would show a secret in one. A property of the variable's name reaches
// the environment as well, and has neither fault.
func sortVariables(job *conf.Job) (options []string, asProperties map[string]string) {
	asProperties = map[string]string{}
	stored, _ := job.Props.Withhold()
	storedList := " " + stored.Get("stream.addenvironment") + " "
	for _, variable := range job.Env {
		name, value, _ := strings.Cut(variable, "=")
		options = slices.DeleteFunc(options, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") })
		switch holdsSecret := !strings.Contains(storedList, " "+variable+" "); {
		case variable == "HADOOP_ROOT_LOGGER=": // StreamJob begins with this one
		case job.Props.Source(name) == conf.SourceSecret, name == pythonPath && hasPackages(job):
		case plainName.Get().MatchString(name) && (holdsSecret || strings.Contains(value, " ")):
			asProperties[name] = value
		default:
			options = append(options, variable)
		}
	}
	return options, asProperties
}

// redactedProperties keeps the secrets out of the copy of the job that the history server keeps and shows.
func redactedProperties(job *conf.Job, variables map[string]string) string {
	names := append(job.Props.Read().List(conf.RedactedProperty), slices.Sorted(maps.Keys(variables))...)
	stored, _ := job.Props.Withhold()
	for name, value := range job.Props.All() {
		if without, _ := stored.Lookup(name); without != value {
			names = append(names, conf.Aliases(name)...)
		}
	}
	return strings.Join(names, ",")
}

const (
	inputFormatProperty  = "mapred.input.format.class"
	outputFormatProperty = "mapred.output.format.class"
	lazyFormatProperty   = "mapreduce.output.lazyoutputformat.outputformat"
)

// outputFormat looks through LazyOutputFormat to the class that writes.
func outputFormat(job *conf.Job) (class string, lazy bool) {
	class, inner := job.Props.Get(outputFormatProperty), job.Props.Get(lazyFormatProperty)
	if class == classes.LazyOutput && inner != "" {
		return inner, true
	}
	return class, false
}

// ChecksOwnOutput reports whether the job's output format is the user's, which alone knows whether
// the output may exist already.
func ChecksOwnOutput(job *conf.Job) bool {
	class, _ := outputFormat(job)
	return !strings.HasPrefix(class, "org.apache.hadoop.mapred.") && !classes.OwnOutput(class)
}

// withheld are the properties that the jar works out itself, or that name the client's own files.
var withheld = []string{
	"user.name", "mapreduce.job.user.name", "mapreduce.job.id", "stream.addenvironment", "stream.tmpdir",
	"mapreduce.input.fileinputformat.inputdir", "mapreduce.job.credentials.binary",
	"tmpfiles", "tmparchives", "tmpjars", "mapreduce.job.cache.files", "mapreduce.job.cache.archives",
}

// properties is the job as the jar is to see it, wherever that runs.
func properties(spec *staging.Spec, job *conf.Job) map[string]string {
	props := map[string]string{}
	if scheme := fspath.Parse(job.Output).Scheme; scheme == "hdfs" || scheme == "viewfs" || scheme == "file" {
		// Version 2 shows each task's files before the job has succeeded.
		props["mapreduce.fileoutputcommitter.algorithm.version"] = "1"
	}
	for name := range spec.Props.All() {
		if spec.Props.Source(name) != conf.SourceDefault && !slices.Contains(withheld, name) && !strings.HasPrefix(name, "bobbin.") {
			props[name] = spec.Props.Unexpanded(name)
		}
	}
	// -files and -archives would undo the escapes in these lists before reading them as URIs.
	for _, resource := range spec.Shipped {
		list := "tmpfiles"
		if resource.Unpack {
			list = "tmparchives"
		}
		props[list] = strings.TrimPrefix(props[list]+","+uri(resource.Path, resource.Link), ",")
	}
	keepInputName(props, spec, job)
	_, variables := sortVariables(job)
	maps.Copy(props, variables)
	if hasPackages(job) {
		props[pythonPath] = packagesPath(job)
	}
	if names := redactedProperties(job, variables); names != "" {
		props[conf.RedactedProperty] = names
	}
	props["mapreduce.job.name"] = job.ShownName()
	props["mapreduce.client.output.filter"] = "FAILED"
	props["mapreduce.client.progressmonitor.pollinterval"] = "500"
	return props
}

// uri writes a path as one item of a list of URIs.
func uri(path, fragment string) string {
	p := fspath.Parse(path)
	text := p.Scheme + "://" + p.Authority + (&url.URL{Path: p.Name, Fragment: fragment}).String()
	return strings.ReplaceAll(text, ",", "%2C")
}

// genericArgs stores the properties in dir, and gives the options that must come first.
func genericArgs(dir string, props map[string]string, libJars []string) ([]string, error) {
	// Under this name it also configures the login, on a node that has no such file of its own.
	file := filepath.Join(dir, "core-site.xml")
	args := []string{"-conf", file}
	if len(libJars) > 0 {
		uris := make([]string, len(libJars))
		for i, jar := range libJars {
			if uris[i] = jar; filepath.IsAbs(jar) {
				uris[i] = uri("file:"+jar, "")
			}
		}
		args = append(args, "-libjars", strings.Join(uris, ","))
	}
	return args, os.WriteFile(file, configurationXML(props), 0o600)
}

func configurationXML(props map[string]string) []byte {
	// Only XML 1.1 can hold the control characters that jobs use as separators.
	out := bytes.NewBufferString("<?xml version=\"1.1\" encoding=\"UTF-8\"?>\n<configuration>\n")
	element := func(tag, text string) {
		fmt.Fprintf(out, "<%s>", tag)
		for _, r := range text {
			if r < ' ' || r >= 0x7f && r <= 0x9f || r == '\u2028' {
				fmt.Fprintf(out, "&#%d;", r)
			} else {
				_ = xml.EscapeText(out, []byte(string(r))) // a Buffer takes everything
			}
		}
		fmt.Fprintf(out, "</%s>", tag)
	}
	for _, name := range slices.Sorted(maps.Keys(props)) {
		out.WriteString("<property>")
		element("name", name)
		element("value", props[name])
		out.WriteString("</property>\n")
	}
	out.WriteString("</configuration>\n")
	return out.Bytes()
}
