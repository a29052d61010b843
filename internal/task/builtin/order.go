package builtin

import (
	"fmt"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
	"bobbin/internal/task/keyfield"
)

const (
	comparatorProperty        = "mapreduce.job.output.key.comparator.class"
	comparatorOptionsProperty = "mapreduce.partition.keycomparator.options"
	keySeparatorProperty      = "mapreduce.map.output.key.field.separator"
)

// An Order says how keys sort. Different keys may have the same sort key; they are still different
// groups to a reducer.
type Order interface {
	// AppendSortKey appends bytes whose plain order is the key's.
	AppendSortKey(dst, key []byte) ([]byte, error)
}

// NewOrder returns the job's order for keys of a kind, or nil if that is their plain byte order.
func (s *Settings) NewOrder(kind writable.Kind) (Order, error) {
	switch class := s.comparator; {
	case isKeyFieldClass(class, "Comparator"):
		spec := s.sortFields
		if kind != writable.Text {
			return &serializedFieldOrder{spec: spec, kind: kind}, nil
		}
		if spec.Empty() {
			return nil, nil
		}
		return fieldOrder{spec}, nil
	case class == "" || class == kind.Class()+"$Comparator":
		return naturalOrderOf(kind), nil
	case class == writable.Long.Class()+"$DecreasingComparator" && kind == writable.Long:
		return fallingOrder{}, nil
	default:
		return nil, needsJava("comparator", class)
	}
}

func isKeyFieldClass(class, role string) bool {
	return class == libPackage+"KeyFieldBased"+role || class == partitionPackage+"KeyFieldBased"+role
}

func readKeyFields(r *conf.Reader, property string) *keyfield.Spec {
	return parseKeyFields(r, property, r.Raw(property, ""))
}

func parseKeyFields(r *conf.Reader, property, options string) *keyfield.Spec {
	separator := r.Raw(keySeparatorProperty, "\t")
	if separator == "" {
		r.Reject(keySeparatorProperty, "at least one character")
	}
	spec, err := keyfield.Parse(options, separator)
	if err != nil {
		r.Reject(property, fmt.Sprintf("a list of key fields, and %v", err))
	}
	return spec
}

type naturalOrder struct{ kind writable.Kind }

func naturalOrderOf(kind writable.Kind) Order {
	if kind.SortsAsBytes() {
		return nil
	}
	return naturalOrder{kind}
}

func (o naturalOrder) AppendSortKey(dst, key []byte) ([]byte, error) {
	return o.kind.AppendSortKey(dst, key), nil
}

type fallingOrder struct{}

func (fallingOrder) AppendSortKey(dst, key []byte) ([]byte, error) {
	return writable.AppendLong(dst, writable.Long.Integer(key)^(1<<63-1)), nil
}

type fieldOrder struct{ spec *keyfield.Spec }

func (o fieldOrder) AppendSortKey(dst, key []byte) ([]byte, error) {
	return o.spec.AppendSortKey(dst, key), nil
}

// serializedFieldOrder matches KeyFieldBasedComparator on keys that are not Text: it reads their
// serialized bytes as if they were.
type serializedFieldOrder struct {
	spec       *keyfield.Spec
	kind       writable.Kind
	serialized []byte
}

func (o *serializedFieldOrder) AppendSortKey(dst, key []byte) ([]byte, error) {
	o.serialized = o.kind.AppendSerialized(o.serialized[:0], key)
	text := o.serialized
	if len(text) > 0 {
		text = text[min(len(text), writable.VIntSize(text[0])):]
	}
	if o.spec.Empty() {
		return append(dst, text...), nil
	}
	return o.spec.AppendSortKey(dst, text), nil
}
