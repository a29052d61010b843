package conf

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// datedRun is a job file and what it is loaded with. The clock reads 2024-03-01 02:30 UTC unless now is set.
type datedRun struct {
	text, now string
	set, each []string
	env       map[string]string
}

func (r datedRun) load(t testing.TB) ([]*JobFile, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.yaml")
	if err := os.WriteFile(path, []byte(r.text), 0o600); err != nil {
		t.Fatal(err)
	}
	if r.now == "" {
		r.now = "2024-03-01T02:30:00Z"
	}
	now, err := time.Parse(time.RFC3339, r.now)
	if err != nil {
		t.Fatal(err)
	}
	set := map[string]string{}
	for _, pair := range r.set {
		name, value, _ := strings.Cut(pair, "=")
		set[name] = value
	}
	return loadJobFiles(path, New(), set, r.each, func(name string) string { return r.env[name] }, now)
}

func (r datedRun) mustLoad(t *testing.T) []*JobFile {
	t.Helper()
	files, err := r.load(t)
	if err != nil {
		t.Fatalf("%+v: %v", r, err)
	}
	return files
}

func (r datedRun) wantError(t *testing.T, want string) {
	t.Helper()
	if _, err := r.load(t); !errors.As(err, new(*JobFileError)) || !strings.Contains(err.Error(), want) {
		t.Errorf("%+v\ngot  %v\nwant %s", r, err, want)
	}
}

// datedJob has vars on line 3, input on line 5 and echo on line 7.
func datedJob(zone, vars, input, echo string) string {
	return fmt.Sprintf("version: 2\ntimezone: %s\nvars: {%s}\nsteps:\n  - input: %q\n    output: /out\n    mapper: %q\n", zone, vars, input, "echo "+echo)
}

func echoed(t *testing.T, file *JobFile) string {
	t.Helper()
	job, err := file.Steps[0].Job([]string{"in"}, "out")
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimPrefix(job.Map.Command, "echo ")
}

const (
	newYork  = "America/New_York"    // skips 2024-03-10T02, repeats 2024-11-03T01
	saoPaulo = "America/Sao_Paulo"   // skips 2018-11-04T00, repeats 2019-02-16T23
	lordHowe = "Australia/Lord_Howe" // 2024-04-07T01 lasts 90 minutes, 2024-10-06T02 lasts 30
)

