package format

import (
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"testing"

	"bobbin/internal/format/stream"
)

func peakMemory(t *testing.T) int {
	status, err := os.ReadFile("/proc/self/status")
	must(t, err)
	kB, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	must(t, err)
	return kB << 10
}

func TestALongLineCostsItsOwnSize(t *testing.T) {
	const size = 200 << 20
	debug.FreeOSMemory()
	before := peakMemory(t)
	zeros, err := os.Open("/dev/zero")
	must(t, err)
	defer zeros.Close()
	s := newLineScanner(io.LimitReader(zeros, size), stream.DefaultLimit)
	defer s.Close()
	block, _, err := s.NextLines()
	must(t, err)
	if grown := peakMemory(t) - before; len(block) != size+1 || grown > size+size/10 {
		t.Errorf("a block of %d bytes took %d of memory", len(block), grown)
	}
}
