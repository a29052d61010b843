// Package staging gets a job to where it runs: the files and archives that it ships, the binary
// that runs it, and the [Spec] that describes it.
//
// [Find] checks what a job ships. For a cluster, a [Cache] uploads whatever is not in HDFS yet and
// YARN localizes it; on one machine, [Localize] does as YARN would. A [Layout] then gives each
// attempt its own working folder with the names that the user chose.
package staging

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// specVersion is the version of the spec format that this package writes. Version 1 kept the user's
// secrets, and knew no versions of input files.
const specVersion = 2

// maxSpecBytes is about two million splits.
const maxSpecBytes = 1 << 30

// Spec is everything that a master needs to run a job. As it is stored, it holds no token or secret.
type Spec struct {
	Version int     `json:"version"`
	JobID   ids.Job `json:"job"`
	// Application is set if other jobs may share it. Its first job has its number.
	Application ids.App   `json:"application,omitzero"`
	User        string    `json:"user"`
	Submitted   time.Time `json:"submitted"`
	Record      string    `json:"record"` // the folder of the job's record

	Props *conf.Config `json:"properties"` // with input and output paths qualified
	// Withheld names the secrets that [Spec.Restore] has yet to put back.
	Withheld []string       `json:"withheld,omitempty"`
	Splits   []hdfsio.Split `json:"splits,omitempty"`
	Shipped  []Resource     `json:"shipped,omitempty"`
	Binaries []Resource     `json:"binaries,omitempty"` // bobbin itself, for each kind of processor

	// Destination is the output that the user named, if the job writes in its record for a client to fetch.
	Destination string `json:"destination,omitempty"`

	Racks        map[string]string `json:"racks,omitempty"`         // by host, for placing maps
	ShuffleTrust []byte            `json:"shuffle_trust,omitempty"` // PEM, when the shuffle service uses TLS
	// Scratch are a local job's own folders, named here so that they can be removed after its process has died.
	Scratch []string `json:"scratch,omitempty"`
	// StartDir is where the job was started, which a local job's tasks see. A sample has none.
	StartDir string `json:"start_dir,omitempty"`
	// JavaArgs is set when Hadoop's own streaming jar is to run the job, with these arguments.
	JavaArgs []string `json:"java_args,omitempty"`
	// LibJars are that job's. These, and its shipped files, have no time if only Java can read them.
	LibJars []Resource `json:"lib_jars,omitempty"`
	// InputTree, if set, is where that job finds its local input: see [Cache.KeepTree].
	InputTree string `json:"input_tree,omitempty"`
	// KeepOutput says that the output folder may be older than that job, so none of it is cleaned up.
	KeepOutput bool `json:"keep_output,omitempty"`
	// Survey is set if the application is to run no job, but to look at its node.
	Survey *Survey `json:"survey,omitempty"`
}

// Survey says what to look for, and where to leave the report.
type Survey struct {
	Report  string   `json:"report"`
	Label   string   `json:"label,omitempty"`
	Pythons []string `json:"pythons,omitempty"`
}

// App is the application that runs the job.
func (s *Spec) App() ids.App { return cmp.Or(s.Application, ids.App(s.JobID)) }

// Shared reports whether other jobs may run in the same application.
func (s *Spec) Shared() bool { return s.Application != ids.App{} }

// Localized returns what a node must fetch before it starts one of the job's containers, each thing once.
func (s *Spec) Localized() []Resource {
	own := s.Shipped
	if s.JavaArgs != nil { // a launcher runs no task, and has no use for a jar that only Java can read
		own = slices.DeleteFunc(slices.Clone(s.LibJars), func(jar Resource) bool { return jar.ModTime.IsZero() })
	}
	seen := map[Source]bool{}
	return slices.DeleteFunc(slices.Concat(s.Binaries, own), func(resource Resource) bool {
		again := seen[resource.Source()]
		seen[resource.Source()] = true
		return again
	})
}

