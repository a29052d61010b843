package sim

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// planted are faults put into the real code, by the step of the commit that each breaks. One build has them
// all: @ is true in a process that has chosen that fault, and otherwise the code does what it did.
var planted = []struct{ name, file, old, broken string }{
	{"1 a claim by rename takes a folder that exists", "outcome/commit/claim.go",
		"case owned:\n", "case owned, @ && errors.Is(err, fs.ErrExist) && o.FS.MkdirAll(o.claim(true, 0), 0) == nil:\n"},
	{"1 a claim by listing overlooks other claims", "outcome/commit/claim.go", "&& !contended {", "&& (!contended || @) {"},
	{"1 a claim by listing overlooks output", "outcome/commit/claim.go", "if !taken &&", "if (!taken || @) &&"},
	{"2 a task is counted twice", "app/master/ledger.go", " || tasks[task.Index] != nil {", " || tasks[task.Index] != nil && !@ {"},
	{"2 a later master keeps attempts without their files", "app/master/chore.go",
		`if attempt.Stderr = "";`, "if @ { attempt.Files = nil }\n" + `if attempt.Stderr = "";`},
	{"3 a verdict can be overwritten", "outcome/history/folder.go", "err := f.put(name, proposed, true)", "err := f.put(name, proposed, name != verdictName || !@)"},
	{"3 a write that failed counts as the verdict", "outcome/history/folder.go", "\treturn standing, err\n", "if @ { return proposed, nil }\nreturn standing, err\n"},
	{"3 a master decides without a fresh heartbeat", "app/master/job.go", " && a.beat.answered >= j.confirmBy:", " && (a.beat.answered >= j.confirmBy || @):"},
	{"3 a commit is prepared without the claim", "outcome/commit/prepare.go", "o.holds(master); !held {", "o.holds(master); !held && !@ {"},
	{"4 a file that is missing is passed over", "outcome/commit/settle.go", "return takenAway(from)", "if @ { return nil }\nreturn takenAway(from)"},
	{"4 the marker is promoted first", "outcome/commit/settle.go",
		"err := p.promoteAll(m.Moves)", "if @ { _ = o.FS.Promote(o.marker(m.Master), marker) }\nerr := p.promoteAll(m.Moves)"},
	{"4 the marker is created in place", "outcome/commit/settle.go", "err = p.promote(o.marker(m.Master), marker, stat.File{Size: anySize})",
		"if !@ { err = p.promote(o.marker(m.Master), marker, stat.File{Size: anySize}) } else if file, err := o.FS.Create(marker, 0); err == nil { _ = file.Close() }"},
	{"4 WORK goes before the end is written", "outcome/commit/settle.go",
		"\tif o.Brief &&", "if @ { _ = o.Tidy(end) }\nif o.Brief &&"},
	{"4 another job's files pass for this one's", "outcome/commit/settle.go", "o.holds(m.Master); !held {", "o.holds(m.Master); !held && !@ {"},
	{"5 an abort removes what is in the output", "outcome/commit/settle.go",
		"_, err = o.removeIfEmpty(o.Dir)", "if @ { err = o.FS.RemoveAll(o.Dir) } else { _, err = o.removeIfEmpty(o.Dir) }"},
	{"5 an abort removes every job's work", "outcome/commit/settle.go", "claimSuffix); job == ", `claimSuffix); @ && job != "" || job == `},
	{"5 an abort leaves its claim", "outcome/commit/settle.go", "job == o.Job.String() {", "job == o.Job.String() && (!@ || entry.Path == o.work()) {"},
}

// buildPlanted returns this package's tests, in which SIM_FAULT chooses a fault by its name.
func buildPlanted(t *testing.T) string {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	sources := map[string]string{}
	for _, fault := range planted {
		path, err := filepath.Abs(filepath.Join("..", fault.file))
		must(err)
		if sources[path] == "" {
			source, err := os.ReadFile(path)
			must(err)
			sources[path] = string(source)
		}
		if strings.Count(sources[path], fault.old) != 1 {
			t.Fatalf("%s no longer has %q once", fault.file, fault.old)
		}
		broken := strings.ReplaceAll(fault.broken, "@", fmt.Sprintf("(chosenFault == %q)", fault.name))
		sources[path] = strings.Replace(sources[path], fault.old, broken, 1)
		pkg := filepath.Dir(path)
		sources[filepath.Join(pkg, "chosen_fault.go")] = "package " + filepath.Base(pkg) + `; import "os"; var chosenFault = os.Getenv("SIM_FAULT")`
	}
	dir, replaced := t.TempDir(), map[string]string{}
	for path, source := range sources {
		replaced[path] = filepath.Join(dir, fmt.Sprint(len(replaced), ".go"))
		must(os.WriteFile(replaced[path], []byte(source), 0o600))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced})
	must(os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	tests := filepath.Join(dir, "planted.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", filepath.Join(dir, "overlay.json"), "-o", tests)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return tests
}

func TestEachPlantedFaultIsFound(t *testing.T) {
	tests := buildPlanted(t)
	for _, fault := range planted {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			run := func(chosen string, args ...string) ([]byte, error) {
				simulation := exec.CommandContext(t.Context(), tests, append(args, "-test.run", "^TestSimulation$")...)
				simulation.Env = append(os.Environ(), "SIM_FAULT="+chosen)
				return simulation.CombinedOutput()
			}
			out, _ := run(fault.name, "-seeds", "20000")
			found := regexp.MustCompile(`seed (\d+) breaks an invariant: .*`).FindSubmatch(out)
			if found == nil {
				t.Fatalf("the simulation did not find it:\n%s", out)
			}
			t.Logf("%s", found[0])
			if _, err := run("", "-seed", string(found[1])); err != nil {
				t.Errorf("that seed fails without the fault too: %v", err)
			}
		})
	}
}
