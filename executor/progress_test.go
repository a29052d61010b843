package executor

import (
	"strings"
	"testing"
)

func TestRelayGivesEachByteOnceAndKeepsLittle(t *testing.T) {
	var p Progress
	expect := func(limit int, wantOffset int64, want string) {
		t.Helper()
		if offset, text := p.Relay(limit); offset != wantOffset || string(text) != want {
			t.Errorf("got %d bytes at %d, want %d at %d", len(text), offset, len(want), wantOffset)
		}
	}
	p.appendStderr("abc")
	expect(9, 0, "abc")
	expect(9, 3, "")
	p.appendStderr("defg")
	expect(2, 5, "fg")
	expect(0, 0, "")
	expect(9, 0, "abcdefg")

	const pieces, size = 100, 64 << 10
	for range pieces {
		p.appendStderr(strings.Repeat("x", size))
	}
	expect(pieces*size, 7+pieces*size-stderrKeptBytes, strings.Repeat("x", stderrKeptBytes))
	if len(p.stderr) > 2*stderrKeptBytes {
		t.Errorf("%d bytes are kept", len(p.stderr))
	}
}
