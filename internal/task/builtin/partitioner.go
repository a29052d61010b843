package builtin

import (
	"fmt"
	"math"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
	"bobbin/internal/task/keyfield"
)

const (
	partitionerProperty        = "mapred.partitioner.class"
	partitionerOptionsProperty = "mapreduce.partition.keypartitioner.options"
	partitionFieldsProperty    = "num.key.fields.for.partition"
)

// A Partitioner chooses which of n reducers gets a key.
type Partitioner interface {
	Partition(key []byte, n int) (int, error)
}

// NewPartitioner returns the job's partitioner for keys of a kind. Only TotalOrderPartitioner calls
// open. If open is nil the settings are checked, but that partitioner cannot be used.
func (s *Settings) NewPartitioner(kind writable.Kind, open OpenFunc) (Partitioner, error) {
	switch class := s.partitioner; {
	case s.reduces <= 1: // MapTask does not even load the class
		return onePartition{}, nil
	case class == "" || class == libPackage+"HashPartitioner" || class == partitionPackage+"HashPartitioner":
		return hashPartitioner{kind}, nil
	case isKeyFieldClass(class, "Partitioner"):
		return &fieldPartitioner{spec: s.partitionFields, kind: kind}, nil
	case isTotalOrderClass(class):
		return s.newRangePartitioner(kind, open)
	default:
		return nil, needsJava("partitioner", class)
	}
}

func readPartitionFields(r *conf.Reader) *keyfield.Spec {
	if r.String(partitionFieldsProperty, "") == "" {
		return readKeyFields(r, partitionerOptionsProperty)
	}
	options := ""
	if n := r.Int(partitionFieldsProperty, 0); n > 0 {
		options = fmt.Sprintf("-k1,%d", n)
	}
	return parseKeyFields(r, partitionFieldsProperty, options)
}

func bucket(hash int32, n int) int { return int(uint32(hash&math.MaxInt32) % uint32(n)) }

type onePartition struct{}

func (onePartition) Partition([]byte, int) (int, error) { return 0, nil }

type hashPartitioner struct{ kind writable.Kind }

func (p hashPartitioner) Partition(key []byte, n int) (int, error) {
	return bucket(p.kind.Hash(key), n), nil
}

type fieldPartitioner struct {
	spec *keyfield.Spec
	kind writable.Kind
	text stringer
}

func (p *fieldPartitioner) Partition(key []byte, n int) (int, error) {
	text := p.text.of(p.kind, key)
	if p.spec.Empty() {
		return bucket(stringHash(text), n), nil
	}
	return bucket(p.spec.Hash(text), n), nil
}

// PartitionFields returns the function that appends, as text, what a partitioner reads of a key. It is
// nil if that is the whole key.
func PartitionFields(partitioner Partitioner) func(dst, key []byte) []byte {
	p, byFields := partitioner.(*fieldPartitioner)
	if !byFields || p.spec.Empty() {
		return nil
	}
	return func(dst, key []byte) []byte { return p.spec.AppendParts(dst, p.text.of(p.kind, key)) }
}