func TestDateForms(t *testing.T) {
	for _, c := range []struct{ zone, value, form, want string }{
		{"UTC", "2024-03-01", "${d-1d} ${d+1w} ${d - 1D} ${ d:%Y/%m/%d } ${d-1y-1d}", "2024-02-29 2024-03-08 2024-02-29 2024/03/01 2023-02-28"},
		{"UTC", "2023-12-31", "${d+1d} ${d+2mo} ${d:%j}", "2024-01-01 2024-02-29 365"},
		{"UTC", "2024-03-31", "${d-1mo} ${d-1m} ${d-1mo+1mo} ${d+1mo} ${d-13mo}", "2024-02-29 2024-02-29 2024-03-29 2024-04-30 2023-02-28"},
		{"UTC", "2024-02-29", "${d+1y} ${d+4y} ${d+76y+1d}", "2025-02-28 2028-02-29 2100-03-01"},
		{"UTC", "2024-12-30", "${d:%G-W%V-%u} ${d-1d:%G-W%V-%u %w}", "2025-W01-1 2024-W52-7 0"},
		{"UTC", "2021-01-03", "${d:%Y %G-%V}", "2021 2020-53"},
		{"UTC", "2024-03-01T05", "${d:%y %j %F %a %A %b %B %s %% %T %M%S %z %e}", "24 061 2024-03-01 Fri Friday Mar March 1709269200 % 05:00:00 0000 +0000  1"},
		{"UTC", "2024-03-01T00", "${d:%-m/%-d/%-H/%-j/%-e} ${d:y=%Y/Jan 2/%%d} ${d:20%y}", "3/1/0/61/1 y=2024/Jan 2/%d 2024"},
		{"UTC", "2024-03-01T01", "${d-3h} ${d-3h:%H} ${d-1d} ${d-1mo} ${d-${n}h}", "2024-02-29T22 22 2024-02-29T01 2024-02-01T01 2024-02-29T23"},
		{"UTC", "20240301", "${d-1d} ${d:%F} ${d-1h}", "20240229 2024-03-01 2024022923"},
		{"UTC", "2024030105", "${d-6h}", "2024022923"},
		{"UTC", "2024/03/01/05", "${d+1d}", "2024/03/02/05"},
		{"UTC", "2024-03-01-05", "${d+1h}", "2024-03-01-06"},
		{"UTC", "2024-03-01T05:00", "${d+1h}", "2024-03-01T06:00"},
		{"Asia/Kathmandu", "2024-03-01T00", "${d-1h} ${d:%s %z}", "2024-02-29T23 1709230500 +0545"},

		{newYork, "2024-03-10T03", "${d-1h} ${d-24h} ${d-1d}", "2024-03-10T01 2024-03-09T02 2024-03-09T03"},
		{newYork, "2024-03-09T02", "${d+1d} ${d+2d}", "2024-03-10T03 2024-03-11T02"},
		{newYork, "2024-03-10", "${d:%s} ${d+1d:%s} ${d+1d-1h}", "1710046800 1710129600 2024-03-10T23"},
		{newYork, "2024-11-03T02", "${d-1h} ${d-2h} ${d-3h}", "2024-11-03T01 2024-11-03T01 2024-11-03T00"},
		{newYork, "2024-11-03T02", "${d-1h} ${d-2h} ${d-1h:%H%z}", "2024-11-03T01-0500 2024-11-03T01 01-0500"},
		{newYork, "2024-11-03T01", "${d-1h} ${d+0h} ${d+1h}", "2024-11-03T00 2024-11-03T01 2024-11-03T02"},
		{newYork, "2024-11-03T01-0500", "${d} ${d+1h} ${d:%s}", "2024-11-03T01-0500 2024-11-03T02 1730613600"},
		{newYork, "2024-01-01T00", "${d+8784h} ${d+4368h} ${d-8760h}", "2025-01-01T00 2024-07-01T01 2023-01-01T00"},
		{"Europe/Berlin", "2024-10-27T02", "${d:%z} ${d+1h:%H%z}", "+0200 02+0100"},
		{saoPaulo, "2018-11-03", "${d+1d} ${d+1d:%F %H} ${d+1d-1h}", "2018-11-04 2018-11-04 01 2018-11-03T23"},
		{lordHowe, "2024-04-07T01", "${d+1h} ${d+1h-1h} ${d+2h-3h}", "2024-04-07T02 2024-04-07T01 2024-04-07T00"},
		{lordHowe, "2024-10-06T03", "${d-1h} ${d-1h:%T} ${d-2h}", "2024-10-06T02 02:30:00 2024-10-06T01"},
	} {
		files := datedRun{text: datedJob(c.zone, "n: 2, d: ", "/in", c.form), set: []string{"d=" + c.value}}.mustLoad(t)
		if got := echoed(t, files[0]); got != c.want {
			t.Errorf("%s of %s in %s\ngot  %s\nwant %s", c.form, c.value, c.zone, got, c.want)
		}
	}
}

func TestHoursTileTheClock(t *testing.T) {
	for name, year := range map[string]int{
		newYork: 2024, saoPaulo: 2018, lordHowe: 2024, "America/Havana": 2024, "Pacific/Chatham": 2024,
		"Antarctica/Troll": 2024, "Pacific/Apia": 2011, "America/Caracas": 2016, "Australia/Adelaide": 2050,
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		c := calendar{zone: zone}
		start := time.Date(year, 1, 1, 0, 0, 0, 0, zone)
		hour, count, firstShown := start, 0, map[string]time.Time{}
		for at := start; at.Year() == year; at = at.Add(15 * time.Minute) {
			label := at.Format("2006-01-02T15")
			if at.After(start) && (at.Minute() == 0 || label != hour.Format("2006-01-02T15")) {
				count++
				if !addHours(hour, 1).Equal(at) || !addHours(at, -1).Equal(hour) || !addHours(start, count).Equal(at) || !addHours(at, -count).Equal(start) {
					t.Fatalf("%s: hour %d at %v does not follow %v", name, count, at, hour)
				}
				hour = at
			}
			if _, ok := firstShown[label]; !ok {
				firstShown[label] = at
			}
			if d, err := c.parse(label); err != nil || !d.at.Equal(firstShown[label]) || !hourStart(at).Equal(hour) {
				t.Fatalf("%s: %v is read as %v, %v, and in the hour of %v", name, at, d.at, err, hourStart(at))
			}
		}
	}
}

