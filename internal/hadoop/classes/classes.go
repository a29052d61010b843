// Package classes spells the names of Hadoop's stock formats, once. A user may give any of them by
// its short name, and package format has a row for each that bobbin reads or writes itself.
package classes

import "strings"

const (
	mapred    = "org.apache.hadoop.mapred."
	lib       = mapred + "lib."
	streaming = "org.apache.hadoop.streaming."
)

// Formats has the full name of each class below.
var Formats []string

func format(name string) string {
	Formats = append(Formats, name)
	return name
}

// The input formats.
var (
	TextInput             = format(mapred + "TextInputFormat")
	CombineTextInput      = format(lib + "CombineTextInputFormat")
	KeyValueInput         = format(mapred + "KeyValueTextInputFormat")
	NLineInput            = format(lib + "NLineInputFormat")
	FixedLengthInput      = format(mapred + "FixedLengthInputFormat")
	SequenceInput         = format(mapred + "SequenceFileInputFormat")
	CombineSequenceInput  = format(lib + "CombineSequenceFileInputFormat")
	SequenceAsTextInput   = format(mapred + "SequenceFileAsTextInputFormat")
	SequenceAsBinaryInput = format(mapred + "SequenceFileAsBinaryInputFormat")
	AutoInput             = format(streaming + "AutoInputFormat")
	StreamInput           = format(streaming + "StreamInputFormat")
	XMLReader             = format(streaming + "StreamXmlRecordReader")
)

// The output formats.
var (
	TextOutput             = format(mapred + "TextOutputFormat")
	MultipleTextOutput     = format(lib + "MultipleTextOutputFormat")
	SequenceOutput         = format(mapred + "SequenceFileOutputFormat")
	MultipleSequenceOutput = format(lib + "MultipleSequenceFileOutputFormat")
	SequenceAsBinaryOutput = format(mapred + "SequenceFileAsBinaryOutputFormat")
	MapFileOutput          = format(mapred + "MapFileOutputFormat")
	NullOutput             = format(lib + "NullOutputFormat")
	LazyOutput             = format(lib + "LazyOutputFormat")
)

// Short returns the short name of one of Hadoop's formats, of either API, and any other name as it is.
func Short(class string) string {
	dot := strings.LastIndexByte(class, '.')
	switch strings.TrimPrefix(class[:max(dot, 0)], "org.apache.hadoop.") {
	case "mapred", "mapred.lib", "streaming", "mapreduce.lib.input", "mapreduce.lib.output":
		return class[dot+1:]
	}
	return class
}

// Format returns the one of Formats that has the same short name as class, or else class.
func Format(class string) string {
	short := Short(class)
	for _, full := range Formats {
		if Short(full) == short {
			return full
		}
	}
	return class
}
