package javafmt

import (
	"math"
	"strconv"
	"testing"
)

// The expected texts are those of Java 17.
func TestDoublesAndFloats(t *testing.T) {
	for want, v := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "NaN": math.NaN(), "-Infinity": math.Inf(-1),
		"1.0": 1, "100.0": 100, "0.5": 0.5, "-12.25": -12.25, "0.001": 1e-3, "1.0E-4": 1e-4, "9999999.0": 9999999, "1.0E7": 1e7,
		"1.23456789E7": 12345678.9, "4.9E-324": 5e-324, "1.7976931348623157E308": math.MaxFloat64,
		"1.9999999999999998E23": 2e23, "2.82879384806159008E17": 2.82879384806159e17, "5.6843418860808015E-14": 0x1p-44,
	} {
		if got := string(AppendDouble(nil, v)); got != want {
			t.Errorf("double %g: got %s, want %s", v, got, want)
		}
	}
	for want, v := range map[string]float32{"0.1": 0.1, "1.0E10": 1e10, "3.3554432E7": 1 << 25, "1.4E-45": 1e-45, "3.4028235E38": math.MaxFloat32} {
		if got := string(AppendFloat(nil, v)); got != want {
			t.Errorf("float %g: got %s, want %s", v, got, want)
		}
	}
}

func TestEveryPowerOfTwoReadsBack(t *testing.T) {
	for exponent := -1074; exponent < 1024; exponent++ {
		v := math.Ldexp(1, exponent)
		text := string(AppendDouble(nil, v))
		if back, err := strconv.ParseFloat(text, 64); err != nil || back != v {
			t.Errorf("2^%d is printed as %s", exponent, text)
		}
	}
}

func TestStringsReplaceWhatIsNotUTF8(t *testing.T) {
	if got, want := string(AppendString([]byte(">"), []byte("é\xff\xfea\xe2\x82"))), ">é\ufffd\ufffda\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
