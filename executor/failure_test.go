//go:build unix

package executor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"
	"time"

	"bobbin/internal/sys/proc"
	"bobbin/job/counters"
)

func TestFailuresAreExplained(t *testing.T) {
	for name, c := range map[string]struct {
		mapper, script string
		fragments      []string
	}{
		"exit status":         {"mapper.sh", "exit 3", []string{"mapper `mapper.sh` failed: exit status 3"}},
		"signal":              {"mapper.sh", "kill -TERM $$", []string{"killed by SIGTERM"}},
		"kill":                {"mapper.sh", "kill -KILL $$", []string{"killed by SIGKILL", "mapreduce.map.memory.mb"}},
		"signal under shell":  {"mapper.sh", "sh -c 'kill -TERM $$'; exit $?", []string{"exit status 143", "SIGTERM"}},
		"missing command":     {"no-such-program", "", []string{"could not be started", "no-such-program", "PATH (", "-files"}},
		"missing interpreter": {"mapper.sh", "#!/no/such/python\n", []string{"interpreter /no/such/python"}},
		"missing on PATH":     {"mapper.sh", "#!/usr/bin/env no-such-python\n", []string{"interpreter no-such-python", "PATH (", "/bin"}},
		"CRLF":                {"mapper.sh", "#!/bin/sh\r\ncat\r\n", []string{"mapper.sh", "CRLF"}},
		"CRLF after env":      {"mapper.sh", "#!/usr/bin/env sh\r\ncat\r\n", []string{"CRLF"}},
		"byte order mark":     {"mapper.sh", "\ufeff#!/usr/bin/ruby\nputs(\n", []string{"byte order mark"}},
		"missing behind both": {"mapper.sh", "\ufeff#!/no/such/python\r\n", []string{"interpreter /no/such/python,"}},
		"foreign binary":      {"mapper.sh", "\x7fXYZ\x00\x00", []string{"another system"}},
		"grep":                {"grep nothing", "", []string{"exit status 1", "no line matches", "stream.non.zero.exit.is.failure"}},
		"stage of a pipeline": {"mapper.sh | cat", "#!/bin/sh\nexit 4", []string{"exit status 4 from `mapper.sh`"}},
		"program's full disk": {"mapper.sh", "echo 'sort: No space left on device' >&2; exit 2", []string{"disk is full"}},
		"too many counters":   {"mapper.sh", "for i in $(seq 200); do echo reporter:counter:G,$i,1; done >&2", []string{"mapreduce.job.counters.max"}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, "-mapper", c.mapper)
			j.write("mapper.sh", c.script)
			wantAll(t, j.fails("line\n", c.fragments...), "input0, bytes 0 to 5")
		})
	}
}

func TestMuchUnreadInputFails(t *testing.T) {
	scriptJob(t, "exit 0").fails(strings.Repeat("a\n", maxUnread), "before reading all its input")
}

func TestAMapperThatPrintedEnoughMayLeaveItsInput(t *testing.T) {
	input := strings.Repeat("a\n", 4*maxUnread)
	enough := []string{"-D", enoughProperty + "=2", "-reducer", "NONE"}
	j := scriptJob(t, "seq 2", enough...)
	wantEqual(t, "output", j.run(input), "1\t\n2\t\n")
	wantEqual(t, "records read", j.total.Counters.Get(counters.Task, counters.MapInputRecords), 4*maxUnread)
	scriptJob(t, "seq 1", enough...).fails(input, "before reading all its input")
	scriptJob(t, "seq 2; exit 3", enough...).fails(input, "exit status 3")
}

func TestBrokenBinaryOutput(t *testing.T) {
	scriptJob(t, "echo some text; sleep 600", "-io", "rawbytes").fails("", "raw bytes", "some")
	scriptJob(t, `printf '\0\0\0\1k'`, "-io", "rawbytes").fails("", "ends after a key")
	scriptJob(t, `printf '\7\0\0'`, "-io", "typedbytes").fails("", "typed bytes")
	// The crash is the cause, and the broken output only its effect.
	scriptJob(t, `printf '\7\0\0'; exit 5`, "-io", "typedbytes").fails("", "exit status 5")
}

func TestFullDiskNamesTheRemedy(t *testing.T) {
	j := scriptJob(t, "")
	_, err := j.plan.execute(t.Context(), j.attempt, &j.plan.mapper, func(*run) error {
		return &fs.PathError{Op: "write", Path: "/disk/spill", Err: syscall.ENOSPC}
	})
	wantAll(t, fmt.Sprint(err), "/disk/spill", "disk is full", "mapreduce.cluster.local.dir")
	wantEqual(t, "is ENOSPC", errors.Is(err, syscall.ENOSPC), true)
}

