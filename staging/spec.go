// Package staging gets a job to where it runs: the files and archives that it ships, the binary
// that runs it, and the [Spec] that describes it.
//
// [Find] checks what a job ships. For a cluster, a [Cache] uploads whatever is not in HDFS yet and
// YARN localizes it; on one machine, [Localize] does as YARN would. [Link] then gives each attempt
// its own working folder with the names that the user chose.
package staging

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// specVersion is the version of the spec format that this package writes.
const specVersion = 1

// maxSpecBytes is about two million splits.
const maxSpecBytes = 1 << 30

// Spec is everything that a master needs to run a job. It holds no token and no secret of ours.
type Spec struct {
	Version   int       `json:"version"`
	JobID     string    `json:"job"`
	User      string    `json:"user"`
	Submitted time.Time `json:"submitted"`
	Record    string    `json:"record"` // the folder of the job's record

	Props    *conf.Config   `json:"properties"` // with input and output paths qualified
	Splits   []hdfsio.Split `json:"splits,omitempty"`
	Shipped  []Resource     `json:"shipped,omitempty"`
	Binaries []Resource     `json:"binaries,omitempty"` // bobbin itself, for each kind of processor

	Racks        map[string]string `json:"racks,omitempty"`         // by host, for placing maps
	ShuffleTrust []byte            `json:"shuffle_trust,omitempty"` // PEM, when the shuffle service uses TLS
	// Scratch are a local job's own folders, named here so that they can be removed after its process has died.
	Scratch []string `json:"scratch,omitempty"`
	// JavaArgs is set when Hadoop's own streaming jar is to run the job, with these arguments.
	JavaArgs []string `json:"java_args,omitempty"`
	// LibJars are that job's. These, and its shipped files, have no time if only Java can read them.
	LibJars []Resource `json:"lib_jars,omitempty"`
	// KeepOutput says that the output folder may be older than that job, so none of it is cleaned up.
	KeepOutput bool `json:"keep_output,omitempty"`
}

// Write stores the spec in a new file that only its owner can read.
func (s *Spec) Write(files hdfsio.FS, path string) error {
	s.Version = specVersion
	file, err := files.Create(path, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(json.NewEncoder(file).Encode(s), file.Close())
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
