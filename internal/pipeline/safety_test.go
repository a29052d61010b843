//go:build unix

package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/store"
)

const replacing = "exists: replace\nsteps: [{input: in, mapper: m, output: out}]"

func (w *world) at(name string) string { return filepath.Join(w.dir, name) }

func (w *world) age(name string, by time.Duration) {
	w.check(os.Chtimes(w.at(name), time.Time{}, time.Now().Add(-by)))
}

func (w *world) mode(name string) fs.FileMode {
	info, err := os.Stat(w.at(name))
	w.check(err)
	return info.Mode().Perm()
}

func TestARunNeverReadsWhatItReplaces(t *testing.T) {
	const recursive = "properties: {mapreduce.input.fileinputformat.input.dir.recursive: true}, "
	for name, steps := range map[string]string{
		"a glob":                       `{input: "data/*", output: data/out}`,
		"a glob of its parts":          `{input: "d*/o*/part-1", output: data/out}`,
		"a recursive folder":           `{` + recursive + `input: data, output: data/out}`,
		"a link to the folder":         `{input: link, output: data/out}`,
		"a link to a part":             `{input: links, output: data/out}`,
		"an output named through one":  `{input: data/out, output: alias/out}`,
		"an earlier step's input":      `{input: link}, {output: data/out}`,
		"a shipped file":               `{input: in, files: link/part-0, output: data/out}`,
		"its workspace, through globs": `{` + recursive + `input: "d*/_bobbin_out/????????????", output: data/out}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "exists: replace\nsteps: ["+steps+"]")
			w.writeOutput("data/out", "only copy")
			w.check(errors.Join(os.Symlink("data/out", w.at("link")), os.Symlink("data", w.at("alias")),
				os.Mkdir(w.at("links"), 0o700), os.Symlink("../data/out/part-0", w.at("links/a"))))
			_, err := w.run()
			if _, refused := errors.AsType[*conf.JobFileError](err); !refused || len(w.ran) > 0 {
				t.Errorf("got %v after %d jobs", err, len(w.ran))
			}
			w.expectOutput("data/out", "only copy")
			w.expectNoLitter()
		})
	}
}

func TestAnInputWithoutFilesReplacesNoGoodResult(t *testing.T) {
	for steps, outcomes := range map[string]string{
		`{input: none, output: out}`:                              "not_run",
		`{input: [in, none], output: out}`:                        "not_run",
		`{input: none}, {output: out}`:                            "not_run not_run",
		`{input: none, output: half}, {input: half, output: out}`: "not_run not_run",
	} {
		w := newWorld(t, "exists: replace\nsteps: ["+steps+"]")
		w.write("none/_SUCCESS", "")
		w.writeOutput("out", "good")
		w.expect(outcomes, "none has no files")
		if !errors.As(w.lastErr, new(*hdfsio.MissingInputError)) {
			t.Errorf("%s: %T has the wrong exit status", steps, w.lastErr)
		}
		w.expectOutput("out", "good")
		w.check(os.RemoveAll(w.at("out")))
		if _, err := w.run(); err != nil {
			t.Errorf("%s, with nothing to replace: %v", steps, err)
		}
	}
}

func TestAReplacementDeletesOnlyWhatJobsWrite(t *testing.T) {
	for _, stray := range []string{"README", ".gitignore", "part-0.bak", "part-0-copy", "202401_1.csv", "_logs/notes", "_bobbin_notes", "backup/part-0", "inner/_SUCCESS"} {
		for age, outcome := range map[time.Duration]string{-time.Hour: "not_run", time.Hour: "failed"} {
			w := newWorld(t, replacing)
			w.writeOutput("out", "old")
			w.write("out/"+stray, "mine")
			w.age("out/"+stray, age)
			w.expect(outcome, "holds "+stray)
			w.expectOutput("out", "old")
			w.check(os.Remove(w.at("out/" + stray)))
			_, err := w.run()
			w.check(err)
			w.expectOutput("out", "in>m")
			if w.timesRun("m") != 1 {
				t.Errorf("%s: the job ran %d times", stray, w.timesRun("m"))
			}
		}
	}

	w := newWorld(t, replacing)
	for _, name := range []string{"side-2024-03-01", ".part-0.crc", "part-00001-3f2a9c1e-0000-4000-8000-00000000abcd-c000.snappy.parquet", "000000_0", "_logs/history/x"} {
		w.write("out/"+name, "")
	}
	w.writeOutput("out", "old")
	w.during = func(_ context.Context, job *conf.Job) error {
		return os.WriteFile(hdfsio.LocalPath(job.Output)+"/side-2024-03-02", nil, 0o600)
	}
	w.expect("succeeded", "")

	// What the last run's job wrote goes, although the next one writes nothing like it.
	w.during = nil
	w.expect("succeeded", "")
	w.write("out/000001_0", "")
	w.age("out/000001_0", -time.Hour)
	w.expect("not_run", "holds 000001_0")
	w.check(os.Remove(w.at("out/000001_0")))

	w.during = func(context.Context, *conf.Job) error { w.write("out/README", "put there meanwhile"); return nil }
	w.expect("failed", "holds README")
}

func TestAReplacementIsAsPrivateAsTheOldOutputFromTheStart(t *testing.T) {
	for _, modes := range [][3]fs.FileMode{{0o700, 0o644, 0o700}, {0o755, 0o640, 0o750}, {0o775, 0o664, 0o775}} {
		w := newWorld(t, replacing)
		w.writeOutput("out", "old")
		w.check(errors.Join(os.Chmod(w.at("out"), modes[0]), os.Chmod(w.at("out/part-0"), modes[1]), os.Remove(w.at("out/part-1"))))
		var during fs.FileMode
		w.during = func(_ context.Context, job *conf.Job) error {
			during = w.mode(filepath.Dir(hdfsio.LocalPath(job.Output))[len(w.dir):])
			return nil
		}
		w.expect("succeeded", "")
		if got := [3]fs.FileMode{w.mode("out"), w.mode("out/part-1"), during}; got != modes {
			t.Errorf("the folder, a new part and the workspace have %o, want %o", got, modes)
		}
	}
}

func TestAReplacedOutputGoesToTheTrash(t *testing.T) {
	w := newWorld(t, replacing)
	t.Setenv("HOME", w.at("home"))
	settings := conf.New()
	settings.Set("fs.trash.interval", "60", "the test")
	w.fs = store.New(t.Context(), settings, nil)
	w.writeOutput("out", "old")

	w.write("home", "a file, in which there can be no trash")
	w.expect("failed", "the old one cannot go to the trash")
	w.check(os.Remove(w.at("home")))
	w.expect("resumed", "")
	w.expectOutput("out", "in>m")
	w.expectOutput("home/.Trash/Current"+w.at("out"), "old")
	w.expectNoLitter()
}

func TestAnEditedScriptIsRunAgain(t *testing.T) {
	for _, command := range []string{"DIR/map.sh", "python3 DIR/map.sh x", "sh -c 'cat | awk -fDIR/map.sh'", "sh -c '$SCRIPTS/map.sh'", "map.sh",
		"sh -c 'cd DIR && ./map.sh'", "sh -c 'sh $LISTED'", "sh -c 'sh $my_script'"} {
		w := newWorld(t, "")
		t.Setenv("PATH", w.dir)
		t.Setenv("SCRIPTS", w.dir)
		mapper := strings.ReplaceAll(command+" DIR/log >>DIR/other", "DIR", w.dir)
		w.write("job.yaml", "version: 1\nproperties: {mapreduce.map.env: LISTED="+w.at("map.sh")+", my.script: "+w.at("map.sh")+"}\n"+
			"steps: [{input: in, mapper: \""+mapper+"\"}, {mapper: last, output: out}]")
		edit := func(text string) {
			w.write("map.sh", "#!/bin/sh\n"+text)
			w.check(errors.Join(os.Chmod(w.at("map.sh"), 0o700), os.Chtimes(w.at("map.sh"), time.Time{}, time.Unix(1, 0))))
		}
		edit("one")
		log := ""
		w.write("log", log)
		w.during = func(_ context.Context, job *conf.Job) error {
			log += "ran\n"
			w.write("log", log)
			if w.write("other", log); job.Map.Command == "last" {
				return errors.New("the job failed")
			}
			return nil
		}
		w.expect("succeeded failed", "the job failed")
		w.expect("resumed failed", "the job failed")
		edit("two")
		w.expect("succeeded failed", "the job failed")
	}
}

func TestAReceiptOfVersion1ResumesUnlessAScriptIsNewer(t *testing.T) {
	for age, outcome := range map[time.Duration]string{time.Hour: "resumed", -time.Hour: "succeeded"} {
		w := newWorld(t, "")
		w.write("job.yaml", "version: 1\nsteps: [{input: in, mapper: "+w.at("map.sh")+"}, {mapper: last, output: out}]")
		w.write("map.sh", "cat")
		w.age("map.sh", age)
		w.failOnce("last")
		w.expect("succeeded failed", "the job failed")

		// The digests hold this run's paths and times, so they are taken over.
		found, _ := filepath.Glob(w.at("_bobbin_out/*/state/step-step1.json"))
		var present receipt
		var stored map[string]any
		w.check(errors.Join(readState(w.fs, found[0], receiptVersion, &present), readState(w.fs, "testdata/receipt-version1.json", 1, &stored)))
		stored["Recipe"], stored["Result"] = present.Recipe, present.Result
		text, err := json.Marshal(stored)
		w.check(errors.Join(err, os.WriteFile(found[0], text, 0o600)))
		w.expect(outcome+" succeeded", "")
	}
}
