package builtin

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
)

const text = writable.Text

func newJob(t testing.TB, settings ...string) *conf.Job {
	t.Helper()
	args := []string{"-input", "in", "-output", "out"}
	for _, setting := range settings {
		args = append(args, "-D", setting)
	}
	job, err := conf.ParseStreaming(args, conf.New())
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func settingsOf(job *conf.Job) (*Settings, error) {
	r := job.Props.Read()
	s := ReadSettings(r, job)
	return s, r.Err()
}

func build[T any](job conf.Job, make func(*Settings) (T, error)) (none T, _ error) {
	s, err := settingsOf(&job)
	if err != nil {
		return none, err
	}
	return make(s)
}

func newMapper(job *conf.Job, class string, key, value writable.Kind) (Mapper, error) {
	using := *job
	using.Map.Class = class
	return build(using, func(s *Settings) (Mapper, error) { return s.NewMapper(class, key, value) })
}

func newReducer(job *conf.Job, class string, asCombiner bool, key, value writable.Kind) (Reducer, error) {
	using := *job
	using.Reduce.Class = class
	return build(using, func(s *Settings) (Reducer, error) { return s.NewReducer(class, asCombiner, key, value) })
}

func newOrder(job *conf.Job, kind writable.Kind) (Order, error) {
	return build(*job, func(s *Settings) (Order, error) { return s.NewOrder(kind) })
}

func newPartitioner(job *conf.Job, kind writable.Kind, open OpenFunc) (Partitioner, error) {
	return build(*job, func(s *Settings) (Partitioner, error) { return s.NewPartitioner(kind, open) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// into collects records as key=value.
func into(records *[]string, class interface {
	Kinds() (key, value writable.Kind)
}) Emit {
	keyKind, valueKind := class.Kinds()
	return func(key, value []byte) error {
		*records = append(*records, string(valueKind.AppendText(append(keyKind.AppendText(nil, key), '='), value)))
		return nil
	}
}

func reduce(r Reducer, key string, values ...string) (records []string, err error) {
	emit := into(&records, r)
	err = r.Begin([]byte(key))
	for _, value := range values {
		if err == nil {
			err = r.Add([]byte(value), emit)
		}
	}
	if err == nil {
		err = r.End(emit)
	}
	return records, err
}

func TestMappers(t *testing.T) {
	const separator, spec = fieldSeparatorProperty + "=", "map.output.key.value.fields.spec="
	for _, test := range []struct {
		class    string
		settings []string
		line     string
		want     []string
	}{
		{"InverseMapper", nil, "v", []string{"v=k"}},
		{"TokenCountMapper", nil, " a\fb\vc  \xff", []string{"a=1", "b\vc=1", "\ufffd=1"}},
		{"RegexMapper", []string{`mapred.mapper.regex=(\d)x`, "mapred.mapper.regex.group=1"}, "1x 2y 3x", []string{"1=1", "3=1"}},
		{"FieldSelectionMapReduce", []string{separator + ".", spec + "3,-1,7:2-"}, "a.b.c.d..", []string{"d.a.b.=c.d"}},
		{"FieldSelectionMapReduce", []string{spec + "0-:1"}, "a\tb", []string{"b="}},
		{"FieldSelectionMapReduce", []string{separator + "::", spec + "1,0:"}, "a::b", []string{"b::a:="}},
		{"FieldSelectionMapReduce", []string{separator + " +", spec + "1:0"}, "a   b", []string{"b =a "}},
	} {
		m := must(newMapper(newJob(t, test.settings...), libPackage+test.class, text, text))
		var got []string
		if err := m.Map([]byte("k"), []byte(test.line), into(&got, m)); err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s %q: got %q, %v; want %q", test.class, test.settings, got, err, test.want)
		}
	}
}

func TestFieldReducerLeavesOutAnEmptySide(t *testing.T) {
	r := must(newReducer(newJob(t, "reduce.output.key.value.fields.spec=2,0"), fieldSelectionClass, false, text, text))
	got := must(reduce(r, "a\tb", "c", "d"))
	if _, kind := r.Kinds(); kind != writable.Null || len(got) != 2 || !strings.HasPrefix(got[1], "d\ta=") {
		t.Errorf("got %q with %s values", got, kind)
	}
}

func TestAggregate(t *testing.T) {
	job := newJob(t, "aggregate.max.num.unique.values=3")
	reducer, combiner := must(newReducer(job, aggregateReducerClass, false, text, text)), must(newReducer(job, aggregateCombinerClass, false, text, text))
	for _, test := range []struct{ key, values, want string }{
		{"LongValueSum:a:b", "+1|007|9223372036854775807|-9", "a:b=9223372036854775806"},
		{"longvaluemax:", "-3|-2", "=-2"},
		{"LongValueMin:a", "3|2", "a=2"},
		{"DoubleValueSum:a", " 5e6f |0x1p1|5e6D", "a=1.0000002E7"},
		{"DoubleValueSum:a", "Infinity|-1e999", "a=NaN"},
		{"StringValueMax:a", "😀|Ａ|z", "a=Ａ"},
		{"StringValueMin:a", "9|10", "a=10"},
		{"UniqValueCount:a", "x||x", "a=2"},
		{"UniqValueCount:a", "1|2|3|4|5|6", "a=4"},
		{"ValueHistogram:a", "x|y\tz\t2|x\t3", "a=2\t2\t4\t4\t3.0\t1.0"},
	} {
		values := strings.Split(test.values, "|")
		combined := must(reduce(combiner, test.key, values...))
		for i := range combined {
			combined[i] = strings.TrimPrefix(combined[i], test.key+"=")
		}
		for _, input := range [][]string{values, combined} {
			if got, err := reduce(reducer, test.key, input...); err != nil || !slices.Equal(got, []string{test.want}) {
				t.Errorf("%s of %q: got %q, %v; want %q", test.key, input, got, err, test.want)
			}
		}
	}
	for _, record := range []string{"LongValueSum=1", "Sum:a=1", "LongValueSum:a=1 ", "LongValueMax:a=", "DoubleValueSum:a=inf", "DoubleValueSum:a=0x1f", "ValueHistogram:a=x\ty"} {
		key, value, _ := strings.Cut(record, "=")
		if _, err := reduce(reducer, key, value); err == nil {
			t.Errorf("%q was accepted", record)
		}
	}
}

func TestRepeatedValuesCountEachTime(t *testing.T) {
	r := must(newReducer(newJob(t), aggregateReducerClass, false, text, text))
	for _, a := range r.(*aggregateReducer).all {
		want := must(reduce(r, a.name+":", "7", "7", "7"))
		var got []string
		err := errors.Join(r.Begin([]byte(a.name+":")), r.(RepeatReducer).AddRepeated([]byte("7"), 3, nil), r.End(into(&got, r)))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", a.name, got, err, want)
		}
	}
}

func TestJavaStrings(t *testing.T) {
	var s stringer
	for raw, want := range map[string]string{
		"\xe2\x82a": "?a", "\xed\xa0\x80": "?", "\xc0\x80": "??", "\xf0\x9f\x98": "?", "\xf4\x90\x80": "???", "\xe0\x80": "??",
	} {
		if got := strings.ReplaceAll(string(s.of(text, []byte(raw))), "\ufffd", "?"); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
	if got, want := stringHash([]byte("a😀")), int32(('a'*31+0xD83D)*31+0xDE00); got != want {
		t.Errorf("got hash %d, want %d", got, want)
	}
}

func second[T any](_ T, err error) error { return err }

func TestRefusals(t *testing.T) {
	for i, err := range []error{
		second(newMapper(newJob(t), "com.example.Map", text, text)),
		second(newReducer(newJob(t), "com.example.Reduce", false, text, text)),
		second(newOrder(newJob(t, comparatorProperty+"=com.example.Order"), text)),
		second(newPartitioner(newJob(t, partitionerProperty+"=com.example.Part", "mapred.reduce.tasks=2"), text, nil)),
		second(newMapper(newJob(t, regexProperty+`=(a)\1`), libPackage+"RegexMapper", text, text)),
	} {
		if _, ok := errors.AsType[*conf.NeedsJavaError](err); !ok {
			t.Errorf("%d: got %v, want it left to Java", i, err)
		}
	}
	for i, err := range []error{
		second(newMapper(newJob(t), libPackage+"RegexMapper", text, text)),
		second(newMapper(newJob(t, regexProperty+"=a", groupProperty+"=1"), libPackage+"RegexMapper", text, text)),
		second(newMapper(newJob(t, "map.output.key.value.fields.spec=0-2000000000"), fieldSelectionClass, text, text)),
		second(newOrder(newJob(t, comparatorProperty+"=KeyFieldBasedComparator", comparatorOptionsProperty+"=-k1g"), text)),
	} {
		if _, ok := errors.AsType[*conf.ValueError](err); !ok {
			t.Errorf("%d: got %v, want a bad value", i, err)
		}
	}
}

func TestWarnings(t *testing.T) {
	for want, settings := range map[string][]string{
		"without -partitioner": {partitionerOptionsProperty + "=-k1,1"},
		`["-rn"] is ignored`:   {comparatorProperty + "=KeyFieldBasedComparator", comparatorOptionsProperty + "=-rn"},
		"plain text":           {"mapred.mapper.class=FieldSelectionMapReduce", fieldSeparatorProperty + "=|"},
	} {
		if got := must(settingsOf(newJob(t, settings...))).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// perRecord returns each class's work on one record.
func perRecord(t testing.TB) map[string]func() error {
	job := newJob(t, regexProperty+`=\b[a-z]+\d`, "map.output.key.value.fields.spec=1:0-", "mapred.reduce.tasks=7",
		partitionerProperty+"=KeyFieldBasedPartitioner", partitionerOptionsProperty+"=-k1,1")
	line, key, number := []byte("the quick brown fox1\tjumps over the lazy dog2"), []byte("LongValueSum:fox"), []byte("12")
	drop := func(_, _ []byte) error { return nil }
	p, r := must(newPartitioner(job, text, nil)), must(newReducer(job, aggregateReducerClass, false, text, text))
	work := map[string]func() error{
		"KeyFieldBasedPartitioner": func() error { return second(p.Partition(line, 7)) },
		"aggregate":                func() error { return errors.Join(r.Begin(key), r.Add(number, drop), r.End(drop)) },
	}
	for _, class := range []string{"TokenCountMapper", "RegexMapper", "FieldSelectionMapReduce"} {
		m := must(newMapper(job, libPackage+class, text, text))
		work[class] = func() error { return m.Map(nil, line, drop) }
	}
	return work
}

func TestNoAllocation(t *testing.T) {
	for name, work := range perRecord(t) {
		var err error
		if n := testing.AllocsPerRun(10, func() { err = work() }); n > 0 || err != nil {
			t.Errorf("%s: %v allocations for each record, error %v", name, n, err)
		}
	}
}

func BenchmarkRecord(b *testing.B) {
	for name, work := range perRecord(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := work(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
