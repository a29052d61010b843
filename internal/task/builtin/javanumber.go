package builtin

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// parseLong is Long.parseLong, which allows no blanks.
func parseLong(text []byte) (int64, error) {
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("the value %.100q is not a whole number of 64 bits with nothing around it", text)
	}
	return n, nil
}

// parseDouble is Double.parseDouble.
func parseDouble(text []byte) (float64, error) {
	number := bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' })
	switch string(number) {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), nil
	case "Infinity", "+Infinity":
		return math.Inf(1), nil
	case "-Infinity":
		return math.Inf(-1), nil
	}
	if last := len(number) - 1; last > 0 && (number[last]|0x20 == 'f' || number[last]|0x20 == 'd') {
		number = number[:last]
	}
	f, err := strconv.ParseFloat(string(number), 64)
	onlyGo := bytes.ContainsAny(number, "_nN") // 1_000, inf, nan
	if onlyGo || err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("the value %.100q is not a number", text)
	}
	return f, nil
}
