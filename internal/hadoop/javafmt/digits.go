package javafmt

import (
	"math"
	"math/big"
)

// generatedDigits is Steele and White's free-format digit generation with
// Java's departures: the margin is the same on both sides of v, and a number
// printed with an exponent gets at least two digits.
func generatedDigits(dst []byte, v float64, p precision) (digits []byte, point int) {
	fraction, exponent := math.Frexp(v)
	_, minExponent := math.Frexp(p.minNormal)
	marginExponent := max(exponent, minExponent) - p.mantissa - 1
	if fraction == 0.5 {
		marginExponent--
	}
	// Java's first guess at the power of ten, which may be one too high.
	power := int(math.Floor((2*fraction-1.5)*0.289529654 + 0.176091259 + float64(exponent-1)*0.301029995663981))

	// v is rest/unit times 10^power, and margin is on the scale of rest.
	rest, margin, unit := big.NewInt(int64(math.Ldexp(fraction, 55))), big.NewInt(1), big.NewInt(1)
	margin.Lsh(margin, uint(marginExponent-(exponent-55)))
	if shift := exponent - 55; shift > 0 {
		rest.Lsh(rest, uint(shift))
		margin.Lsh(margin, uint(shift))
	} else {
		unit.Lsh(unit, uint(-shift))
	}
	ten := big.NewInt(10)
	scale := new(big.Int).Exp(ten, big.NewInt(int64(max(power, -power))), nil)
	if power > 0 {
		unit.Mul(unit, scale)
	} else {
		rest.Mul(rest, scale)
		margin.Mul(margin, scale)
	}
	// Java works in a long where the operands fit one, and then differs at the
	// upper bound, which it excludes and whose sum may overflow.
	common := int(min(rest.TrailingZeroBits(), margin.TrailingZeroBits(), unit.TrailingZeroBits()))
	outgrowsLong := func(n *big.Int) bool { return new(big.Int).Mul(n, ten).BitLen()-common >= 64 }
	inLong := !outgrowsLong(unit)

	var digit, sum big.Int
	var low, high bool
	digits = dst
	for first := true; !low && !high; first = false {
		digit.QuoRem(rest, unit, rest)
		above := sum.Add(rest, margin).Cmp(unit)
		low, high = rest.Cmp(margin) < 0, above >= 0
		if inLong && high {
			high = above > 0 && (!outgrowsLong(&sum) || outgrowsLong(margin))
		}
		if first && digit.Sign() == 0 && !high {
			power--
		} else {
			digits = append(digits, '0'+byte(digit.Int64()))
		}
		if first && (power < -3 || power >= 8) {
			low, high = false, false
		}
		rest.Mul(rest, ten)
		margin.Mul(margin, ten)
	}
	half := rest.Cmp(unit.Mul(unit, big.NewInt(5)))
	if high && (!low || half > 0 || half == 0 && digits[len(digits)-1]&1 == 1) {
		return roundUp(digits, power+1)
	}
	return digits, power + 1
}

func roundUp(digits []byte, point int) ([]byte, int) {
	for i := len(digits) - 1; i >= 0; i-- {
		if digits[i] < '9' {
			digits[i]++
			return digits[:i+1], point
		}
	}
	return append(digits[:0], '1'), point + 1
}
