//go:build integration

package integration

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format"
	"bobbin/internal/format/stream"
	"bobbin/internal/hadoop/writable"
)

const (
	oracleReads    = "mapred.input.format.class=org.apache.hadoop."
	oracleWrites   = "mapred.output.format.class=org.apache.hadoop.mapred."
	oracleCompress = "mapreduce.output.fileoutputformat.compress"
	oraclePairs    = oracleReads + "mapred.KeyValueTextInputFormat"
	oracleSequence = oracleReads + "mapred.SequenceFileInputFormat"
)

// A formatOracle gathers work for one run of FormatOracle.java, and the checks that follow it.
type formatOracle struct {
	t      *testing.T
	dir    string
	files  int
	script strings.Builder
	checks []func()
}

type oracleRecord struct{ key, value []byte }

func (o *formatOracle) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *formatOracle) newPath() string {
	o.files++
	return filepath.Join(o.dir, fmt.Sprint(o.files))
}

func (o *formatOracle) file(data []byte) string {
	path := o.newPath()
	o.must(os.WriteFile(path, data, 0o644))
	return path
}

func (o *formatOracle) order(words ...string) {
	for i, word := range words {
		words[i] = url.QueryEscape(word)
	}
	fmt.Fprintln(&o.script, strings.Join(words, " "))
}

func (o *formatOracle) job(settings []string) (*conf.Job, hdfsio.FS) {
	job := &conf.Job{Props: conf.New()}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		job.Props.Set(name, value, "the test")
	}
	return job, hdfsio.New(o.t.Context(), job.Props)
}

// write stores records with bobbin's format and returns the folder.
func (o *formatOracle) write(records []oracleRecord, key, value writable.Kind, settings ...string) string {
	job, fsys := o.job(settings)
	out, err := format.NewOutput(job.Props.Read(), stream.ReadSettings(job.Props.Read()))
	o.must(err)
	dir := o.newPath()
	o.must(os.Mkdir(dir, 0o755))
	w, err := out.Open(fsys, format.Target{Dir: dir, Key: key, Value: value})
	o.must(err)
	for _, r := range records {
		o.must(w.Write(r.key, r.value))
	}
	o.must(w.Close())
	return dir
}

// read returns what bobbin finds, as FormatOracle shows it and as lines of text.
func (o *formatOracle) read(inputs string, settings ...string) (dump, text []byte) {
	job, fsys := o.job(settings)
	job.Inputs = strings.Split(inputs, ",")
	in, err := format.NewInput(job.Props.Read(), stream.ReadSettings(job.Props.Read()))
	o.must(err)
	plan, err := in.Splits(fsys, job.Inputs)
	o.must(err)
	show := func(k writable.Kind, datum []byte) string {
		return fmt.Sprintf("%x/%d/%x", k.AppendText(nil, datum), k.Hash(datum), k.AppendTyped(nil, datum))
	}
	for i, split := range plan.Splits {
		r, err := in.Open(fsys, split)
		o.must(err)
		keyKind, valueKind := r.Kinds()
		for key, value, err := r.Next(); !errors.Is(err, io.EOF); key, value, err = r.Next() {
			o.must(err)
			dump = fmt.Appendf(dump, "%d %s %s\n", i, show(keyKind, key), show(valueKind, value))
			text = fmt.Appendf(text, "%s\t%s\n", key, value)
		}
		o.must(r.Close())
	}
	return fmt.Appendf(dump, "%d splits\n", len(plan.Splits)), text
}

// agree has both sides read the inputs. They must find the same records in the
// same splits, and those must be the lines of want unless that is nil.
func (o *formatOracle) agree(name, inputs string, want []byte, settings ...string) {
	target := o.newPath()
	o.order(append([]string{"dump", inputs, target}, settings...)...)
	o.checks = append(o.checks, func() {
		theirs, err := os.ReadFile(target)
		o.must(err)
		ours, text := o.read(inputs, settings...)
		if want != nil && !bytes.Equal(text, want) {
			o.t.Errorf("%s: %d bytes were written and %d others read", name, len(want), len(text))
		}
		a, b := strings.SplitAfter(string(ours), "\n"), strings.SplitAfter(string(theirs), "\n")
		for i := range min(len(a), len(b)) {
			if a[i] != b[i] {
				o.t.Errorf("%s, record %d:\nbobbin %.300s\nHadoop %.300s", name, i, a[i], b[i])
				break
			}
		}
	})
}

