package pipeline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/sys/lazy"
)

// maxNamedInputs is how many input files an origin lists. More have one digest together.
const maxNamedInputs = 20_000

// makings are what goes into one step's job. Unlike a recipe, they are the same on any machine and in any checkout.
type makings struct {
	Step     string            `json:"step"`
	Inputs   map[string]string `json:"inputs,omitempty"`   // size and time, by path
	Shipped  map[string]string `json:"shipped,omitempty"`  // the content's digest, by the name that tasks see
	Scripts  map[string]string `json:"scripts,omitempty"`  // the same, of namedFiles
	Settings map[string]string `json:"settings,omitempty"` // digests, since a command may be more private than its output
}

var (
	// incidental are the starts of properties that say where and how fast a job runs, or that count by what they name.
	incidental = []string{
		"fs.", "dfs.", "hadoop.", "ipc.", "yarn.", "tmpfiles", "tmparchives", "tmpjars", "bobbin.python.requirements",
		"bobbin.cache.", "bobbin.executors", "bobbin.gateway", "bobbin.java.", "bobbin.kerberos.", "bobbin.master.", "bobbin.records.", "bobbin.shared.", "bobbin.small.", "bobbin.worker.",
		"mapreduce.am.", "mapreduce.client.", "mapreduce.cluster.", "mapreduce.framework.", "mapreduce.jobhistory.", "mapreduce.jobtracker.", "mapreduce.shuffle.",
		"mapreduce.job.acl-", "mapreduce.job.credentials.", "mapreduce.job.end-notification.", "mapreduce.job.name", "mapreduce.job.priority", "mapreduce.job.queuename",
		"mapreduce.job.running.", "mapreduce.job.tags", "mapreduce.task.io.", "mapreduce.task.timeout",
		"mapreduce.input.fileinputformat.inputdir", "mapreduce.output.fileoutputformat.outputdir",
	}
	// incidentalToTasks follow mapreduce.map. and mapreduce.reduce.
	incidentalToTasks = []string{"memory.", "cpu.", "resource.", "java.opts", "maxattempts", "speculative", "shuffle.", "debug.", "node-label"}
	// shaping are the only properties of a site's that count, so that its next upgrade does not rebuild all history.
	shaping = []string{
		"bobbin.csv.", "bobbin.input.", "bobbin.output.", "stream.", "textinputformat.", "mapreduce.input.", "mapreduce.output.", "mapreduce.partition.", "mapreduce.job.reduces",
	}
)

func startsWithAny(name string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) })
}

// settings returns the properties that may bear on a step's result. A secret has only its name there, since
// readers of an origin could try guesses against a digest.
func (s *step) settings() map[string]string {
	props, _ := s.template.Props.Withhold()
	settings := map[string]string{}
	for name, value := range props.All() {
		if command, err := url.QueryUnescape(value); err == nil && strings.HasSuffix(name, ".streamprocessor") {
			value = command
		}
		ofTasks := strings.TrimPrefix(strings.TrimPrefix(name, "mapreduce.map."), "mapreduce.reduce.")
		switch {
		case props.Source(name) == conf.SourceDefault, props.FromSite(name) && !startsWithAny(name, shaping):
		case startsWithAny(name, incidental), ofTasks != name && startsWithAny(ofTasks, incidentalToTasks):
		default:
			settings[name] = s.portable(value)
		}
	}
	return settings
}

var endsInPath = lazy.Pattern{Text: `/[^\s"'=,:;#()<>|&]*[^\s"'=,:;#/()<>|&]$`}

// portable writes the job file's folder as a dot.
func (s *step) portable(text string) string {
	dir := strings.TrimSuffix(filepath.ToSlash(s.template.StartDir), "/") + "/"
	if dir == "/" {
		return text
	}
	parts := strings.Split(text, dir)
	text = parts[0]
	for _, part := range parts[1:] {
		if endsInPath.Get().MatchString(text) { // /etl is not the /etl of /data/etl
			text += dir + part
		} else {
			text += "./" + part
		}
	}
	return text
}

func shortDigest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (r *run) makingsOf(s *step, named namedFiles) (made makings, err error) {
	made = makings{Step: s.Name, Settings: s.settings(), Scripts: s.scripts(named)}
	if len(s.template.Requirements) > 0 {
		if made.Settings["requirements"], err = requirementsDigest(s.template); err != nil {
			return made, err
		}
	}
	for _, archive := range s.template.Archives { // the same bytes under "files" are not unpacked
		made.Settings["archive "+archive.Link] = ""
	}
	for name, value := range made.Settings {
		made.Settings[name] = shortDigest(value)
	}
	if made.Inputs, err = r.stampInputs(s); err != nil {
		return made, err
	}
	made.Shipped, err = r.digestShipped(s)
	return made, err
}

