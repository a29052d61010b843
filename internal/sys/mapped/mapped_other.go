//go:build !linux

package mapped

import "os"

func load(*os.File, int64, int) []byte { return nil }

func unload([]byte) {}
