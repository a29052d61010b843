// Package units writes quantities for people.
package units

import "fmt"

// Size writes a number of bytes.
func Size(bytes int64) string {
	value, unit := float64(bytes), 0
	for ; value >= 1000 && unit < 5; unit++ {
		value /= 1000
	}
	if unit == 0 {
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("%.1f %cB", value, " kMGTP"[unit])
}
