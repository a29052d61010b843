package format

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/format/stream"
	"bobbin/internal/sys/mapped"
)

func numberedLines(size int) string {
	var text []byte
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, "%0*d\n", 1+i%400, i)
	}
	return string(text[:size-1]) + "\n"
}

func openLocal(t *testing.T, path string, from, to int) blockReader {
	part := hdfsio.Part{Path: "file:" + path, Offset: int64(from), Length: int64(to - from)}
	r, err := newInput(t).Open(hdfsio.New(t.Context(), conf.New()), hdfsio.Split{Parts: []hdfsio.Part{part}})
	must(t, err)
	t.Cleanup(func() { r.Close() })
	return r.(blockReader)
}

// spliced takes each block that has an origin from the file, as a program gets it.
type spliced struct {
	BlockReader
	t *testing.T
}

func (s spliced) NextLines() ([]byte, int, error) {
	block, lines, err := s.BlockReader.NextLines()
	if file, end := s.Origin(); err == nil && file != nil {
		block = make([]byte, len(block))
		_, err := file.ReadAt(block, end-int64(len(block)))
		must(s.t, err)
	}
	return block, lines, err
}

func TestLinesInPlaceAreTheLinesThatAreRead(t *testing.T) {
	const cut = 3 * stream.BlockSize
	half, block := numberedLines(cut), numberedLines(stream.BlockSize)
	for name, text := range map[string]string{
		"plain":               half + half,
		"a mark and no end":   byteOrderMark + half + half + "last",
		"CR later on":         half + block + "a\rb\r\n" + half + "\r",
		"CRLF across a block": block[:len(block)-1] + "\r\n" + half + half,
		"CRLF across the cut": half[:cut-1] + "\r\n" + half,
		"long lines":          block + strings.Repeat("x", stream.LeastInPlace+9) + "\n" + strings.Repeat("y", cut) + "\n" + half,
	} {
		t.Run(name, func(t *testing.T) {
			path, m := filepath.Join(t.TempDir(), "f"), newFS("/f", []byte(text))
			must(t, os.WriteFile(path, []byte(text), 0o600))
			for _, cuts := range [][]int{nil, {cut - 1}, {cut}, {cut + 1}} {
				for _, split := range m.cutAt(cuts...) {
					want, _, err := readSplits(newInput(t), m, []hdfsio.Split{split})
					must(t, err)
					from, to := int(split.Parts[0].Offset), int(split.Parts[0].Offset+split.Parts[0].Length)
					r := openLocal(t, path, from, to)
					same(t, drainBlocks(t, r), values(want))
					same(t, drainBlocks(t, spliced{openLocal(t, path, from, to), t}), values(want))
					byRecord := openLocal(t, path, from, to)
					for err == nil {
						_, _, err = byRecord.Next()
					}
					// Both count what they read beyond the split, which goes by where their last block began.
					if off := r.BytesRead() - byRecord.BytesRead(); off != 0 && (to == len(text) || max(off, -off) >= 4<<10) {
						t.Errorf("%d to %d: %d bytes are counted, and %d by record", from, to, r.BytesRead(), byRecord.BytesRead())
					}
				}
			}
		})
	}
}

func TestAFileThatIsCutShortBetweenBlocksFails(t *testing.T) {
	const size = 4 * mapped.WorthIt
	for _, left := range []int64{0, size / 2, size - 9} {
		path := filepath.Join(t.TempDir(), "f")
		must(t, os.WriteFile(path, []byte(numberedLines(size)), 0o600))
		r := openLocal(t, path, 0, size)
		_, _, err := r.NextLines()
		for must(t, os.Truncate(path, left)); err == nil; {
			_, _, err = r.NextLines()
		}
		wantError(t, err, "when the job began")
	}
}
