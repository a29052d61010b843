//go:build linux

package executor

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bobbin/hdfsio"
	"bobbin/job/counters"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// numbered returns lines that say their number, with BAD in front of some.
func numbered(lines int, bad ...int) string {
	var b strings.Builder
	for n := 1; n <= lines; n++ {
		if len(bad) > 0 && bad[0] == n {
			b.WriteString("BAD")
			bad = bad[1:]
		}
		fmt.Fprintf(&b, "%06d is the number of this line\n", n)
	}
	return b.String()
}

// The programs are scripts that note each start in the file runs.
const (
	pythonLoop = `exec python3 -IS -c 'import sys
for line in sys.stdin:
    if "BAD" in line: raise ValueError("no good")
    sys.stdout.write(line)'`
	perlLoop = `exec perl -pe 'die if /BAD/'`
	// filler reads as mawk does, wherever that is not installed.
	filler = `exec perl -e 'do {
	$room = 4096;
	$room -= $n while $room and $n = sysread STDIN, $held, $room, length $held;
	while ($held =~ s/^.*\n//) { $_ = $&; exit 3 if /BAD/; print }
} until $room'`
	batcher = `exec perl -e 'while (@some = grep defined, map scalar <STDIN>, 1..90) { exit 3 if grep /BAD/, @some; print @some }'`
	slurper = `exec perl -e '@all = <STDIN>; exit 3 if grep /BAD/, @all; print @all'`
	awk     = `exec awk '/BAD/ { exit 3 } { print }'`
	shell   = `while read -r line; do case $line in *BAD*) exit 4;; esac; echo "$line"; done`
	// printsLate is Perl that fails, and whose output is seen only after that.
	printsLate = `do { fork and exit 3; close STDIN; close STDERR; select undef, undef, undef, 0.02; print; exit }`
)

func countedJob(t *testing.T, script string, args ...string) *testJob {
	return scriptJob(t, "echo >>runs\n"+script, args...)
}

func (j *testJob) runs() int {
	text, _ := os.ReadFile(filepath.Join(j.dir, "runs"))
	return len(text)
}

// retry does as a master does, and returns what each attempt that failed found, and the output of one that succeeded.
func (j *testJob) retry(attempts int, run func(Attempt) (Result, error)) (found []stat.BadRecord, output string) {
	a := j.attempt
	for a.Search.Retries = attempts - 1; a.Search.Retries >= 0; a.Search.Retries-- {
		out := j.TempDir()
		a.OutputDir = "file:" + out
		result, err := run(a)
		if err == nil {
			text, _ := os.ReadFile(filepath.Join(out, "part-00000"))
			return found, string(text)
		}
		if result.BadRecord == nil {
			j.Fatalf("no finding with %v", err)
		}
		a.Search, found = result.Search, append(found, *result.BadRecord)
	}
	return found, ""
}

func (j *testJob) retryMap(attempts int, split hdfsio.Split) ([]stat.BadRecord, string) {
	j.attempt.Split = split
	return j.retry(attempts, func(a Attempt) (Result, error) { return j.plan.RunMap(j.Context(), a) })
}

func wantConfirmed(t *testing.T, found []stat.BadRecord, where, text string) {
	t.Helper()
	if len(found) == 0 {
		t.Fatal("no attempt failed")
	}
	if last := found[len(found)-1]; !last.Confirmed || !strings.Contains(last.Where, where) || last.Text != text {
		t.Errorf("want %q confirmed at %q, got %+v", text, where, found)
	}
}

func TestTheBadRecordIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		lines  int
	}{
		"python": {pythonLoop, 20_000}, "filler": {filler, 20_000}, "awk": {awk, 20_000}, "shell": {shell, 400}, "few lines": {awk, 5},
		"crash":    {`exec perl -ne 'kill "SEGV", $$ if /BAD/; print'`, 2000},
		"slow":     {`while read -r line; do sleep 0.02; case $line in BAD*) exit 4;; esac; done`, 6},
		"pipeline": {`grep -v nothing | ` + awk, 300},
	} {
		for _, bad := range []int{1, c.lines * 3 / 4, c.lines} {
			t.Run(fmt.Sprint(name, " ", bad), func(t *testing.T) {
				j, input := countedJob(t, c.script), numbered(c.lines, bad)
				found, _ := j.retryMap(4, j.split(0, input))
				wantConfirmed(t, found, fmt.Sprintf("input0, line %d (byte %d)", bad, strings.Index(input, "BAD")), fmt.Sprintf("BAD%06d is the number of this line", bad))
				wantEqual(t, "runs", j.runs(), 4)
			})
		}
	}
}

