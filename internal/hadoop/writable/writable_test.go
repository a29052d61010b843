package writable

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"testing"
)

func TestDataBehaveAsInJava(t *testing.T) {
	for _, c := range []struct {
		kind                    Kind
		serialized, text, typed string
		hash                    int32
	}{
		{Text, "\x02é", "é", "\x07\x00\x00\x00\x02é", -1017},
		{Bytes, "\x00\x00\x00\x02\x01\xff", "01 ff", "\x00\x00\x00\x00\x02\x01\xff", 991},
		{TypedBytes, "\x00\x00\x00\x02\x01\xff", "-1", "\x01\xff", 991},
		{Null, "", "(null)", "\x32\x00\x00\x00\x25\x00\x00\x00\x21org.apache.hadoop.io.NullWritable", 0},
		{Long, "\x00\x00\x00\x01\x00\x00\x00\x02", "4294967298", "\x04\x00\x00\x00\x01\x00\x00\x00\x02", 2},
		{Int, "\xff\xff\xff\xfe", "-2", "\x03\xff\xff\xff\xfe", -2},
		{VInt, "\x8e\x01\x2c", "300", "\x03\x00\x00\x01\x2c", 300},
		{Boolean, "\x01", "true", "\x02\x01", 0},
		{Float, "\x3f\xc0\x00\x00", "1.5", "\x05\x3f\xc0\x00\x00", 0x3fc00000},
		{Map, "\x00\x00\x00\x00\x01\x8c\x01k\x8e\x05", "{k=5}", "\x0a\x00\x00\x00\x01\x07\x00\x00\x00\x01k\x03\x00\x00\x00\x05", 1 + (138 ^ 5)},
	} {
		payload, err := c.kind.Payload([]byte(c.serialized))
		if err != nil {
			t.Fatal(err)
		}
		for want, got := range map[string][]byte{
			c.serialized: c.kind.AppendSerialized(nil, payload), c.text: c.kind.AppendText(nil, payload), c.typed: c.kind.AppendTyped(nil, payload),
		} {
			if string(got) != want {
				t.Errorf("%v: got %q, want %q", c.kind, got, want)
			}
		}
		if got := c.kind.Hash(payload); got != c.hash {
			t.Errorf("%v: got the hash %d, want %d", c.kind, got, c.hash)
		}
		if _, err := c.kind.Payload([]byte(c.serialized + "x")); err == nil {
			t.Errorf("%v: a byte too many was accepted", c.kind)
		}
		for size := range len(c.serialized) {
			if _, err := c.kind.Payload([]byte(c.serialized[:size])); err == nil {
				t.Errorf("%v: the first %d bytes were accepted", c.kind, size)
			}
		}
	}
}

func TestVIntsRoundTripAndSortByValue(t *testing.T) {
	var before []byte
	for _, v := range []int64{math.MinInt64, -65537, -257, -113, -112, -1, 0, 127, 128, 256, 1 << 40, math.MaxInt64} {
		data := AppendVInt(nil, v)
		got, size := VIntAt(data)
		read, err := ReadVInt(bytes.NewReader(data))
		if got != v || size != len(data) || read != v || err != nil {
			t.Errorf("%d came back as %d and %d (%v)", v, got, read, err)
		}
		key := VLong.AppendSortKey(nil, data)
		if bytes.Compare(before, key) >= 0 || !bytes.Equal(key, Long.AppendSortKey(nil, AppendLong(nil, v))) {
			t.Errorf("%d has the sort key %x after %x", v, key, before)
		}
		before = key
	}
}

func TestFloatsSortAsDoubleCompareDoes(t *testing.T) {
	var double, float []byte
	for _, v := range []float64{math.Inf(-1), -2, -1, math.Copysign(0, -1), 0, 0.5, math.Inf(1), math.Copysign(math.NaN(), -1)} {
		d := Double.AppendSortKey(nil, binary.BigEndian.AppendUint64(nil, math.Float64bits(v)))
		f := Float.AppendSortKey(nil, binary.BigEndian.AppendUint32(nil, math.Float32bits(float32(v))))
		if bytes.Compare(double, d) >= 0 || bytes.Compare(float, f) >= 0 {
			t.Errorf("%v does not sort after the number before it", v)
		}
		double, float = d, f
	}
}

func TestDeeplyNestedMapsAreRefused(t *testing.T) {
	if _, err := Map.Payload(bytes.Repeat([]byte("\x00\x00\x00\x00\x01\x87"), 1000)); err == nil || !strings.Contains(err.Error(), "deep") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkHashBytes(b *testing.B) {
	key := []byte("a key of ordinary length")
	b.ReportAllocs()
	for b.Loop() {
		HashBytes(key)
	}
}
