package conf

import (
	"slices"
	"strings"

	"bobbin/internal/hadoop/classes"
)

// ParseStreaming reads the arguments of `mapred streaming` over a copy of site, and sets the
// properties that Hadoop's StreamJob would. Options may come in any order.
//
// A job that only Java can run is still returned: [Job.CheckNative] and the packages that compile
// its classes say so.
func ParseStreaming(args []string, site *Config) (*Job, error) {
	if len(args) > 0 && strings.EqualFold(args[0], "streamjob") {
		args = args[1:]
	}
	o, rest, err := scanOptions(args, genericOptions, streamingOptions)
	switch {
	case err != nil:
		return nil, err
	case len(rest) > 0:
		return nil, unexpected(rest[0])
	case o.has("help") || o.has("info"):
		return nil, ErrHelp
	case !o.has("input"):
		return nil, usagef("-input is required: the files, folders or globs to read")
	case o.first("output") == "":
		return nil, usagef("-output is required: a folder that does not exist yet")
	}
	c, err := o.overlay(site, true)
	if err != nil {
		return nil, err
	}
	c.keepHistoryOn(site)
	job, err := o.job(c)
	if err != nil {
		return nil, c.Secrets().MaskError(err)
	}
	return job, nil
}

func (o options) job(c *Config) (*Job, error) {
	o.warnOfRepeats(c, streamingOptions)
	for _, name := range classProperties {
		if full := fullClassName(c.Get(name)); full != c.Get(name) {
			c.Set(name, full, c.Source(name))
		}
	}
	for _, step := range []func(*Config) error{o.setInput, o.setPrograms, o.setPipes, o.setOutput, o.setPartitioner} {
		if err := step(c); err != nil {
			return nil, err
		}
	}
	o.setPlain(c)
	c.holdSiteFinals()
	c.carryJVMProperties() // for the values that are back
	c.warnOfLostFramework()

	job, err := Resolve(c)
	if err != nil {
		return nil, err
	}
	job.Background, job.Verbose = o.has("background"), o.has("verbose")
	return job, nil
}

func (o options) setInput(c *Config) error {
	var inputs []string
	for _, list := range o["input"] {
		globs := splitGlobs(list)
		if slices.Contains(globs, "") {
			return usagef("-input %q has an empty path in it", list)
		}
		inputs = append(inputs, globs...)
	}
	c.appendPaths(inputsProperty, inputs, "-input")
	format := classes.TextInput
	if o.has("inputformat") {
		var err error
		if format, err = classOption(c, "inputformat", o.first("inputformat")); err != nil {
			return err
		}
	}
	if o.has("inputreader") {
		spec := strings.Split(o.first("inputreader"), ",")
		reader, err := classOption(c, "inputreader", spec[0])
		if err != nil {
			return err
		}
		c.Set("stream.recordreader.class", reader, "-inputreader")
		for _, setting := range spec[1:] {
			if name, value, _ := strings.Cut(setting, "="); value != "" {
				c.Set("stream.recordreader."+name, value, "-inputreader")
			}
		}
		// StreamJob lets the reader displace these formats only.
		if !o.has("inputformat") || format == classes.KeyValueInput || format == classes.SequenceInput {
			format = classes.StreamInput
		}
		if format != classes.StreamInput {
			c.warn("-inputreader has no effect beside -inputformat %s, as in Hadoop", o.first("inputformat"))
		}
	}
	o.setFormat(c, inputFormatProperty, format, "inputformat")
	return nil
}

func (o options) setOutput(c *Config) error {
	c.Set(outputProperty, o.first("output"), "-output")
	format := classes.TextOutput
	if o.has("outputformat") {
		var err error
		if format, err = classOption(c, "outputformat", o.first("outputformat")); err != nil {
			return err
		}
	}
	if classes.Word(format) == format && !classes.OwnOutput(format) {
		return usagef("-outputformat %s: bobbin only reads that format; it writes tables as parquet or avro", format)
	}
	o.setFormat(c, outputFormatProperty, format, "outputformat")
	if o.has("lazyOutput") {
		c.Set("mapreduce.output.lazyoutputformat.outputformat", format, c.Source(outputFormatProperty))
		c.Set(outputFormatProperty, classes.LazyOutput, "-lazyOutput")
	}
	return nil
}

// setFormat sets a property that StreamJob overwrites whether or not its option is given.
func (o options) setFormat(c *Config, property, class, option string) {
	if c.given(property) && !c.FromSite(property) && fullClassName(c.Get(property)) != class {
		c.warn("%s is ignored, as in Hadoop Streaming; use -%s", property, option)
	}
	source := SourceDefault
	if o.has(option) {
		source = "-" + option
	}
	c.Set(property, class, source)
}

func (o options) setPartitioner(c *Config) error {
	if o.has("partitioner") {
		class, err := classOption(c, "partitioner", o.first("partitioner"))
		if err != nil {
			return err
		}
		c.Set(partitionerProperty, class, "-partitioner")
	}
	r := c.Read()
	if r.Bool(totalOrderProperty, false) {
		const totalOrder = libPackage + "TotalOrderPartitioner"
		if class := r.String(partitionerProperty, totalOrder); class != totalOrder {
			return usagef("%s=true chooses the partitioner itself; drop it or drop %s", totalOrderProperty, class)
		}
		c.Set(partitionerProperty, totalOrder, totalOrderProperty)
	}
	return r.Err()
}

// setPlain applies the options that need no checking.
func (o options) setPlain(c *Config) {
	setEnvironment(c, o["cmdenv"])
	for _, phase := range []string{"map", "reduce"} {
		if option := phase + "debug"; o.has(option) {
			c.Set("mapreduce."+phase+".debug.script", o.first(option), "-"+option)
		}
	}
	if c.Get("mapreduce.job.name") == "" {
		c.Set("mapreduce.job.name", defaultName(c), SourceDefault)
	}
	if c.Source("yarn.resourcemanager.address") == "-jt" && !onYARN(c) {
		c.warn("-jt %s has no effect, as in Hadoop, without -D mapreduce.framework.name=yarn; the job runs on this machine", o.first("jt"))
	}
}
