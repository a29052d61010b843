package format

import (
	"fmt"
	"math"
	"unicode/utf16"

	"bobbin/conf"
	"bobbin/internal/format/codec"
)

const (
	textInputClass    = "org.apache.hadoop.mapred.TextInputFormat"
	delimiterProperty = "textinputformat.record.delimiter"
	maxLengthProperty = "mapreduce.input.linerecordreader.line.maxlength"
)

// An Input is a job's input format with its settings.
type Input struct {
	job      *conf.Job
	class    string
	open     func(*source) (records, error)
	layout   layout
	combined bool
	codecs   *codec.Set
	limit    int64
	detect   bool // the text formats go by a file's content
	warnings []string

	delimiter     []byte
	maxLineLength int
	separator     byte
	linesPerMap   int
	recordLength  int
	rawSequences  bool // any class will do, since nothing is deserialized
	xml           *xmlSettings

	maxSplitSize, minNodeSize int64 // when combined
}

// A layout says where a format's files can be cut.
type layout int

const (
	bySuffix layout = iota // plain and bzip2 files anywhere
	plainOnly
	bySync
	byLines
)

// NewInput compiles the job's input format. A class that is not built in gives a *conf.NeedsJavaError.
func NewInput(job *conf.Job) (_ *Input, err error) {
	r := job.Props.Read()
	in := &Input{job: job, class: r.String("mapred.input.format.class", textInputClass), detect: r.Bool(detectProperty, true)}
	if in.limit, err = RecordLimit(job.Props); err != nil {
		return nil, err
	}
	if in.codecs, err = codec.NewSet(job.Props); err != nil {
		return nil, err
	}
	if err := in.choose(r); err != nil {
		return nil, err
	}
	if in.maxLineLength = r.Int(maxLengthProperty, math.MaxInt32); in.maxLineLength < 1 {
		r.Reject(maxLengthProperty, "at least 1")
	} else if in.maxLineLength == math.MaxInt32 {
		in.maxLineLength = math.MaxInt
	}
	if in.combined {
		in.maxSplitSize = max(r.Int64(maxSizeProperty, 0), 0)
		in.minNodeSize = r.Int64("mapreduce.input.fileinputformat.split.minsize.per.node", 0)
	}
	if in.delimiter == nil && r.Raw(delimiterProperty, "") != "" {
		in.warnings = append(in.warnings, fmt.Sprintf("%s has no effect on %s, as in Hadoop", delimiterProperty, stockName(in.class)))
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	return in, nil
}

func (in *Input) choose(r *conf.Reader) error {
	name := stockName(in.class)
	reader := r.String("stream.recordreader.class", "LineRecordReader")
	if name != "StreamInputFormat" && stockName(reader) != "LineRecordReader" {
		in.warnings = append(in.warnings, fmt.Sprintf("the record reader %s has no effect on %s, as in Hadoop", reader, name))
	}
	switch name {
	case "TextInputFormat", "CombineTextInputFormat":
		in.open, in.delimiter, in.combined = in.openText, readDelimiter(r), name != "TextInputFormat"
	case "AutoInputFormat":
		in.open, in.delimiter = in.openAuto, readDelimiter(r)
	case "KeyValueTextInputFormat":
		in.open, in.separator = in.openKeyValue, readSeparator(r)
	case "StreamInputFormat":
		return in.chooseReader(r, reader)
	case "NLineInputFormat":
		in.open, in.layout = in.openLines, byLines
		if in.linesPerMap = r.Int(linesPerMapProperty, 1); in.linesPerMap < 1 {
			in.linesPerMap = math.MaxInt // Hadoop never reaches the count, so a file is one split
		}
	case "FixedLengthInputFormat":
		in.open, in.layout = in.openFixed, plainOnly
		if in.recordLength = r.Int(recordLengthProperty, 0); in.recordLength < 1 || int64(in.recordLength) > in.limit {
			r.Reject(recordLengthProperty, fmt.Sprintf("the size of a record, from 1 to %d (%s)", in.limit, limitProperty))
		}
	case "SequenceFileInputFormat", "CombineSequenceFileInputFormat":
		in.open, in.layout, in.combined = in.openSequence, bySync, name != "SequenceFileInputFormat"
	case "SequenceFileAsTextInputFormat":
		in.open, in.layout = in.openSequenceAsText, bySync
	case "SequenceFileAsBinaryInputFormat":
		in.open, in.layout, in.rawSequences = in.openSequence, bySync, true
	default:
		return &conf.NeedsJavaError{Reason: "the input format " + in.class + " is not built in"}
	}
	return nil
}

func (in *Input) chooseReader(r *conf.Reader, class string) (err error) {
	switch stockName(class) {
	case "LineRecordReader", "KeyValueLineRecordReader":
		in.open, in.separator = in.openKeyValue, readSeparator(r)
	case "StreamXmlRecordReader":
		in.open = in.openXML
		in.xml, err = readXMLSettings(r)
	default:
		err = &conf.NeedsJavaError{Reason: "the record reader " + class + " is not built in"}
	}
	return err
}

func readDelimiter(r *conf.Reader) []byte {
	if delimiter := r.Raw(delimiterProperty, ""); delimiter != "" {
		return []byte(delimiter)
	}
	return nil
}

// readSeparator matches KeyValueLineRecordReader, which keeps the low byte of the first char.
func readSeparator(r *conf.Reader) byte {
	const property = "mapreduce.input.keyvaluelinerecordreader.key.value.separator"
	chars := utf16.Encode([]rune(r.Raw(property, "\t")))
	if len(chars) == 0 {
		r.Reject(property, "one character")
		return 0
	}
	return byte(chars[0])
}

func (in *Input) readsText() bool { return in.layout == bySuffix || in.layout == byLines }

// Class returns the job's name for its input format.
func (in *Input) Class() string { return in.class }

// SkipNotice words a count from Reader.Skipped for the user.
func (in *Input) SkipNotice(count int64) string {
	return fmt.Sprintf("%d line(s) of %d bytes or more were skipped, as in Hadoop (%s)", count, in.maxLineLength, maxLengthProperty)
}