// The first stage of this pipeline reads far ahead of the second, which is asleep most of the time.
func TestAStageThatLagsHasItsOwnRecordNamed(t *testing.T) {
	j := countedJob(t, `cat | perl -ne 'select undef, undef, undef, 0.01 unless $. % 100; exit 1 if /BAD/; print'`)
	found, _ := j.retryMap(4, j.split(0, numbered(20, 3)))
	wantConfirmed(t, found, "line 3 ", "BAD000003 is the number of this line")
}

func TestAHangIsNamed(t *testing.T) {
	j := countedJob(t, `while read -r line; do case $line in BAD*) sleep 600;; esac; done`, "-D", "mapreduce.task.timeout=2000")
	found, _ := j.retryMap(4, j.split(0, numbered(9, 5)))
	wantConfirmed(t, found, "line 5 ", "BAD000005 is the number of this line")
}

func TestWhatIsNotConfirmedIsNotNamed(t *testing.T) {
	for name, c := range map[string]struct {
		script   string
		attempts int
		where    string
	}{
		"before":              {"exit 1", 4, "none: it failed before reading any input"},
		"after":               {"cat; exit 1", 4, "none: it failed after the end of its input"},
		"awk at END":          {"exec awk 'END { exit 1 }'", 4, "none: it failed after the end of its input"},
		"all at once":         {slurper, 4, "after the end of its input"},
		"one attempt":         {perlLoop, 1, "not confirmed; it failed after reading "},
		"filler, twice":       {filler, 2, "input0, lines "},
		"batches":             {batcher, 4, "input0, lines "},
		"by count":            {strings.Replace(filler, "/BAD/", "++$count == 900", 1), 4, "input0, lines "},
		"eager, by count":     {`exec perl -ne 'exit 1 if $. == 900'`, 4, "or their number"},
		"by a low count":      {strings.Replace(filler, "/BAD/", "++$count == 9", 1), 4, "input0, lines "},
		"printing as it dies": {strings.Replace(filler, "exit 3 if /BAD/; print", "++$count < 9 or "+printsLate, 1), 4, "input0, lines "},
		"on duplicates":       {strings.Replace(filler, "/BAD/", "/BAD/ || $seen{$_}++", 1), 4, "input0, lines "},
		"on early duplicates": {strings.Replace(filler, "exit 3 if /BAD/; print", `die $_ if /^000009/ || $seen{$_}++`, 1), 4, "input0, lines "},
		"on some duplicates":  {strings.Replace(filler, "/BAD/", "/BAD/ || /0 is/ && $seen{$_}++", 1), 4, "input0, lines "},
		"a record late":       {`exec perl -ne 'exit 1 if $last =~ /BAD/; $last = $_; END { $? ||= $last =~ /BAD/ }'`, 4, "an earlier one"},
		"by chance":           {`exec perl -ne 'BEGIN { $at = 200 * -s "runs" } exit 1 if $. == $at'`, 4, "it does not fail alike each time"},
	} {
		t.Run(name, func(t *testing.T) {
			j := countedJob(t, c.script)
			found, _ := j.retryMap(c.attempts, j.split(0, numbered(2000, 1000)))
			for _, record := range found {
				if record.Confirmed || record.Text != "" {
					t.Errorf("it named %+v", record)
				}
			}
			wantAll(t, found[len(found)-1].Where, c.where)
			wantEqual(t, "runs", j.runs(), c.attempts)
		})
	}
}

func TestTwoAttemptsShowTheLikelyRecord(t *testing.T) {
	j := countedJob(t, perlLoop)
	found, _ := j.retryMap(2, j.split(0, numbered(2000, 1000)))
	wantAll(t, found[1].Where, "not confirmed; the last that it was given is ", "line 1000 ")
	wantEqual(t, "confirmed", found[1].Confirmed, false)
}

func TestAFaultThatPassesLeavesTheRightOutput(t *testing.T) {
	for name, script := range map[string]string{"eager": perlLoop, "filler": filler, "pipeline": "cat | " + filler} {
		for failures := 1; failures <= 3; failures++ {
			t.Run(fmt.Sprint(name, failures), func(t *testing.T) {
				j, input := countedJob(t, fmt.Sprintf("[ $(wc -l <runs) -gt %d ] && exec cat\n%s", failures, script)), numbered(30_000, 15_000)
				found, output := j.retryMap(4, j.split(0, input))
				wantEqual(t, "output", output, strings.ReplaceAll(input, "\n", "\t\n"))
				if j.runs() > 4 {
					t.Errorf("it ran %d times", j.runs())
				}
				for _, record := range found {
					wantEqual(t, "text", record.Text, "")
				}
			})
		}
	}
}

