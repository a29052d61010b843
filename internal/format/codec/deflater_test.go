package codec

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/klauspost/compress/flate"
)

// mixedText has pieces that suit the fast level, the default one and neither.
func mixedText() (text []byte) {
	random := rand.NewChaCha8([32]byte{})
	for len(text) < 2*pieceSize {
		text = fmt.Appendf(text, "user%06d\t%d\t%016x\n", random.Uint64()%100_000, uint32(random.Uint64()), random.Uint64())
	}
	for i := 0; len(text) < 4*pieceSize; i++ {
		text = fmt.Appendf(text, `{"id": %d, "event": %q, "page": "/shop/item/%d"}`+"\n", i, []string{"view", "click", "scroll"}[random.Uint64()%3], random.Uint64()%300)
	}
	noise := make([]byte, pieceSize)
	_, _ = random.Read(noise)
	return base64.StdEncoding.AppendEncode(text, noise)
}

func TestDeflatedPiecesMakeOneStream(t *testing.T) {
	text := mixedText()
	readers := map[*Codec]func(io.Reader) (io.ReadCloser, error){
		gzipCodec(flate.DefaultCompression): func(r io.Reader) (io.ReadCloser, error) {
			single, err := gzip.NewReader(r)
			if err == nil {
				single.Multistream(false)
			}
			return single, err
		},
		zlibCodec("DefaultCodec", flate.BestSpeed): zlib.NewReader,
	}
	for c, open := range readers {
		for _, size := range []int{0, 1, pieceSize, pieceSize + 1, len(text)} {
			packed, err := c.AppendEncoded(nil, slices.Collect(slices.Chunk(text[:size], 300_001))...)
			r, openErr := open(bytes.NewReader(packed))
			if err = errors.Join(err, openErr); err != nil {
				t.Fatal(err)
			}
			if plain, err := io.ReadAll(r); err != nil || !bytes.Equal(plain, text[:size]) {
				t.Errorf("%s of %d bytes gives %d others: %v", c.Suffix, size, len(plain), err)
			}
		}
	}
}

func TestDeflatedBytesAreFewAndAlwaysTheSame(t *testing.T) {
	text, c := mixedText(), gzipCodec(flate.DefaultCompression)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone, _ := c.AppendEncoded(nil, text)
	runtime.GOMAXPROCS(8)
	if helped, _ := c.AppendEncoded(nil, slices.Collect(slices.Chunk(text, 70_000))...); !bytes.Equal(alone, helped) {
		t.Error("the bytes depend on the cores or on the writes")
	}
	for i, part := range [][]byte{text[:2*pieceSize], text[2*pieceSize : 4*pieceSize], text[4*pieceSize:]} {
		ours, _ := c.AppendEncoded(nil, part)
		if library := pack(flate.DefaultCompression, part, 0, true).Len(); len(ours) > library+library/1000 {
			t.Errorf("part %d takes %d bytes, and %d at the library's default", i, len(ours), library)
		}
	}
}

func TestEveryLevelJoinsItsPieces(t *testing.T) {
	var text []byte
	for i := 0; len(text) < pieceSize+flateWindow; i++ {
		text = fmt.Appendf(text, "%d: a line that matches the last, also across the end of a piece\n", i)
	}
	for level := range zlibLevels {
		packed, err := zlibCodec("DefaultCodec", level).AppendEncoded(nil, text)
		r, openErr := zlib.NewReader(bytes.NewReader(packed))
		if err = errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		plain, err := io.ReadAll(r)
		if err != nil || !bytes.Equal(plain, text) || (len(packed) > len(text)) != (level == flate.NoCompression) {
			t.Errorf("%s packs %d bytes in %d, which give %d: %v", zlibLevels[level], len(text), len(packed), len(plain), err)
		}
	}
}

// hiccup fails one write, and takes all others.
type hiccup struct{ failAt, writes int }

func (h *hiccup) Write(p []byte) (int, error) {
	if h.writes++; h.writes == h.failAt {
		return 0, io.ErrClosedPipe
	}
	return len(p), nil
}

func TestDeflaterStopsAtAnErrorAndStartsAfresh(t *testing.T) {
	text, e := bytes.Repeat([]byte("line\n"), pieceSize/2), gzipCodec(flate.BestSpeed).newEncoder()
	encode := func(dst io.Writer) error {
		e.Reset(dst)
		_, _ = e.Write(text)
		return e.Close()
	}
	var before, after bytes.Buffer
	if err := encode(&before); err != nil {
		t.Fatal(err)
	}
	for failAt := 1; failAt <= 4; failAt++ { // the header, and three pieces
		dst := &hiccup{failAt: failAt}
		if err := encode(dst); !errors.Is(err, io.ErrClosedPipe) || dst.writes != failAt {
			t.Errorf("write %d of %d failed, and Close gives %v", failAt, dst.writes, err)
		}
	}
	if err := encode(&after); err != nil || !bytes.Equal(before.Bytes(), after.Bytes()) {
		t.Errorf("the next stream differs: %v", err)
	}
}
