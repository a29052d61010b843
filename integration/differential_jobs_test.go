//go:build integration

package integration

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"strings"
)

const (
	stockLib = "org.apache.hadoop.mapred.lib."
	stockIO  = "org.apache.hadoop.io."
)

// A randomJob is made from a seed. Hadoop leaves open the order of a key's values and of keys that
// tie, so every job is built to have one right output regardless.
type randomJob struct {
	*rand.Rand
	generic, options []string
	inputs           []string
	reduces          int
}

func newRandomJob(seed int) *randomJob {
	j := &randomJob{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	j.reduces = 1 + j.IntN(4)
	families := []func() (line func() string){
		j.pipeJob, j.keyFieldJob, j.aggregateJob, j.countingJob, j.keyFieldJob, j.mapOnlyJob, j.fieldSelectionJob, j.combinerJob,
	}
	j.makeInputs(families[seed%len(families)]())
	j.option("-numReduceTasks", strconv.Itoa(j.reduces))
	return j
}

func (j *randomJob) pick(choices ...string) string { return choices[j.IntN(len(choices))] }

func (j *randomJob) oneIn(n int) bool { return j.IntN(n) == 0 }

func (j *randomJob) option(words ...string) { j.options = append(j.options, words...) }

func (j *randomJob) define(name string, value any) {
	j.generic = append(j.generic, "-D", fmt.Sprint(name, "=", value))
}

func (j *randomJob) sometimes(name string, values ...string) {
	if j.oneIn(3) {
		j.define(name, j.pick(values...))
	}
}

func (j *randomJob) makeInputs(line func() string) {
	files := 1 + j.IntN(3)
	if j.reduces == 0 { // Hadoop numbers equal splits of different files in the order of readdir
		files = 1
	}
	for range files {
		var text strings.Builder
		ending := j.pick("\n", "\n", "\r\n", "\r")
		for range 1 + j.IntN(300) {
			text.WriteString(line() + ending)
		}
		j.inputs = append(j.inputs, strings.TrimSuffix(text.String(), j.pick(ending, "")))
	}
	j.define("mapreduce.job.maps", 1) // Hadoop's local mode forces this, while bobbin splits as a cluster does
	if j.reduces == 0 || j.oneIn(2) {
		j.define("fs.local.block.size", len(j.inputs[0])/(1+j.IntN(4))+200)
	}
	j.sometimes("mapreduce.input.fileinputformat.split.minsize", "100", "1000", "3000")
	j.sometimes("mapreduce.map.output.compress", "true")
	j.sometimes("mapreduce.task.io.sort.factor", "2")
	if j.oneIn(5) {
		j.option("-lazyOutput")
	}
}

func (j *randomJob) word() string {
	var word string
	for range j.IntN(4) {
		word += j.pick("a", "a", "b", "b", "Z", "7", "0", "é", "Ａ", "😀", "\x00", "\xff", "\xe2\x82", "\xed\xa0\x80")
	}
	return word
}

func (j *randomJob) words(n int, separator string) string {
	words := make([]string, n)
	for i := range words {
		words[i] = j.word()
	}
	return strings.Join(words, separator)
}

// withValue ends a line with a value that depends on the key alone, or with none.
func withValue(key, separator string) string {
	n := crc32.ChecksumIEEE([]byte(key)) % 100
	if n < 20 {
		return key
	}
	return fmt.Sprint(key, separator, n, separator, "v")
}

func (j *randomJob) splitMapOutput(fields int, separator string) {
	j.define("stream.map.output.field.separator", separator)
	j.define("stream.num.map.output.key.fields", fields)
}

func (j *randomJob) separator() string { return j.pick("\t", "\t", ",", ".", " ", "|", "::", "→") }

func (j *randomJob) pipeJob() func() string {
	fields, separator := 1+j.IntN(3), j.separator()
	j.splitMapOutput(fields, separator)
	j.option("-mapper", "cat")
	if reducer := j.pick("", "cat", "uniq -c", "wc -l"); reducer != "" {
		j.option("-reducer", reducer)
	}
	j.sometimes("stream.reduce.input.field.separator", ",", "::")
	j.sometimes("stream.reduce.output.field.separator", ",", "::")
	j.sometimes("stream.num.reduce.output.key.fields", "2", "3")
	j.sometimes("mapreduce.output.textoutputformat.separator", ";", "=>")
	return func() string { return withValue(j.words(fields, separator), separator) }
}

func (j *randomJob) combinerJob() func() string {
	if j.oneIn(2) {
		j.option("-mapper", "cat", "-combiner", j.pick("cat", "uniq", stockLib+"IdentityReducer"), "-reducer", "uniq")
		return func() string { return withValue(j.word(), "\t") }
	}
	const sum = `awk -F \t -v OFS=\t 'NR > 1 && $1"" != k { print k, n; n = 0 } { k = $1""; n += $2 } END { if (NR) print k, n }'`
	j.option("-mapper", "cat", "-combiner", sum, "-reducer", sum)
	return func() string { return fmt.Sprint(j.pick("a", "b", "é", "07", "7"), j.IntN(9), "\t", j.IntN(50)) }
}

func (j *randomJob) mapOnlyJob() func() string {
	j.reduces = 0
	separator := j.separator()
	j.option("-mapper", j.pick("cat", "cat", "wc -l", stockLib+"IdentityMapper", stockLib+"InverseMapper"))
	if !strings.HasPrefix(j.options[1], stockLib) {
		j.splitMapOutput(1+j.IntN(3), separator)
	}
	if j.oneIn(2) {
		j.option("-inputformat", "KeyValueTextInputFormat")
		j.sometimes("mapreduce.input.keyvaluelinerecordreader.key.value.separator", ",", "::")
	}
	return func() string { return j.words(1+j.IntN(4), separator) }
}

// numberColumn returns one way of spelling numbers. Hadoop's -n contradicts itself on a mixture.
func (j *randomJob) numberColumn(separator string) func() string {
	sign := func() string { return j.pick("", "", "-") }
	empty := ""
	if separator == "." { // Hadoop takes the next separator for a decimal point, which ties with every word
		empty = "0"
	}
	styles := []func() string{
		func() string { return sign() + strconv.Itoa(j.IntN(120)) },
		func() string { return sign() + j.pick("", "0", "00") + strconv.Itoa(1+j.IntN(12)) },
		func() string { return sign() + strconv.Itoa(1+j.IntN(3)) + strings.Repeat("9", 17+j.IntN(5)) },
		func() string { return j.pick("0", "3", "12", "-4", "n/a", "é", "+5", "3kg", "3%", "1e3", empty) },
	}
	if separator != "." {
		styles = append(styles,
			func() string {
				return sign() + strconv.Itoa(j.IntN(3)) + j.pick("", ".", ".0", ".5", ".50", ".05", ".125")
			},
			func() string { return fmt.Sprintf("%d.%d.%d", j.IntN(3), j.IntN(12), j.IntN(12)) })
	}
	return styles[j.IntN(len(styles))]
}

func (j *randomJob) textKeySpec(fields int) string {
	spec := fmt.Sprint(j.pick("-k", "-k "), 1+j.IntN(fields), j.pick("", "", ".2", ".3", ".0"))
	if !j.oneIn(4) {
		spec += fmt.Sprint(",", 1+j.IntN(fields+2), j.pick("", "", ".1", ".4"))
	}
	return spec + j.pick("", "r")
}

func (j *randomJob) keyFieldJob() func() string {
	separator := j.separator()
	columns := make([]func() string, 1+j.IntN(3))
	var specs []string
	for _, i := range j.Perm(len(columns)) {
		if len(separator) == 1 && j.oneIn(2) {
			columns[i] = j.numberColumn(separator)
			specs = append(specs, fmt.Sprintf(j.pick("-k%d,%dn", "-k%dn,%d", "-k%d,%dnr", "-k%dr,%dn"), i+1, i+1))
		} else {
			columns[i] = j.word
			specs = append(specs, j.textKeySpec(len(columns)))
		}
	}
	j.splitMapOutput(len(columns)+1, separator)
	j.define("mapreduce.map.output.key.field.separator", separator)
	j.define("mapreduce.job.output.key.comparator.class", stockLib+"KeyFieldBasedComparator")
	// The last spec, the whole key, breaks every tie.
	j.define("mapreduce.partition.keycomparator.options", strings.Join(specs, " ")+" -k1"+j.pick("", "", " -r", " -rn"))
	j.option("-mapper", "cat", "-reducer", "cat", "-partitioner", stockLib+"KeyFieldBasedPartitioner")
	if j.oneIn(5) {
		j.define("num.key.fields.for.partition", j.IntN(3))
	} else if !j.oneIn(5) {
		j.define("mapreduce.partition.keypartitioner.options", j.textKeySpec(4)+j.pick("", " "+j.textKeySpec(4)))
	}
	return func() string {
		var key string
		for _, column := range columns {
			key += column() + separator
		}
		// With a long last field no part is missing, which between two keys would have no order.
		return withValue(key+"0123456789", separator)
	}
}

func (j *randomJob) aggregateJob() func() string {
	j.option("-mapper", "cat", "-reducer", "aggregate")
	long := func() string { return j.pick("", "-", "+", "00") + strconv.Itoa(j.IntN(1<<j.IntN(63))) }
	scale := j.pick("", "e6", "e9", "f") // sums stay exact, so their order does not matter
	values := map[string]func() string{
		"LongValueSum": func() string { return j.pick("", "-", "+", "00") + strconv.Itoa(j.IntN(1<<j.IntN(48))) }, // no sum overflows
		"LongValueMax": long, "longvaluemin": long,
		"StringValueMax": j.word, "StringValueMin": j.word, "UniqValueCount": j.word,
		"DoubleValueSum": func() string { return fmt.Sprint(j.pick("", "-", " "), float64(j.IntN(4000))/64, scale) },
		"ValueHistogram": func() string { return j.word() + j.pick("", "", "\t3", "\t-1") },
	}
	return func() string {
		name := j.pick("LongValueSum", "LongValueMax", "longvaluemin", "StringValueMax", "StringValueMin", "UniqValueCount", "DoubleValueSum", "ValueHistogram")
		return name + ":" + j.pick("", "a", "b:c", "é", "\xff") + "\t" + values[name]()
	}
}

func (j *randomJob) countingJob() func() string {
	if j.oneIn(4) {
		j.option("-mapper", stockLib+"TokenCountMapper")
	} else {
		j.option("-mapper", stockLib+"RegexMapper")
		atom := func() string {
			return j.pick("a", "[ab]", "[^a ]", `\w`, `\S`, `\s`, `\d`, `\p{L}`, `\p{Alpha}`, `\u00e9`, "(?i:z)", "(?:a|ab)") + j.pick("", "+", "+", "{1,2}", "+?")
		}
		j.define("mapreduce.mapper.regex", j.pick("", "", "^", `\b`)+"("+atom()+j.pick("", ".", ".*?", atom())+")"+j.pick("", "", "$", `\b`, atom()))
		j.sometimes("mapreduce.mapper.regexmapper..group", "1")
	}
	j.define("mapreduce.job.output.key.class", stockIO+"Text")
	j.define("mapreduce.job.output.value.class", stockIO+"LongWritable")
	j.option("-reducer", stockLib+"LongSumReducer")
	if j.oneIn(2) {
		j.option("-combiner", stockLib+"LongSumReducer")
	}
	return func() string { return j.words(j.IntN(6), j.pick(" ", " ", "\t", "\f", "\v", "\u2028")) }
}

func (j *randomJob) fieldSelectionJob() func() string {
	list := func() string { return j.pick("", "0", "2,0", "1-2", "-1,5", "1-", "3,0-", "2-1") }
	separator := j.pick("\t", ",", "::", "→", ",+")
	j.define("mapreduce.fieldsel.data.field.separator", separator)
	j.define("mapreduce.job.output.key.class", stockIO+"Text")
	j.option("-mapper", stockLib+"FieldSelectionMapReduce")
	key := list()
	if j.oneIn(3) {
		j.reduces = 0
	} else {
		key = "4,3,2,1,0" // every field, so that equal keys have equal values
		j.define("mapreduce.fieldsel.reduce.output.key.value.fields.spec", list()+":"+j.pick("0-", "1,6", list()))
		j.option("-reducer", stockLib+"FieldSelectionMapReduce")
	}
	j.define("mapreduce.fieldsel.map.output.key.value.fields.spec", key+":"+list())
	if j.oneIn(4) {
		j.option("-inputformat", "KeyValueTextInputFormat")
	}
	return func() string {
		between := strings.TrimSuffix(separator, "+")
		line := j.words(j.IntN(6), between)
		if j.reduces > 0 && strings.Trim(line, between) == "" {
			return "" // bare separators would give an empty line's key with another value
		}
		return line
	}
}