func TestPlaces(t *testing.T) {
	input := numbered(3000, 2500)
	at := int64(strings.Index(input, "BAD"))
	const text = "BAD002500 is the number of this line"
	t.Run("a later split", func(t *testing.T) {
		j := countedJob(t, perlLoop)
		split := j.split(0, input)
		split.Parts[0].Offset, split.Parts[0].Length = 50_001, int64(len(input))-50_001
		found, _ := j.retryMap(4, split)
		wantConfirmed(t, found, fmt.Sprintf("line 2500 (byte %d)", at), text)
	})
	t.Run("compressed and combined", func(t *testing.T) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write([]byte(input))
		w.Close()
		j := countedJob(t, perlLoop, "-inputformat", "CombineTextInputFormat", "-D", "stream.map.input.ignoreKey=true")
		found, _ := j.retryMap(4, hdfsio.Split{Parts: append(j.split(0, numbered(70)).Parts, j.split(1, packed.String()).Parts...)})
		wantConfirmed(t, found, fmt.Sprintf("input1, line 2500 (byte %d)", at), text)
	})
	t.Run("rows", func(t *testing.T) {
		j := countedJob(t, perlLoop, "-inputformat", "csv")
		found, _ := j.retryMap(4, j.split(0, "a,b\n1,2\nBAD,4\n5,6\n"))
		wantConfirmed(t, found, "input0, row 2", `{"a":"BAD","b":"4"}`)
	})
	t.Run("typed bytes", func(t *testing.T) {
		j := countedJob(t, `exec perl -e 'while (sysread STDIN, $_, 65536) { exit 1 if /BAD/ }'`, "-io", "typedbytes")
		found, _ := j.retryMap(4, j.split(0, input))
		wantConfirmed(t, found, "line 2500 ", text)
	})
	t.Run("escaped, masked and cut", func(t *testing.T) {
		j := countedJob(t, shell, "-D", "my.password=hunter2hunter2")
		line := "BAD\x1b[2J\xff\t\"é" + strings.Repeat("x", shownStart-20) + "hunter2hunter2" + strings.Repeat("y", 5000)
		found, _ := j.retryMap(4, j.split(0, "good\n"+line+"\n"))
		shown := found[3].Text
		wantAll(t, shown, `BAD\x1b[2J\xff\t"éxx`, fmt.Sprintf("(%d bytes in all)", len(line)))
		if strings.Contains(shown, "hunter") || len(shown) > 1200 {
			t.Errorf("it shows %q", shown)
		}
	})
	t.Run("encrypted", func(t *testing.T) {
		j := countedJob(t, perlLoop, "-D", "mapreduce.job.encrypted-intermediate-data=true")
		found, _ := j.retryMap(4, j.split(0, input))
		wantConfirmed(t, found, "line 2500 ", "")
	})
}

func TestTheBadKeyIsNamed(t *testing.T) {
	var input strings.Builder
	for n := range 3000 {
		fmt.Fprintf(&input, "k%04d\t%d\n", n/3, n)
	}
	const atNextKey = `exec perl -ne '($k) = split; die if $k ne $last && $last eq "%s"; $last = $k; END { $? ||= 255 * ($last eq "%[1]s") }'`
	for name, c := range map[string]struct{ script, key string }{
		"on a value":           {`exec perl -ne 'die if /\t1501$/'`, "k0500"},
		"on the key":           {`exec perl -ne 'die if /^k0500/'`, "k0500"},
		"awk":                  {`exec awk '$2 == 1501 { exit 1 }'`, "k0500"},
		"at the next key":      {fmt.Sprintf(atNextKey, "k0500"), "k0500"},
		"the first":            {fmt.Sprintf(atNextKey, "k0000"), "k0000"},
		"awk, at the next key": {`exec awk '$1 != last && last == "k0500" { exit 1 } { last = $1 }'`, "k0500"},
		"pipeline":             {`cat | perl -ne 'die if /\t1501$/'`, "k0500"},
		"by count":             {`exec perl -ne 'die if $. == 1501'`, ""},
		"in batches":           {`exec perl -ne '$bad ||= /^k0450/; die if $bad && $. % 300 == 1; END { $? ||= 255 * $bad }'`, ""},
		"at the end":           {fmt.Sprintf(atNextKey, "k0999"), "k0999"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, "-mapper", "cat", "-reducer", "reducer.sh")
			j.write("reducer.sh", "echo >>runs\n"+c.script)
			mapper := j.attempt
			mapper.Split, mapper.MapOutputDir = j.split(0, input.String()), t.TempDir()
			j.must(j.note(j.plan.RunMap(t.Context(), mapper)))
			found, _ := j.retry(4, func(a Attempt) (Result, error) {
				a.ID.Task.Kind, a.Maps, a.MapOutputs = ids.Reduce, 1, Finished(MapOutput{Dir: mapper.MapOutputDir})
				return j.plan.RunReduce(t.Context(), a)
			})
			if last := found[len(found)-1]; last.Text != c.key || last.Confirmed == (name == "at the end" || c.key == "") {
				t.Errorf("want %s, got %+v", c.key, found)
			}
			wantEqual(t, "runs", j.runs(), 4)
		})
	}
}

