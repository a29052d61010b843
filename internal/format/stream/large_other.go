//go:build !linux

package stream

func growLarge(buf []byte, size int) ([]byte, error) {
	grown := make([]byte, size)
	copy(grown, buf)
	return grown, nil
}

func freeLarge([]byte) {}