func (s *step) scripts(named namedFiles) map[string]string {
	scripts := map[string]string{}
	for path, held := range named {
		scripts[s.portable(filepath.ToSlash(path))] = held.SHA256
	}
	return scripts
}

func (r *run) stampInputs(s *step) (map[string]string, error) {
	inputs := slices.Clone(s.inputs)
	for _, source := range s.sources {
		if source.output != "" {
			inputs = append(inputs, conf.QuoteGlob(source.output))
		}
	}
	for _, output := range s.mentioned {
		inputs = append(inputs, conf.QuoteGlob(output))
	}
	if len(inputs) == 0 {
		return nil, nil
	}
	files, err := r.list(s, inputs...)
	if errors.As(err, new(*conf.NeedsJavaError)) {
		return map[string]string{"that only Hadoop can list": newToken()}, nil
	} else if err != nil {
		return nil, hdfsio.HintLocal(r.FS, err, s.Inputs, s.template.StartDir)
	}
	root, err := r.FS.Qualify("/")
	stamps := map[string]string{}
	for _, file := range files {
		path := file.Path
		if rest, onDefault := strings.CutPrefix(path, root); onDefault {
			path = "/" + rest
		}
		stamps[s.portable(s.secrets.Mask(path))] += fmt.Sprintf("%d@%d;", file.Size, file.ModTime.UnixNano()) // one may be read twice
	}
	if len(stamps) > maxNamedInputs {
		stamps = map[string]string{fmt.Sprintf("of over %d files", maxNamedInputs): shortDigest(fmt.Sprint(stamps))}
	}
	return stamps, err
}

func (r *run) digestShipped(s *step) (map[string]string, error) {
	tops := map[string]hdfsio.Info{}
	for _, shipped := range slices.Concat(s.template.Files, s.template.Archives) {
		top, err := r.FS.Stat(shippedPath(shipped.Path))
		if err != nil {
			return nil, cannotShip(err)
		}
		tops[shipped.Link] = top
	}
	for _, pattern := range s.template.LibJars {
		jars, _ := hdfsio.Glob(r.FS, shippedPath(pattern)) // the job reports what is wrong
		for _, jar := range jars {
			tops[hdfsio.Base(jar.Path)] = jar
		}
	}
	files := map[string]hdfsio.Info{}
	for link, top := range tops {
		err := walk(r.FS, top, func(name string, info hdfsio.Info) {
			if !info.Dir && !strings.Contains(name, "/__pycache__/") && !strings.Contains(name+"/", "/.git/") { // no two checkouts agree on those
				files[link+name] = info
			}
		})
		if err != nil {
			return nil, err
		}
	}
	digests := map[string]string{}
	for name, file := range files {
		digest, err := r.contentDigest(file)
		if err != nil {
			return nil, cannotShip(err)
		}
		digests[name] = digest
	}
	return digests, nil
}

func (b *batch) contentDigest(info hdfsio.Info) (string, error) {
	key := info.Path + " " + info.Version()
	if known, ok := b.contents.Load(key); ok {
		return known.(string), nil
	}
	if info.Flaw != 0 { // opening a pipe would block
		return "unreadable", nil
	}
	file, err := b.FS.Open(info.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return "", err
	}
	digest := fmt.Sprintf("%x", sum.Sum(nil))
	b.contents.Store(key, digest)
	return digest, nil
}

// differences words how the present makings of a step differ from earlier ones.
func (s *step) differences(then, now makings) (all []string) {
	compare := func(kind string, then, now map[string]string) {
		names := slices.AppendSeq(slices.Collect(maps.Keys(then)), maps.Keys(now))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			change := "has changed"
			switch {
			case then[name] == now[name]:
				continue
			case then[name] == "":
				change = "is new"
			case now[name] == "":
				change = "is gone"
			}
			if rest, ok := strings.CutPrefix(name, "./"); ok {
				name = filepath.Join(s.template.StartDir, rest)
			}
			all = append(all, kind+" "+name+" "+change)
		}
	}
	compare("input", then.Inputs, now.Inputs)
	compare("file", then.Shipped, now.Shipped)
	compare("setting", then.Settings, now.Settings)
	if all == nil { // a script is often shipped too
		// One that was not there then is something that the job writes.
		scripts := maps.Clone(now.Scripts)
		maps.DeleteFunc(scripts, func(path, _ string) bool { return then.Scripts[path] == "" })
		compare("script", then.Scripts, scripts)
	}
	return all
}