// bothWays has each side write text's pairs in one format, and both read both files.
func (o *formatOracle) bothWays(name string, text []byte, reader string, settings ...string) {
	var records []oracleRecord
	for line := range bytes.Lines(text) {
		key, value, _ := bytes.Cut(line[:len(line)-1], []byte("\t"))
		records = append(records, oracleRecord{key, value})
	}
	settings = slices.Concat(settings, []string{"mapreduce.job.output.key.class=" + writable.Text.Class(), "mapreduce.job.output.value.class=" + writable.Text.Class()})
	o.agree(name+" from bobbin", o.write(records, writable.Text, writable.Text, settings...), text, reader, "mapreduce.job.maps=3")
	theirs := o.newPath()
	o.order(append([]string{"copy", o.file(text), theirs, oraclePairs}, settings...)...)
	o.agree(name+" from Hadoop", theirs, text, reader, "mapreduce.job.maps=3")
}

func oracleText(random *rand.Rand, lines int) []byte {
	text := []byte{}
	for i := range lines {
		text = fmt.Appendf(text, "k%d\té%x%s\n", i, random.Uint64(), strings.Repeat("-", random.IntN(300)))
	}
	return text
}

func (o *formatOracle) addCodecs(random *rand.Rand) {
	small := oracleText(random, 20)
	// One value is longer than a chunk, and so repetitive that Hadoop's bzip2 randomises its block.
	large := fmt.Appendf(oracleText(random, 2500), "long\t%s\n", strings.Repeat("again and ", 30_000))
	o.bothWays("SequenceFile", large, oracleSequence, oracleWrites+"SequenceFileOutputFormat")
	for _, name := range []string{"Default", "Deflate", "Gzip", "BZip2", "Snappy", "Lz4"} {
		codec := []string{oracleCompress + "=true", oracleCompress + ".codec=org.apache.hadoop.io.compress." + name + "Codec"}
		o.bothWays(name, large, oraclePairs, codec...)
		o.bothWays("empty "+name, []byte{}, oraclePairs, codec...)
		codec = append(codec, oracleWrites+"SequenceFileOutputFormat", "io.seqfile.compress.blocksize=200000")
		o.bothWays(name+" records", small, oracleSequence, append(codec, oracleCompress+".type=RECORD")...)
		o.bothWays(name+" blocks", large, oracleSequence, append(codec, oracleCompress+".type=BLOCK")...)
	}
}

func (o *formatOracle) addSplits(random *rand.Rand) {
	jumble := func(words ...string) string {
		text := []byte("\ufefffirst")
		for range 300 {
			text = append(text, words[random.IntN(len(words))]...)
		}
		return o.file(text)
	}
	for round := range 8 {
		maps := fmt.Sprint("mapreduce.job.maps=", 1+random.IntN(90))
		lines := jumble("a", "\t", "é", "\xff", "\n", "\r", "\r\n")
		o.agree("lines", lines, nil, maps)
		o.agree("short lines", lines, nil, "mapreduce.job.maps=1", "mapreduce.input.linerecordreader.line.maxlength=4")
		o.agree("pairs", lines, nil, maps, oraclePairs)
		o.agree("delimiter", jumble("a", "|", "+", "|+", "\n"), nil, maps, "textinputformat.record.delimiter=|+")
		o.agree("NLine", lines, nil, oracleReads+"mapred.lib.NLineInputFormat", fmt.Sprint("mapreduce.input.lineinputformat.linespermap=", round))
		o.agree("fixed", jumble("abcd", "1234"), nil, maps, oracleReads+"mapred.FixedLengthInputFormat", "fixedlengthinputformat.record.length=4")
		o.agree("combined", lines+","+o.file(nil)+","+jumble("b", "\n"), nil, oracleReads+"mapred.lib.CombineTextInputFormat",
			fmt.Sprint("mapreduce.input.fileinputformat.split.maxsize=", 70*round))
		o.agree("XML", jumble("<r>a\nb</r>", "<r></r>", "x"), nil, maps, oracleReads+"streaming.StreamInputFormat",
			"stream.recordreader.class=org.apache.hadoop.streaming.StreamXmlRecordReader", "stream.recordreader.begin=<r>", "stream.recordreader.end=</r>")
	}
	var records []oracleRecord
	for range 20_000 {
		records = append(records, oracleRecord{fmt.Append(nil, random.Uint64()), nil})
	}
	blocks := o.write(records, writable.Text, writable.Text,
		oracleCompress+"=true", oracleCompress+".codec=BZip2Codec", "bzip2.compress.blocksize=1")
	o.agree("bzip2 splits", blocks, nil, "mapreduce.job.maps=7")
}

