package sim

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// planted are faults put into the real code, one at a time, by the step of the commit that each breaks.
var planted = []struct{ name, file, old, broken string }{
	{"1 a claim by rename takes a folder that exists", "outcome/commit/claim.go",
		"case errors.Is(err, fs.ErrExist):\n", "case errors.Is(err, fs.ErrExist) && o.FS.MkdirAll(o.claim(true, 0), 0) == nil:\n\t\tcase false:\n"},
	{"1 a claim by listing overlooks other claims", "outcome/commit/claim.go", "if !taken && !contended {", "if _ = contended; !taken {"},
	{"1 a claim by listing overlooks output", "outcome/commit/claim.go", "if !taken && !contended {", "if !contended {"},
	{"2 a task is counted twice", "app/master/ledger.go", " || tasks[task.Index] != nil {", " {"},
	{"2 a later master keeps attempts without their files", "app/master/chore.go", `attempt.Stderr = "";`, "attempt.Files = nil;"},
	{"3 a verdict can be overwritten", "outcome/history/folder.go", "err := f.put(name, proposed, true)", "err := f.put(name, proposed, name != verdictName)"},
	{"3 a write that failed counts as the verdict", "outcome/history/folder.go", "\treturn standing, err\n", "\treturn proposed, nil\n"},
	{"3 a master decides without a fresh heartbeat", "app/master/job.go", " && a.beat.answered >= j.confirmBy:", ":"},
	{"3 a commit is prepared without the claim", "outcome/commit/prepare.go", "o.holds(master); !held {", "o.holds(master); !held && false {"},
	{"4 a file that is missing is passed over", "outcome/commit/settle.go", "return takenAway(from)", "return nil"},
	{"4 the marker is promoted first", "outcome/commit/settle.go",
		"\terr := p.promoteAll(m.Moves)\n", "\t_ = o.FS.Promote(o.marker(m.Master), marker)\n\terr := p.promoteAll(m.Moves)\n"},
	{"4 the marker is created in place", "outcome/commit/settle.go",
		"err = p.promote(o.marker(m.Master), marker, stat.File{Size: anySize})", "if file, err := o.FS.Create(marker, 0); err == nil {\n_ = file.Close()\n}"},
	{"4 WORK goes before the end is written", "outcome/commit/settle.go",
		"\tif end, err = o.History.SetEnd(end); err != nil {", "\t_ = o.Tidy(end)\n\tif end, err = o.History.SetEnd(end); err != nil {"},
	{"4 another job's files pass for this one's", "outcome/commit/settle.go", "o.holds(m.Master); !held {", "o.holds(m.Master); !held && false {"},
	{"5 an abort removes what is in the output", "outcome/commit/settle.go", "_, err = o.removeIfEmpty(o.Dir)", "err = o.FS.RemoveAll(o.Dir)"},
	{"5 an abort removes every job's work", "outcome/commit/settle.go", "job == o.Job.String() {", `job != "" {`},
	{"5 an abort leaves its claim", "outcome/commit/settle.go", "job == o.Job.String() {", "job == o.Job.String() && entry.Path == o.work() {"},
}

func TestEachPlantedFaultIsFound(t *testing.T) {
	for _, fault := range planted {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			path, err := filepath.Abs(filepath.Join("..", fault.file))
			source, readErr := os.ReadFile(path)
			if err := cmp.Or(err, readErr); err != nil || strings.Count(string(source), fault.old) != 1 {
				t.Fatalf("%s no longer has %q once: %v", fault.file, fault.old, err)
			}
			overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: filepath.Join(dir, "broken.go")}})
			if err := cmp.Or(
				os.WriteFile(filepath.Join(dir, "broken.go"), []byte(strings.Replace(string(source), fault.old, fault.broken, 1)), 0o600),
				os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600),
			); err != nil {
				t.Fatal(err)
			}
			out, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", filepath.Join(dir, "overlay.json"), ".",
				"-run", "^TestSimulation$", "-seeds", "20000").CombinedOutput()
			found := regexp.MustCompile(`seed \d+ breaks an invariant: .*`).Find(out)
			if found == nil {
				t.Fatalf("the simulation did not find it:\n%s", out)
			}
			t.Logf("%s", found)
		})
	}
}
