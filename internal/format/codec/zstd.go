package codec

import (
	"github.com/klauspost/compress/zstd"

	"bobbin/conf"
)

// maxZstdWindow is what the zstd program and Hadoop's library accept unless told otherwise.
const maxZstdWindow = 128 << 20

// With a concurrency of 1 the coders start no goroutine, so they need no closing.
func zstdCodec(r *conf.Reader) *Codec {
	level := zstd.EncoderLevelFromZstd(r.Int("io.compression.codec.zstd.level", 3))
	return &Codec{
		Class: hadoopPackage + "ZStandardCodec", Suffix: ".zst",
		newDecoder: func() decoder {
			d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxZstdWindow)) // the options are valid
			return zstdDecoder{d}
		},
		newEncoder: func() encoder {
			e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(level),
				zstd.WithWindowSize(2<<20), zstd.WithZeroFrames(true)) // the options are valid
			return e
		},
	}
}

type zstdDecoder struct{ *zstd.Decoder }

func (d zstdDecoder) Reset(src source) { _ = d.Decoder.Reset(src) } // fails only once closed