// LocalizedBytes is the size of all that, before any is unpacked. A node may have some in its cache.
func (s *Spec) LocalizedBytes() (total int64) {
	for _, resource := range s.Localized() {
		total += resource.Size
	}
	return total
}

// Status is that of the job before it has started.
func (s *Spec) Status(job *conf.Job) stat.Status {
	version := stat.Version
	if s.Version == 1 {
		version = 1 // the two came together
	}
	status := stat.Status{
		Version: version, JobID: s.JobID, Application: s.Application, Name: job.ShownName(), User: s.User, Output: new(conf.Secrets).Mask(job.Output),
		State: stat.Waiting, Submitted: s.Submitted, Maps: len(s.Splits), Reduces: job.Reduces,
		HandedOver: s.JavaArgs != nil,
	}
	if s.Destination != "" {
		status.Output, status.Unfetched = s.Destination, status.Output
	}
	return status
}

// Write stores the spec in a new file that only its owner can read, and returns the secrets that it
// has left out.
func (s *Spec) Write(files hdfsio.FS, path string) (secrets map[string]string, err error) {
	stored := *s
	stored.Props, secrets = s.Props.Withhold(stored.ownTexts()...)
	stored.Version, stored.Withheld = specVersion, slices.Sorted(maps.Keys(secrets))
	return secrets, files.Put(path, hdfsio.PutOptions{Perm: 0o600, Once: true}, func(w io.Writer) error { return json.NewEncoder(w).Encode(stored) })
}

// Secrets returns those that Write leaves out.
func (s *Spec) Secrets() map[string]string {
	spare := *s
	_, secrets := s.Props.Withhold(spare.ownTexts()...)
	return secrets
}

// Restore puts back the secrets that Write left out.
func (s *Spec) Restore(secrets map[string]string) error {
	for _, name := range s.Withheld {
		if _, given := secrets[name]; !given {
			return fmt.Errorf("the job's secret %s did not come with it", name)
		}
	}
	s.Props.Restore(secrets, s.ownTexts()...)
	s.Withheld = nil
	return nil
}

// ownTexts returns the user's texts outside the properties, in lists that no other spec shares.
func (s *Spec) ownTexts() (texts []*string) {
	s.JavaArgs, s.Shipped, s.LibJars, s.Splits = slices.Clone(s.JavaArgs), slices.Clone(s.Shipped), slices.Clone(s.LibJars), slices.Clone(s.Splits)
	texts = append(texts, &s.StartDir, &s.Destination)
	for i := range s.JavaArgs {
		texts = append(texts, &s.JavaArgs[i])
	}
	for _, resources := range [][]Resource{s.Shipped, s.LibJars} {
		for i := range resources {
			texts = append(texts, &resources[i].Path)
		}
	}
	for i := range s.Splits {
		s.Splits[i].Parts = slices.Clone(s.Splits[i].Parts)
		for j := range s.Splits[i].Parts {
			texts = append(texts, &s.Splits[i].Parts[j].Path)
		}
	}
	return texts
}

// LoadSpec reads what Write has stored.
func LoadSpec(files hdfsio.FS, path string) (*Spec, error) {
	file, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	spec, err := ReadSpec(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

// ReadSpec reads a spec of this version or an earlier one.
func ReadSpec(r io.Reader) (*Spec, error) {
	var spec Spec
	err := json.NewDecoder(io.LimitReader(r, maxSpecBytes)).Decode(&spec)
	switch {
	case spec.Version > specVersion:
		return nil, fmt.Errorf("the job spec has version %d, and this bobbin reads up to %d: upgrade bobbin", spec.Version, specVersion)
	case err != nil:
		return nil, fmt.Errorf("cannot read the job spec: %w", err)
	case spec.Version < 1 || spec.Props == nil:
		return nil, fmt.Errorf("cannot read the job spec: it has no version or no properties")
	}
	return &spec, nil
}
