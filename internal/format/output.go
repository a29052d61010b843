package format

import (
	"fmt"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format/codec"
	"bobbin/internal/hadoop/writable"
)

const (
	compressProperty  = "mapreduce.output.fileoutputformat.compress"
	trailingProperty  = "bobbin.output.trailing.separator"
	byKeyProperty     = "bobbin.output.by.key"
	inputLegsProperty = "mapred.outputformat.numOfTrailingLegs"
)

// An Output is a job's output format with its settings.
type Output struct {
	container container
	codec     *codec.Codec // nil without compression
	lazy      bool         // a task that writes nothing leaves no file
	byKey     bool
	inputLegs int // how many names from the end of the input's path name the output

	separator []byte
	trailing  bool // an empty value still gets the separator

	inBlocks             bool
	blockSize            int
	keyClass, valueClass string // what a file of raw records claims to hold
}

type container int

const (
	textFile container = iota
	sequenceFile
	rawSequenceFile
	noFile
)

// A Target says where one attempt's output goes, and what it holds.
type Target struct {
	Dir        string // exists
	Partition  int
	InputPath  string // of a map in a job without reducers; else empty
	Key, Value writable.Kind
}

// NewOutput compiles the job's output format. A class that is not built in gives a *conf.NeedsJavaError.
func NewOutput(job *conf.Job) (*Output, error) {
	r := job.Props.Read()
	out := &Output{
		separator: []byte(r.Raw("mapreduce.output.textoutputformat.separator", "\t")),
		trailing:  r.Bool(trailingProperty, true),
		byKey:     r.Bool(byKeyProperty, false),
	}
	class := r.String("mapred.output.format.class", "TextOutputFormat")
	if out.lazy = stockName(class) == "LazyOutputFormat"; out.lazy {
		class = r.String("mapreduce.output.lazyoutputformat.outputformat", "TextOutputFormat")
	}
	name, multiple := strings.CutPrefix(stockName(class), "Multiple")
	if multiple {
		out.lazy, out.inputLegs = true, r.Int(inputLegsProperty, 0)
	}
	switch {
	case name == "TextOutputFormat":
	case name == "SequenceFileOutputFormat":
		out.container = sequenceFile
	case name == "SequenceFileAsBinaryOutputFormat" && !multiple:
		out.container = rawSequenceFile
		out.keyClass = r.String("mapreduce.output.seqbinaryoutputformat.key.class", "")
		out.valueClass = r.String("mapreduce.output.seqbinaryoutputformat.value.class", "")
	case name == "NullOutputFormat" && !multiple:
		out.container = noFile
	default:
		return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf(
			"the output format %s is not built in (for folders named by key there is -D %s=true)", class, byKeyProperty)}
	}
	if !out.trailing && out.container != textFile {
		r.Reject(trailingProperty, "true unless the output is text")
	}
	if r.Bool(compressProperty, false) && out.container != noFile {
		if err := out.readCompression(job.Props, r); err != nil {
			return nil, err
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return out, nil
}

func (out *Output) readCompression(cfg *conf.Config, r *conf.Reader) (err error) {
	if out.container != textFile {
		kind := strings.ToUpper(r.String(compressProperty+".type", "RECORD"))
		if !slices.Contains([]string{"NONE", "RECORD", "BLOCK"}, kind) {
			r.Reject(compressProperty+".type", "NONE, RECORD or BLOCK")
		}
		if kind == "NONE" {
			return nil
		}
		out.inBlocks, out.blockSize = kind == "BLOCK", r.Int("io.seqfile.compress.blocksize", 1_000_000)
	}
	out.codec, err = codec.ByClass(cfg, r.String(compressProperty+".codec", "DefaultCodec"))
	return err
}

// Open returns the Writer for one attempt.
func (out *Output) Open(fsys hdfsio.FS, target Target) (Writer, error) {
	name := out.fileName(target)
	switch {
	case out.container == noFile:
		return discard{}, nil
	case out.container == rawSequenceFile && (!isBinary(target.Key) || !isBinary(target.Value)):
		return nil, fmt.Errorf("SequenceFileAsBinaryOutputFormat needs BytesWritable but gets %v and %v; use -io rawbytes", target.Key, target.Value)
	case out.byKey:
		return newKeyedWriter(out, fsys, target, name), nil
	}
	w := out.newFileWriter(fsys, target, name)
	if !out.lazy {
		if err := w.create(); err != nil {
			_ = w.Close() // it repeats the error
			return nil, err
		}
	}
	return w, nil
}

func isBinary(k writable.Kind) bool { return k == writable.Bytes || k == writable.TypedBytes }

// fileName matches MultipleOutputFormat where that names output after input.
func (out *Output) fileName(target Target) string {
	if out.inputLegs <= 0 || target.InputPath == "" {
		return fmt.Sprintf("part-%05d", target.Partition)
	}
	var legs []string
	for path := target.InputPath; len(legs) < out.inputLegs && hdfsio.Dir(path) != path; path = hdfsio.Dir(path) {
		legs = slices.Insert(legs, 0, hdfsio.Base(path))
	}
	return strings.Join(legs, "/")
}

// A fileWriter writes one file, which it creates with the first record unless told to sooner.
type fileWriter interface {
	Writer
	create() error
}

func (out *Output) newFileWriter(fsys hdfsio.FS, target Target, name string) fileWriter {
	file := sink{fs: fsys, dir: target.Dir, name: name}
	if out.container != textFile {
		return newSequenceWriter(out, file, target)
	}
	if file.codec = out.codec; out.codec != nil {
		file.name += out.codec.Suffix
	}
	w := &textWriter{sink: file, separator: out.separator, trailing: out.trailing, key: target.Key, value: target.Value}
	if target.Key == writable.Text && target.Value == writable.Text {
		return lineWriter{w}
	}
	return w
}

type discard struct{}

func (discard) Write(_, _ []byte) error { return nil }
func (discard) Close() error            { return nil }
func (discard) BytesWritten() int64     { return 0 }
