package conf

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEachValues(t *testing.T) {
	for _, c := range []struct{ zone, vars, list, want string }{
		{"UTC", "d: ", "2024-02-28..2024-03-01", "2024-02-28 2024-02-29 2024-03-01"},
		{"UTC", "d: ", "20231231 .. 20240101, 2024-05-05,2024-04-04..2024-04-04", "20231231 20240101 2024-05-05 2024-04-04"},
		{"UTC", "d: ", "us,eu,../up,1/../2,a..b,7,12345678,a=b,2024-03-01-full", "us eu ../up 1/../2 a..b 7 12345678 a=b 2024-03-01-full"},
		{"UTC", "d: ", "2024-12-31T23..2025-01-01T01", "2024-12-31T23 2025-01-01T00 2025-01-01T01"},
		{"UTC", "d: ", "2024-03-01-2d..2024-03-01-1d,now,today", "2024-02-28 2024-02-29 2024-03-01T02 2024-03-01"},
		{"UTC", "d: ", "yesterday..20240301", "20240229 20240301"},
		{"UTC", "d: 20200101", "yesterday..today,today+1d", "20240229 20240301 20240302"},
		{"UTC", "d: hello", "today,now", "today now"},
		{newYork, "d: today", "yesterday-2d..yesterday", "2024-02-26 2024-02-27 2024-02-28"},
		{newYork, "d: ", "2024-03-10T01..2024-03-10T03", "2024-03-10T01 2024-03-10T03"},
		{newYork, "d: ", "2024-03-10T01..2024-03-10T02", "2024-03-10T01"},
		{newYork, "d: ", "2024-11-03T00..2024-11-03T02", "2024-11-03T00 2024-11-03T01 2024-11-03T02"},
		{newYork, "d: , s: '${d:%s}'", "2024-11-03T00..2024-11-03T02", "2024-11-03T00 2024-11-03T01 2024-11-03T01-0500 2024-11-03T02"},
		{newYork, "d: , s: '${d:%z}'", "2024-11-03T00..2024-11-03T01", "2024-11-03T00 2024-11-03T01 2024-11-03T01-0500"},
		{saoPaulo, "d: ", "2018-11-03..2018-11-05", "2018-11-03 2018-11-04 2018-11-05"},
		{saoPaulo, "d: ", "2018-11-04T00..2018-11-04T02", "2018-11-04T01 2018-11-04T02"},
		{lordHowe, "d: , s: '${d:%s}'", "2024-04-07T00..2024-04-07T02", "2024-04-07T00 2024-04-07T01 2024-04-07T02"},
		{lordHowe, "d: ", "2024-10-06T01..2024-10-06T03", "2024-10-06T01 2024-10-06T02 2024-10-06T03"},
	} {
		var got []string
		run := datedRun{text: datedJob(c.zone, c.vars, "/in", "${d}"), each: []string{"d=" + c.list}, env: map[string]string{"d": "overridden"}}
		for _, file := range run.mustLoad(t) {
			if got = append(got, echoed(t, file)); !slices.Equal(file.Each, []string{"d=" + got[len(got)-1]}) {
				t.Errorf("%q is labelled %q", got, file.Each)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestShiftOverARepeatedHour(t *testing.T) {
	for _, c := range []struct{ form, want, warning string }{
		{"${h-1h:%H}", "23 00 01 02 03", ""},
		{"${h+1h:%H}", "01 02 03 04 05", ""},
		{"${h-3h:%H%z}", "21-0400 22-0400 23-0400 00-0400 01-0400 01-0500", ""},
		{"${h-3h:%H}", "21 22 00 01 01", ":7: ${h-3h:%H} is 2024-11-03T01 for 2024-11-03T04 and for the hour before"},
	} {
		var got []string
		files := datedRun{text: datedJob(newYork, "h: ", "/in", c.form), each: []string{"h=2024-11-03T00..2024-11-03T04"}}.mustLoad(t)
		for _, file := range files {
			got = append(got, echoed(t, file))
		}
		if w := strings.Join(files[0].Warnings, "\n"); strings.Join(got, " ") != c.want || !strings.Contains(w, c.warning) || (w == "") != (c.warning == "") {
			t.Errorf("%s: got %q, and the warning %q", c.form, got, w)
		}
	}
}

func TestEachMultiplies(t *testing.T) {
	const text = `version: 1
vars: {day: , land: , db_password: "hidden-in-${land}"}
properties: {my.land: "${land}"}
steps:
  - {input: "/in/${land}/${day}", output: /out}
`
	var got []string
	files := datedRun{text: text, each: []string{"land=us,eu", "day=yesterday-9d..yesterday-8d"}, now: "2024-03-11T10:30:00Z"}.mustLoad(t)
	for _, file := range files {
		job, err := file.Steps[0].Job([]string{"in"}, "out")
		if err != nil || file.Site != files[0].Site {
			t.Fatalf("%v, or the site is copied", err)
		}
		got = append(got, fmt.Sprint(file.Each, file.Steps[0].Inputs, job.Props.Get("my.land")))
	}
	want := []string{
		"[land=us day=2024-03-01] [/in/us/2024-03-01]us", "[land=us day=2024-03-02] [/in/us/2024-03-02]us",
		"[land=eu day=2024-03-01] [/in/eu/2024-03-01]eu", "[land=eu day=2024-03-02] [/in/eu/2024-03-02]eu",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if masked := files[0].Site.Secrets().MaskError(fmt.Errorf("hidden-in-%s hidden-in-eu", "us")); strings.Contains(masked.Error(), "hidden-in") {
		t.Errorf("a run's secret shows: %v", masked)
	}
}

func TestEachErrors(t *testing.T) {
	text := datedJob(newYork, "day: today, n: 1, z: UTC", "/${day:%F}", "x") + "    reduces: ${n}\n"
	for each, want := range map[string]string{
		"day":                                  "--each day: write it as NAME=VALUES",
		"dya=1":                                `:3: --each dya: no such variable is listed under "vars"; did you mean "day"?`,
		"z=a":                                  "--each z: --set gives the variable a value too",
		"n=1 n=2":                              "--each n is given twice",
		"n=":                                   "--each n: a value is empty",
		"n=1,,2":                               "--each n: a value is empty",
		"n=1..5":                               `the end "5" of the range 1..5 is neither a day`,
		"n=1,x":                                `:8: with n=x: reduces is "x"`,
		"day=2024-03-01,soon":                  `:5: with day=soon: ${day:%F} needs a date`,
		"day=2024-03-01..2024-03-03,today+2d":  "--each day: 2024-03-02 is listed twice",
		"day=2024-03-02..2024-03-01":           "the range 2024-03-02..2024-03-01 goes backward",
		"day=2024-03-01..2024-03-02T05":        "goes between a day and an hour",
		"day=2024-03-01..":                     `the end "" of the range`,
		"day=2024-03-01...2024-03-02":          `the end ".2024-03-02" of the range`,
		"day=2023-02-01..2023-02-29":           `the end "2023-02-29" of the range 2023-02-01..2023-02-29 is not in the calendar`,
		"day=2024-13-01":                       `"2024-13-01" is not in the calendar`,
		"day=2024-03-01T24":                    `"2024-03-01T24" is not in the calendar`,
		"day=2024-03-10T02":                    "is skipped by the clocks of America/New_York",
		"day=yesterday-6..yesterday":           "has a shift that is not a number and a unit",
		"day=today-10000d..today":              "--each day makes more than 10000 runs",
		"day=0001-01-01T00..9999-01-01T00":     "--each day makes more than 10000 runs",
		"n=1,2 day=yesterday-5000d..yesterday": "together make more than 10000 runs",
	} {
		datedRun{text: text, set: []string{"z=UTC"}, each: strings.Fields(each)}.wantError(t, want)
	}
	datedRun{text: datedJob("${z}", "z: ", "/in", "x"), each: []string{"z=UTC,CET"}}.wantError(t, ":2: timezone cannot depend on a variable of --each")
	datedRun{text: text + "fs: hdfs://${z}", each: []string{"z=a,b"}}.wantError(t, ":9: with z=b: this setting cannot depend on a variable of --each")
}

func BenchmarkLargestBackfill(b *testing.B) {
	path, site := filepath.Join(b.TempDir(), "job.yaml"), New()
	if err := os.WriteFile(path, []byte(`version: 2
vars: {day: yesterday}
env: {DAY: "${day}"}
steps:
  - {input: "/logs/${day:%Y/%m/%d}", mapper: "a.py ${day}", files: a.py}
  - {output: "/daily/${day}", reducer: b.py, files: b.py}
  - {input: "/daily/${day-6d..day}", output: "/weekly/${day}"}
`), 0o600); err != nil {
		b.Fatal(err)
	}
	for i := range 1000 {
		site.Set(fmt.Sprint("site.property.", i), "value", "core-site.xml")
	}
	for b.Loop() {
		if files, err := LoadJobFiles(path, site, nil, []string{"day=today-9999d..today"}, os.Getenv); len(files) != maxRuns {
			b.Fatal(err)
		}
	}
}