func TestNamedDates(t *testing.T) {
	for _, c := range []struct {
		zone, vars, want string
		datedRun
	}{
		{"UTC", "d: today", "2024-03-01", datedRun{}},
		{newYork, "d: today", "2024-02-29", datedRun{}},
		{"america/new_york", "d: Yesterday", "2024-02-28", datedRun{}},
		{"utc", "d: now", "2024-03-01T02", datedRun{}},
		{"Asia/Kolkata", "d: now-1h", "2024-03-01T07", datedRun{}},
		{"UTC", "d: today-2d", "2024-02-28", datedRun{}},
		{"UTC", "n: 2, d: 'today-${n}d'", "2024-02-28", datedRun{}},
		{"UTC", "d: '${today-2d}'", "2024-02-28", datedRun{}},
		{"UTC", "a: yesterday, d: '${a-1w:%Y%m%d}'", "20240222", datedRun{}},
		{"UTC", "today: 2020-01-01, d: '${today-1d}'", "2019-12-31", datedRun{}},
		{"UTC", "d: now-playing", "now-playing", datedRun{}},
		{"UTC", "d: ", "2024-02-29", datedRun{set: []string{"d=yesterday"}}},
		{"UTC", "d: today", "2024-02-28", datedRun{env: map[string]string{"d": "yesterday-1d"}}},
		{"UTC", "d: '${today:%Y%m%d}'", "20240229", datedRun{set: []string{"d=yesterday"}}},
		{"UTC", "d: hello", "today", datedRun{set: []string{"d=today"}}},
		{"${z}", "d: today, z: UTC", "2024-02-29", datedRun{set: []string{"z=" + newYork}}},
		{newYork, "d: yesterday", "2024-03-10", datedRun{now: "2024-03-11T00:30:00-04:00"}},
		{newYork, "d: yesterday", "2024-11-02", datedRun{now: "2024-11-03T23:30:00-05:00"}},
		// An hourly run must not take up an hour whose folder is still being written.
		{newYork, "d: now-1h", "2024-11-03T00", datedRun{now: "2024-11-03T01:05:00-05:00"}},
		{newYork, "d: now-1h", "2024-11-03T01", datedRun{now: "2024-11-03T02:05:00-05:00"}},
		{newYork, "d: now-1h, s: '${d:%s}'", "2024-11-03T01", datedRun{now: "2024-11-03T01:05:00-05:00"}},
		{newYork, "d: now-1h, s: '${d:%s}'", "2024-11-03T01-0500", datedRun{now: "2024-11-03T02:05:00-05:00"}},
	} {
		c.text = datedJob(c.zone, c.vars, "/in", "${d}")
		if got := echoed(t, c.mustLoad(t)[0]); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTextInPlaceOfADate(t *testing.T) {
	for value, warns := range map[string]bool{"yesteday": true, "2024-3-1": true, "20240231": true, "2024-03-01:2024-03-03": true, "20240301": false, "today": false} {
		for _, run := range []datedRun{{set: []string{"d=" + value}}, {each: []string{"d=" + value}}} {
			run.text = datedJob("UTC", "d: yesterday, word: text", "/in/${d}", "x")
			if w := run.mustLoad(t)[0].Warnings; warns != (len(w) > 0) || warns && !strings.Contains(w[0], fmt.Sprintf(":3: d is %q, which is taken as text", value)) {
				t.Errorf("%+v: got %q", run, w)
			}
		}
	}
}

func TestTimezoneDefaultsToTheMachines(t *testing.T) {
	files := datedRun{text: strings.Replace(datedJob("", "h: now", "/in", "${h}"), "timezone: \n", "", 1)}.mustLoad(t)
	if got, want := echoed(t, files[0]), time.Date(2024, 3, 1, 2, 30, 0, 0, time.UTC).Local().Format("2006-01-02T15"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShellFormsReachTheShell(t *testing.T) {
	const forms = "${X:-default} ${f%.gz} ${x:0:3} ${x-1d} ${today:%F} ${#d} ${a[0]} ${user.name} ${n-1} ${n:x} " +
		"${d:-none} ${d:-1d} ${d:-$(date +%F)} ${d:0:4} ${d: -2} ${d:i:2} ${d%-*} ${d##*-} ${d//-/} ${d-none} ${d:+set} ${d:?50%} ${d.x}"
	text := datedJob("UTC", "d: 2024-03-01, n: 5", "/in", forms+" ${X:-${d}} $${d-1d}")
	for _, text := range []string{text, strings.Replace(text, "version: 2\ntimezone: UTC", "version: 1", 1)} {
		if got, want := echoed(t, datedRun{text: text}.mustLoad(t)[0]), forms+" ${X:-2024-03-01} ${d-1d}"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	files := datedRun{text: datedJob("UTC", "day: today", "/in", "${dya-1d} ${timeout-1d}")}.mustLoad(t)
	if w := files[0].Warnings; len(w) != 1 || !strings.HasSuffix(w[0], `:7: ${dya-1d} stays as it is typed, since dya is not listed under "vars"; did you mean "day"?`) {
		t.Errorf("got %q", w)
	}
}

func TestWindows(t *testing.T) {
	hours := func(from, to int) (all string) {
		for h := from; h <= to; h++ {
			all += fmt.Sprintf(" /%02d", h)
		}
		return all
	}
	for _, c := range []struct{ zone, value, input, want string }{
		{"UTC", "2024-03-01", "/${d-2d..d}", " /2024-02-28 /2024-02-29 /2024-03-01"},
		{"UTC", "20240101", "/${d-1d .. d}/*.{a,b}", " /20231231/*.{a,b} /20240101/*.{a,b}"},
		{"UTC", "2024-03-01", "/${d-1d..d:%m}/${d-1d..d:%d}/${d}", " /02/29/2024-03-01 /03/01/2024-03-01"},
		{"UTC", "2024-03-02", "/${d-6d..d:%Y/%m}", " /2024/02 /2024/03"},
		{"UTC", "2024-03-02", "/a/${d-${n}d..d:%d}, /b, /c/${d..d+1d:%d,/e%d}", " /a/29 /a/01 /a/02 /b /c/02 /e02 /c/03 /e03"},
		{"UTC", "2024-03-01", "/${start..d:%d}", " /28 /29 /01"},
		{"UTC", "2024-03-01T01", "/${d-2h..d}", " /2024-02-29T23 /2024-03-01T00 /2024-03-01T01"},
		{"UTC", "2024-03-01", "/${d..d:%H}", hours(0, 23)},
		{newYork, "2024-03-10", "/${d..d:%H}", hours(0, 1) + hours(3, 23)},
		{newYork, "2024-03-10", "/${d+0h..d+1d-1h:%H}", hours(0, 1) + hours(3, 23)},
		{newYork, "2024-11-03", "/${d..d:%H}", hours(0, 23)},
		{newYork, "2024-11-03T02", "/${d-3h..d:%H}", hours(0, 2)},
		{newYork, "2024-11-03T02", "/${d-3h..d:%H%z}", " /00-0400 /01-0400 /01-0500 /02-0500"},
		{newYork, "2024-11-04", "/${d-2d..d:%d}", " /02 /03 /04"},
		{saoPaulo, "2018-11-04", "/${d..d:%H}", hours(1, 23)},
		{saoPaulo, "2018-11-05", "/${d-2d..d:%d}", " /03 /04 /05"},
		{lordHowe, "2024-04-07", "/${d..d:%H}", hours(0, 23)},
		{lordHowe, "2024-10-06", "/${d..d:%H}", hours(0, 23)},
	} {
		files := datedRun{text: datedJob(c.zone, "n: 2, start: 2024-02-28, d: ", c.input, "x"), set: []string{"d=" + c.value}}.mustLoad(t)
		if got := " " + strings.Join(files[0].Steps[0].Inputs, " "); got != c.want {
			t.Errorf("%s of %s in %s\ngot  %s\nwant %s", c.input, c.value, c.zone, got, c.want)
		}
	}
	got := datedRun{text: datedJob(saoPaulo, "d: 2019-02-16", "/${d..d}/${d..d:%H%z}", "x")}.mustLoad(t)[0].Steps[0].Inputs
	if len(got) != 25 || got[0] != "/2019-02-16/00-0200" || got[24] != "/2019-02-16/23-0300" {
		t.Errorf("a day of 25 hours is %q", got)
	}
}

func TestDateErrors(t *testing.T) {
	const vars = "day: 2024-03-01, hour: 2024-03-01T05, word: abc, bad: 2023-02-29, gap: 2024-03-10T02, us: 03/01/2024, off: 2024-07-01T01-0500"
	for form, want := range map[string]string{
		"${day-1x}":         "${day-1x} has a shift that is not a number and a unit",
		"${hour-30m}":       "${hour-30m} has a shift that is not",
		"${day-1}":          "${day-1} is not a date form such as ${day-1d}",
		"${day-d}":          "${day-d} is not a date form",
		"${day-1.5d}":       "${day-1.5d} is not a date form",
		"${day-1d:}":        "${day-1d:} is not a date form",
		"${day:yyyy/MM/dd}": "${day:yyyy/MM/dd} is not a date form",
		"${day:+%F}":        "${day:+%F} is not a date form",
		"${day..}":          "${day..} is not a date form",
		"${day:%Q}":         "${day:%Q} has the unknown format %Q; the choices are %Y",
		"${day:%Y%}":        "${day:%Y%} has the unknown format %;",
		"${day+100000d}":    "${day+100000d} has a shift of more than 99999",
		"${day-3000y}":      "${day-3000y} is outside the years",
		"${word-1d}":        `${word-1d} needs a date, but word is "abc", which is neither a day such as 2024-03-01 nor`,
		"${us:%F}":          `${us:%F} needs a date, but us is "03/01/2024"`,
		"${bad-1d}":         `${bad-1d} needs a date, but bad is "2023-02-29", which is not in the calendar`,
		"${gap:%H}":         `${gap:%H} needs a date, but gap is "2024-03-10T02", which is skipped by the clocks of America/New_York`,
		"${off:%H}":         `${off:%H} needs a date, but off is "2024-07-01T01-0500", which is not an hour of America/New_York`,
		"${yesterday}":      `${yesterday} is not listed under "vars"`,
	} {
		datedRun{text: datedJob(newYork, vars, "/"+form, "x")}.wantError(t, ":5: "+want)
		datedRun{text: datedJob(newYork, vars, "/in", form)}.wantError(t, ":7: "+want)
	}
	for input, want := range map[string]string{
		"/${dya-1d}":                     `dya in ${dya-1d} is not listed under "vars"; did you mean "day"?`,
		"/${dya:%Y %m}":                  `dya in ${dya:%Y %m} is not listed`,
		"/${day-1d..dya}":                `dya in ${day-1d..dya} is not listed`,
		"/${today-1d}":                   `today in ${today-1d} is not listed under "vars"; in version 2, list a variable such as "day: today"`,
		"/${day-1d/x":                    "${day-1d/x lacks its closing }",
		"/${day..day-1d}":                "${day..day-1d} goes backward",
		"/${day..day-1d:%H}":             "${day..day-1d:%H} goes backward",
		"/${day..hour}":                  "${day..hour} goes between a day and an hour",
		"/${day-10000d..day}":            "${day-10000d..day} spans more than 10000",
		"/${day-1d..day}/${day-2d..day}": "${day-1d..day} and ${day-2d..day} are different windows",
	} {
		datedRun{text: datedJob("UTC", vars, input, "x")}.wantError(t, ":5: "+want)
	}
	datedRun{text: datedJob("UTC", vars, "/in", "${day-6d..day}")}.wantError(t, ":7: ${day-6d..day} is a window, which only an input can span")
	datedRun{text: datedJob("UTC", "d: today, w: '${d-6d..d}'", "/${w}", "x")}.wantError(t, ":3: ${d-6d..d} is a window")
	datedRun{text: datedJob("UTC", "d: today-1", "/in", "x")}.wantError(t, `:3: d is "today-1", which has a shift that is not`)
	datedRun{text: datedJob("UTC", "d: today", "/in", "x"), set: []string{"d=2024-04-31"}}.wantError(t, `:3: d is "2024-04-31", which is not in the calendar`)
	datedRun{text: datedJob("UTC", "d: today", "/in", "x"), set: []string{"d="}}.wantError(t, `:3: --set d has an empty value`)
	datedRun{text: datedJob(newYork, "h: ", "/in", "x"), set: []string{"h=2024-03-10T02"}}.wantError(t, `:3: h is "2024-03-10T02", which is skipped`)
	datedRun{text: datedJob("Europe/Berln", "", "/in", "x")}.wantError(t, `:2: timezone is "Europe/Berln"; it must be an IANA name`)
}

func TestVersion1KeepsItsText(t *testing.T) {
	const text = `version: 1
vars: {word: today, day: 2024-03-01, late: }
steps:
  - input: /in/${day}
    output: /out
    mapper: echo ${word} ${late} ${day-1d} ${day-1x} ${day-1d..day}
    env: {A: "${day:%d}"}
    properties: {a: "${day+1d}"}
`
	read := func(text string) (*JobFile, string) {
		file := datedRun{text: text, set: []string{"late=yesterday"}}.mustLoad(t)[0]
		job, err := file.Steps[0].Job([]string{"in"}, "out")
		if err != nil || !file.InOrder {
			t.Fatalf("%+v, %v", file, err)
		}
		return file, fmt.Sprintf("%s %s %s", job.Map.Command, job.Env[1:], job.Props.Get("a"))
	}
	file, got := read(text)
	if want := "echo today yesterday ${day-1d} ${day-1x} ${day-1d..day} [A=${day:%d}] ${day+1d}"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	var lines []string
	for _, w := range file.Warnings {
		if _, rest, _ := strings.Cut(w, "job.yaml:"); strings.Contains(rest, `write "version: 2"`) {
			lines = append(lines, rest[:1])
		}
	}
	if slices.Sort(lines); strings.Join(lines, "") != "226678" {
		t.Errorf("the warnings are %q", file.Warnings)
	}

	valid := strings.Replace(text, " ${day-1x} ${day-1d..day}", "", 1)
	for name, text := range map[string]string{
		"timezone":     valid + "timezone: UTC",
		"input":        strings.Replace(valid, "/in/${day}", "/in/${day-1d..day}", 1),
		"later output": valid + "  - output: /b/${day:%Y}",
		"variable":     strings.NewReplacer("late: }", "late: , p: '${day:%Y}'}", "/out", "/out/${p}").Replace(valid),
	} {
		if file, got := read(text); strings.Contains(got, "day") || !strings.HasSuffix(got, "2024-02-29 [A=01] 2024-03-02") || len(file.Warnings) > 0 {
			t.Errorf("%s: got %s, %q", name, got, file.Warnings)
		}
	}
}

func TestNewKeysLeaveThePropertiesAlone(t *testing.T) {
	const plain = "version: 1\nproperties: {bobbin.output.by.key: true}\nsteps:\n  - {input: /a, output: /b}\n  - input: /c\n    output: /d\n"
	properties := func(text string) map[string]string {
		job, err := datedRun{text: text}.mustLoad(t)[0].Steps[1].Job([]string{"in"}, "out")
		if err != nil {
			t.Fatal(err)
		}
		return maps.Collect(job.Props.All())
	}
	keyed := strings.Replace(plain, "1", "2", 1) + "    after: step1\n    exists: replace-partitions\nwait: 1h\nready: _DONE\ntimezone: UTC\nexists: refresh"
	if got, want := properties(keyed), properties(plain); !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