func (j *testJob) setAside(room int, input string) (result Result, out string, err error) {
	j.attempt.Split = j.split(0, input)
	result, err = SetAside(j.attempt, room, func(a Attempt) (Result, error) {
		out = j.TempDir()
		a.OutputDir = "file:" + out
		return j.plan.RunMap(j.Context(), a)
	})
	return result, out, err
}

func TestSetAside(t *testing.T) {
	bad := []int{1, 150, 151, 300}
	input := numbered(300, bad...)
	var good strings.Builder
	for line := range strings.Lines(input) {
		if !strings.HasPrefix(line, "BAD") {
			good.WriteString(line)
		}
	}
	for name, script := range map[string]string{
		"shell": shell, "awk": awk, "pipeline": "cat | " + awk,
		"batches":    batcher,
		"with state": `exec perl -ne 'die "at $.\n" if /BAD/; print "$. $_"'`,
		"at the end": slurper,
	} {
		t.Run(name, func(t *testing.T) {
			j := countedJob(t, script)
			result, out, err := j.setAside(len(bad), input)
			j.must(err)
			got, _ := os.ReadFile(filepath.Join(out, "part-00000"))
			wantEqual(t, "output", string(got), j.run(good.String()))
			wantEqual(t, "rejected", result.Counters.Get(counters.BadRecords, counters.RejectedRecords), 4)
			wantEqual(t, "input records", result.Counters.Get(counters.Task, counters.MapInputRecords), 296)
			var numbers []int
			for _, line := range readRejected(j, out) {
				numbers = append(numbers, int(line.Number))
				wantEqual(t, "record", line.Record, fmt.Sprintf("BAD%06d is the number of this line", line.Number))
				wantEqual(t, "offset", input[*line.Offset:][:len(line.Record)], line.Record)
			}
			wantEqual(t, "numbers", fmt.Sprint(numbers), fmt.Sprint(bad))
		})
	}
	t.Run("one too many", func(t *testing.T) {
		result, _, err := countedJob(t, shell).setAside(3, input)
		if err == nil || !result.Search.TooMany || !strings.Contains(result.BadRecord.Where, "line 300 ") {
			t.Errorf("got %v, %+v", err, result)
		}
	})
	t.Run("bytes and stderr", func(t *testing.T) {
		j := countedJob(t, `exec perl -ne 'die "at $.\n" if /BAD/'`)
		_, out, err := j.setAside(2, "BAD\xff\ngood\nBAD\n")
		j.must(err)
		lines := readRejected(j, out)
		wantEqual(t, "lines", fmt.Sprintf("%q", []any{lines[0].Base64, lines[0].Stderr, lines[1].Base64, lines[1].Stderr}), `["BAD\xff" "at 1\n" "" "at 2\n"]`)
	})
	for name, script := range map[string]string{"before": "exit 1", "after": "cat; exit 1", "on the first line": "read -r line; exit 1"} {
		t.Run("a program that always fails, "+name, func(t *testing.T) {
			j := countedJob(t, script)
			result, _, err := j.setAside(5, input)
			if err == nil || result.Search.TooMany || len(result.Without) > 0 || j.runs() > 3 {
				t.Errorf("got %v, %+v, after %d runs", err, result, j.runs())
			}
		})
	}
}

