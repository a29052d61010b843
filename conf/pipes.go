package conf

import "strings"

// pipeFormat is a way of framing records on a command's standard input and output.
type pipeFormat struct{ classPrefix, keyClass, valueClass string }

const typedBytesClass = "org.apache.hadoop.typedbytes.TypedBytesWritable"

var pipeFormats = map[string]pipeFormat{
	"text":        {"Text", ioPackage + "Text", ioPackage + "Text"},
	"keyonlytext": {"KeyOnlyText", ioPackage + "Text", ioPackage + "NullWritable"},
	"rawbytes":    {"RawBytes", ioPackage + "BytesWritable", ioPackage + "BytesWritable"},
	"typedbytes":  {"TypedBytes", typedBytesClass, typedBytesClass},
}

const pipeFormatNames = "text, keyonlytext, rawbytes or typedbytes"

// setPipes records each pipe's framing, and the key and value classes that follow from it.
func (o options) setPipes(c *Config) error {
	if o.has("io") {
		for _, pipe := range []string{"map.input", "map.output", "reduce.input", "reduce.output"} {
			c.Set("stream."+pipe, o.first("io"), "-io")
		}
	}
	r := c.Read()
	framing := func(property string) pipeFormat {
		format, ok := pipeFormats[strings.ToLower(r.String(property, "text"))]
		if !ok && c.Get(resolverProperty) == "" { // another resolver has identifiers of its own
			r.Reject(property, pipeFormatNames)
		}
		return format
	}
	setClasses := func(f pipeFormat, keyProperty, valueProperty, source string) {
		c.Set(keyProperty, f.keyClass, source)
		c.Set(valueProperty, f.valueClass, source)
	}
	for _, phase := range []string{"map", "reduce"} {
		input, output := "stream."+phase+".input", "stream."+phase+".output"
		c.Set(input+".writer.class", streamingPackage+"io."+framing(input).classPrefix+"InputWriter", SourceDefault)
		c.Set(output+".reader.class", streamingPackage+"io."+framing(output).classPrefix+"OutputReader", SourceDefault)
	}
	if mapper.isCommand(c) || c.given("stream.map.output") {
		setClasses(framing("stream.map.output"), mapKeyProperty, mapValueProperty, "-mapper")
		if isMapOnly(c) {
			setClasses(framing("stream.map.output"), outputKeyProperty, outputValueProperty, "-mapper")
		}
	}
	if reducer.isCommand(c) || c.given("stream.reduce.output") {
		setClasses(framing("stream.reduce.output"), outputKeyProperty, outputValueProperty, "-reducer")
	}
	return r.Err()
}
