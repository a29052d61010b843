package codec

import (
	"encoding/binary"
	"errors"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"bobbin/conf"
)

var zlibLevels = []string{
	"NO_COMPRESSION", "BEST_SPEED", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "BEST_COMPRESSION",
}

func zlibLevel(r *conf.Reader) int {
	const property, byDefault = "zlib.compress.level", "DEFAULT_COMPRESSION"
	name := strings.ToUpper(r.String(property, byDefault))
	if level := slices.Index(zlibLevels, name); level >= 0 {
		return level
	}
	if name != byDefault {
		r.RejectTyped(property, byDefault+" or one of "+strings.Join(zlibLevels, ", "))
	}
	return flate.DefaultCompression
}

func gzipCodec(level int) *Codec {
	return &Codec{
		Class: hadoopPackage + "GzipCodec", Suffix: ".gz",
		newDecoder: func() decoder { return new(gzipDecoder) },
		newEncoder: func() encoder {
			// It has no name and no time, and its system is unknown.
			return &deflater{level: level, header: []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}, sum: crc32.NewIEEE(), appendTrailer: func(dst []byte, sum, size uint32) []byte {
				return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, sum), size)
			}}
		},
	}
}

type gzipDecoder struct {
	unread source // until the first header has been read
	gzip   gzip.Reader
}

func (d *gzipDecoder) Reset(src source) { d.unread = src }

func (d *gzipDecoder) Read(p []byte) (int, error) {
	if src := d.unread; src != nil {
		d.unread = nil
		if err := d.gzip.Reset(src); err != nil {
			return 0, noEOF(err)
		}
	}
	return d.gzip.Read(p)
}

func zlibCodec(name string, level int) *Codec {
	return &Codec{
		Class: hadoopPackage + name, Suffix: ".deflate",
		newDecoder: func() decoder { return new(zlibDecoder) },
		newEncoder: func() encoder {
			// The header's word on the level is only a hint, and this is the one that all readers know.
			return &deflater{level: level, header: []byte{0x78, 0x9c}, sum: adler32.New(), appendTrailer: func(dst []byte, sum, _ uint32) []byte {
				return binary.BigEndian.AppendUint32(dst, sum)
			}}
		},
	}
}

// zlibDecoder reads one or more zlib streams in a row, as DecompressorStream does.
type zlibDecoder struct {
	src      source
	zlib     io.Reader
	inStream bool
}

func (d *zlibDecoder) Reset(src source) { d.src, d.inStream = src, false }

func (d *zlibDecoder) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !d.inStream {
			if err := d.open(); err != nil {
				d.zlib = nil
				return 0, noEOF(err)
			}
		}
		n, err = d.zlib.Read(p)
		if d.inStream = err != io.EOF; !d.inStream { //nolint:errorlint // only a bare EOF is a clean end
			if _, err = d.src.ReadByte(); err == nil {
				err = d.src.UnreadByte()
			}
		}
	}
	return n, err
}

func (d *zlibDecoder) open() (err error) {
	if used, ok := d.zlib.(zlib.Resetter); ok {
		return used.Reset(d.src, nil)
	}
	d.zlib, err = zlib.NewReader(d.src)
	return err
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