// addWritables needs Java 17 or 18: later ones print some floating-point numbers with fewer digits.
func (o *formatOracle) addWritables(random *rand.Rand) {
	noise := func(n int) func() []byte {
		return func() []byte {
			return writable.AppendLong(writable.AppendLong(nil, random.Int64()<<1), random.Int64())[:n]
		}
	}
	number := func() float64 {
		return []float64{math.Float64frombits(random.Uint64()), math.Ldexp(1, random.IntN(400)-200), random.Float64() * 1000,
			float64(random.Int64() >> random.IntN(63)), float64(random.IntN(999)) * math.Pow10(random.IntN(50)-20)}[random.IntN(5)]
	}
	double := func() []byte { return binary.BigEndian.AppendUint64(nil, math.Float64bits(number())) }
	for _, c := range []struct {
		kind  writable.Kind
		count int
		datum func() []byte
	}{
		{writable.Double, 20_000, double},
		{writable.Float, 20_000, func() []byte { return binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(number()))) }},
		{writable.Long, 50, noise(8)}, {writable.Int, 50, noise(4)}, {writable.Short, 50, noise(2)}, {writable.Byte, 50, noise(1)},
		{writable.MD5, 50, noise(16)}, {writable.Bytes, 50, noise(5)}, {writable.Text, 50, noise(3)},
		{writable.Boolean, 9, func() []byte { return []byte{byte(random.IntN(2))} }},
		{writable.VLong, 99, func() []byte { return writable.AppendVInt(nil, int64(random.Uint64())>>random.IntN(64)) }},
		{writable.VInt, 99, func() []byte { return writable.AppendVInt(nil, int64(int32(random.Uint32())>>random.IntN(32))) }},
		{writable.UTF8, 1, func() []byte { return []byte("é") }},
		{writable.Map, 1, func() []byte { return []byte("\x00\x00\x00\x00\x01\x8c\x01k\x8e\x05") }},
		{writable.TypedBytes, 50, func() []byte {
			return slices.Concat([]byte("\x0a\x00\x00\x00\x02\x03"), noise(4)(), []byte("\x09\x06"), double(), []byte("\xff\x03"), noise(4)(), []byte("\x00\x00\x00\x00\x01\xab"))
		}},
	} {
		records := make([]oracleRecord, c.count)
		for i := range records {
			records[i].value = c.datum()
		}
		dir := o.write(records, writable.Null, c.kind, oracleWrites+"SequenceFileOutputFormat")
		o.agree(c.kind.String(), dir, nil, oracleSequence)
		if c.count < 1000 {
			o.agree(c.kind.String()+" as text", dir, nil, oracleReads+"mapred.SequenceFileAsTextInputFormat")
			o.agree(c.kind.String()+" as binary", dir, nil, oracleReads+"mapred.SequenceFileAsBinaryInputFormat")
		}
	}
}

func TestOracleFormatsAndCodecs(t *testing.T) {
	o := &formatOracle{t: t, dir: t.TempDir()}
	random := rand.New(rand.NewPCG(1, 2))
	o.addCodecs(random)
	o.addSplits(random)
	o.addWritables(random)

	classpath := javaClasspath(t)
	java := invocation{Env: localEnv()}
	java.Run(t, "javac", "-Xlint:all,-path", "-Werror", "-proc:none", "-cp", classpath, "-d", o.dir,
		filepath.Join(projectRoot, "integration", "testdata", "FormatOracle.java")).OK(t)
	java.Run(t, "java", "-XX:TieredStopAtLevel=1", "-cp", classpath+":"+o.dir, "FormatOracle", o.file([]byte(o.script.String()))).OK(t)
	for _, check := range o.checks {
		check()
	}
}

// Hadoop's ZStandardCodec needs its native library, so the zstd program stands in.
func TestOracleZstd(t *testing.T) {
	o := &formatOracle{t: t, dir: t.TempDir()}
	zstd := invocation{Env: localEnv()}
	for _, text := range [][]byte{oracleText(rand.New(rand.NewPCG(1, 2)), 20_000), nil} {
		var records []oracleRecord
		for line := range bytes.Lines(text) {
			records = append(records, oracleRecord{key: line[:len(line)-1]})
		}
		dir := o.write(records, writable.Text, writable.Null, oracleCompress+"=true", oracleCompress+".codec=ZStandardCodec")
		if got := zstd.Run(t, "zstd", "-dc", filepath.Join(dir, "part-00000.zst")).OK(t).Stdout; got != string(text) {
			t.Errorf("zstd found %d bytes where bobbin wrote %d others", len(got), len(text))
		}
		plain := o.file(text)
		zstd.Run(t, "zstd", "-q", plain).OK(t)
		if _, got := o.read(plain+".zst", oraclePairs); !bytes.Equal(got, text) {
			t.Errorf("bobbin found %d bytes where zstd wrote %d others", len(got), len(text))
		}
	}
}