func TestNothingInnocentIsSetAside(t *testing.T) {
	for name, script := range map[string]string{
		"by count":           `exec perl -ne 'exit 1 if $. == 290'`,
		"filler, by count":   strings.Replace(filler, "/BAD/", "++$count == 290", 1),
		"by distinct ones":   `exec perl -ne '$seen{$_}++; END { $? = keys %seen > 290 }'`,
		"by chance":          `exec perl -ne 'BEGIN { srand -s "runs" } exit 1 if rand() < 0.01'`,
		"by a great chance":  `exec perl -ne 'BEGIN { srand 7919 * -s "runs" } exit 1 if rand() < 0.5'`,
		"at the end, mostly": `exec perl -ne 'END { srand 7919 * -s "runs"; $? = rand() < 0.9 }'`,
	} {
		t.Run(name, func(t *testing.T) {
			if result, _, err := countedJob(t, script).setAside(1000, numbered(300)); len(result.Without) > 0 {
				t.Errorf("it set aside %v, and ended with %v", result.Without, err)
			}
		})
	}
	t.Run("every record", func(t *testing.T) {
		j := countedJob(t, "read -r line || exit 0; exit 1")
		if result, _, err := j.setAside(1000, numbered(300)); err == nil || !result.Search.NoneGood || j.runs() > 2*barrenRuns {
			t.Errorf("got %v, %+v, after %d runs", err, result.Search, j.runs())
		}
	})
}

func TestALongRunOfBadRecordsAtTheStart(t *testing.T) {
	result, _, err := countedJob(t, shell).setAside(30, strings.Repeat("BAD\n", 30)+numbered(100))
	if err != nil || len(result.Without) != 30 {
		t.Errorf("got %v, without %v", err, result.Without)
	}
}

func TestSetAsideOddLines(t *testing.T) {
	for name, c := range map[string]struct{ script, input, want string }{
		"identical":    {awk, "a\nBAD\nBAD\nb\nBAD\n", "2 BAD,3 BAD,5 BAD,"},
		"CRLF":         {perlLoop, "a\r\nBAD\r\nb\r\nBAD!", "2 BAD,4 BAD!,"},
		"out of order": {`exec perl -ne 'exit 1 if $_ <= $last; $last = $_; print'`, "1\n2\n3\n4\n6\n5\n7\n7\n", "6 5,8 7,"},
	} {
		t.Run(name, func(t *testing.T) {
			j, got := countedJob(t, c.script), ""
			_, out, err := j.setAside(3, c.input)
			j.must(err)
			for _, line := range readRejected(j, out) {
				got += fmt.Sprintf("%d %s,", line.Number, line.Record)
			}
			wantEqual(t, "rejected", got, c.want)
		})
	}
}

func readRejected(j *testJob, out string) (lines []rejection) {
	file, err := os.Open(filepath.Join(out, RejectedFolder, "map-00000.jsonl"))
	j.must(err)
	defer file.Close()
	for scanner := bufio.NewScanner(file); scanner.Scan(); {
		lines = append(lines, rejection{})
		j.must(json.Unmarshal(scanner.Bytes(), &lines[len(lines)-1]))
	}
	return lines
}

func TestProgressIsWhatTheProgramHasRead(t *testing.T) {
	const step = "echo reporter:status:%s >&2; until [ -e %[1]s ]; do sleep 0.02; done\n"
	script := fmt.Sprintf(step+"dd bs=34 count=500 iflag=fullblock 2>&1\n"+fmt.Sprintf(step, "half"), "none") + "cat"
	for _, role := range []string{"mapper", "reducer"} {
		t.Run(role, func(t *testing.T) {
			j, start := newJob(t, "-mapper", "cat", "-"+role, "script.sh"), 0.0
			if role == "mapper" {
				j = newJob(t, "-mapper", "script.sh", "-reducer", "NONE")
			} else {
				start = shuffleShare
			}
			j.write("script.sh", script)
			j.attempt.Progress = new(Progress)
			done := make(chan error, 1)
			go func() {
				_, err := j.try(t.Context(), numbered(1000))
				done <- err
			}()
			counter := map[string]string{"mapper": counters.MapInputRecords, "reducer": counters.ReduceInputRecords}[role]
			await := func(reached func(Snapshot) bool) Snapshot {
				for {
					select {
					case err := <-done:
						t.Fatalf("it ended with %v", err)
					case <-time.After(10 * time.Millisecond):
					}
					if now := j.attempt.Progress.Snapshot(); reached(now) {
						return now
					}
				}
			}
			await(func(now Snapshot) bool { return now.Status == "none" })
			time.Sleep(2 * watchInterval)
			now := j.attempt.Progress.Snapshot()
			wantEqual(t, "progress", now.Fraction, start)
			wantEqual(t, "records", now.Counters.Get(counters.Task, counter), 0)
			j.write("none", "")
			now = await(func(now Snapshot) bool { return now.Counters.Get(counters.Task, counter) >= 480 })
			if share := (now.Fraction - start) / (1 - start); share < 0.45 || share > 0.55 {
				t.Errorf("half way it shows %v", now.Fraction)
			}
			j.write("half", "")
			j.must(<-done)
		})
	}
}