func TestScriptsSavedOnWindowsRun(t *testing.T) {
	for _, c := range []struct{ mapper, script string }{
		{"mapper.sh one", "\ufeff#!/usr/bin/env python3\r\nimport sys\r\nprint(input(), sys.argv[1])\r\n"},
		{"cat | mapper.sh one | cat", "#! /usr/bin/env -S perl -l \r\nchomp($_ = <STDIN>);\r\nprint qq($_ @ARGV);\r\n"},
	} {
		j := newJob(t, "-mapper", c.mapper, "-reducer", "NONE")
		j.must(j.plan.CheckPrograms(map[string]string{"mapper.sh": j.write("mapper.sh", c.script)}))
		wantEqual(t, c.mapper, j.run("line\n"), "line one\t\n")
	}
}

func TestCheckPrograms(t *testing.T) {
	j := newJob(t, "-mapper", "./good.sh", "-reducer", "sort | bad.sh")
	shipped := map[string]string{"good.sh": j.write("good.sh", "#!/bin/sh\ncat\r\n")}
	j.must(j.plan.CheckPrograms(shipped))
	shipped["bad.sh"] = j.write("bad.sh", "#!/bin/sh\r\n")
	wantAll(t, fmt.Sprint(j.plan.CheckPrograms(shipped)), "bad.sh", "CRLF")
}

func TestDebugScript(t *testing.T) {
	j := scriptJob(t, "echo it broke >&2; exit 1", "-mapdebug", "./debug.sh")
	j.write("debug.sh", `cat "$1" "$2" "$3"; grep -c '<name>mapreduce.task.id<' "$4"`)
	j.fails("", "./debug.sh` says:\nit broke\nmapper `mapper.sh` failed: exit status 1\n1")
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	scriptJob(t, "sleep 600", "-D", "mapreduce.task.timeout=300").fails("", "timed out after 300ms", "mapreduce.task.timeout")
}

func TestReportsPutOffTheTimeout(t *testing.T) {
	t.Parallel()
	j := scriptJob(t, "for i in $(seq 25); do echo reporter:status:step $i >&2; sleep 0.1; done", "-D", "mapreduce.task.timeout=2000")
	j.attempt.Progress = new(Progress)
	j.run("")
	wantEqual(t, "snapshot", j.attempt.Progress.Snapshot().Status, "step 25")
}

func TestCancelReturnsItsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	preempted := errors.New("preempted")
	j := scriptJob(t, "echo started >&2; sleep 600")
	j.attempt.Stderr = writerFunc(func([]byte) { cancel(preempted) })
	_, err := j.try(ctx, strings.Repeat("unread\n", 100_000))
	wantEqual(t, "error", err, preempted)
}

func TestChildThatHoldsStdout(t *testing.T) {
	t.Parallel()
	const helper = "(sleep 600; echo late) & cat"
	j := scriptJob(t, helper)
	j.plan.linger, j.plan.maxLinger = 10*time.Millisecond, 50*time.Millisecond
	j.fails("a\n", "left a process that holds its stdout", "wait for it")

	j = scriptJob(t, "(sleep 0.2; echo late) & cat")
	j.plan.linger = 10 * time.Millisecond
	wantEqual(t, "output", j.run("a\n"), "a\t\nlate\t\n")

	j = scriptJob(t, helper, "-D", lingerProperty+"=100")
	wantEqual(t, "output", j.run("a\n"), "a\t\n")
	wantAll(t, strings.Join(j.total.Notices, "\n"), "held its stdout")
}

func TestWritingMuchBeforeReading(t *testing.T) {
	j := scriptJob(t, "head -c 20000000 /dev/zero >&2; echo end >&2; yes | head -n 1000000; wc -l")
	size := 0
	j.attempt.Stderr = writerFunc(func(p []byte) { size += len(p) })
	output := j.run(strings.Repeat("a\n", 1_000_000))
	wantEqual(t, "last line", strings.TrimSpace(output[3_000_000:]), "1000000")
	wantEqual(t, "stderr", size, 20_000_004)
	wantEqual(t, "tail", j.total.StderrTail, strings.Repeat("\x00", stderrTailBytes-4)+"end\n")
}

func TestTheBoundOnUnreadInputHoldsInAGrownPipe(t *testing.T) {
	if !proc.SeesStdin {
		t.Skip("pipes grow only on Linux")
	}
	// It reads enough for the pipe to grow, and stays until what is left has been written.
	const script, read = "dd bs=1024 count=2048 iflag=fullblock of=/dev/null; sleep 0.1", 2 << 20
	wantEqual(t, "output", scriptJob(t, script).run(strings.Repeat("a\n", (read+maxUnread)/2)), "")
	scriptJob(t, script).fails(strings.Repeat("a\n", (read+maxUnread)/2+1), "before reading all its input")
}

func TestReadingWhatIsLeftInThePipeIsProgress(t *testing.T) {
	if !proc.SeesStdin {
		t.Skip("only Linux shows what has been read")
	}
	j := scriptJob(t, "while read line; do sleep 0.05; done", "-D", "mapreduce.task.timeout=1000")
	wantEqual(t, "output", j.run(strings.Repeat("a\n", 30)), "")
}
