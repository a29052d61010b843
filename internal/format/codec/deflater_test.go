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
