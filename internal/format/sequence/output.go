package sequence

import (
	"fmt"
	"strings"

	"bobbin/conf"
	"bobbin/internal/format/codec"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

type output struct {
	codec                *codec.Codec // nil without compression
	inBlocks             bool
	blockSize            int
	raw                  bool
	keyClass, valueClass string // what a file of raw records claims to hold
}

// NewOutput returns the format that serializes each record.
func NewOutput(r *conf.Reader, compression stream.Compression) (stream.Output, error) {
	return readCompression(output{}, r, compression)
}

// NewBinaryOutput returns the format for records that are serialized already.
func NewBinaryOutput(r *conf.Reader, compression stream.Compression) (stream.Output, error) {
	const prefix = "mapreduce.output.seqbinaryoutputformat."
	return readCompression(output{raw: true, keyClass: r.String(prefix+"key.class", ""), valueClass: r.String(prefix+"value.class", "")}, r, compression)
}

func readCompression(out output, r *conf.Reader, compression stream.Compression) (stream.Output, error) {
	const property = "mapreduce.output.fileoutputformat.compress.type"
	c, err := compression()
	if c == nil && err == nil {
		return out, nil
	}
	switch kind := strings.ToUpper(r.String(property, "RECORD")); kind {
	case "NONE":
		return out, nil
	case "RECORD", "BLOCK":
		out.codec, out.inBlocks, out.blockSize = c, kind == "BLOCK", r.Int("io.seqfile.compress.blocksize", 1_000_000)
	default:
		r.Reject(property, "NONE, RECORD or BLOCK")
	}
	return out, err
}

func (out output) Check(key, value writable.Kind) error {
	isBinary := func(k writable.Kind) bool { return k == writable.Bytes || k == writable.TypedBytes }
	if out.raw && (!isBinary(key) || !isBinary(value)) {
		return fmt.Errorf("SequenceFileAsBinaryOutputFormat needs BytesWritable but gets %v and %v; use -io rawbytes", key, value)
	}
	return nil
}
