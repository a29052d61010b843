package javafmt

import "unicode/utf16"

// Bucket is where a hash table of so many buckets keeps a string, and so the order in which Java lists it.
func Bucket(key string, buckets uint32) uint32 {
	var hash uint32
	for _, unit := range utf16.Encode([]rune(key)) {
		hash = 31*hash + uint32(unit)
	}
	return (hash ^ hash>>16) % buckets
}
