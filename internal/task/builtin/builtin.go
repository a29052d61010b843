// Package builtin does the work of Hadoop's stock mappers, reducers, partitioners and comparators.
//
// Keys and values are payloads of a [writable.Kind]. An instance serves one attempt, reuses its
// buffers, and keeps no slice that it is given. A class that is not here gives a
// *[conf.NeedsJavaError].
package builtin

import (
	"fmt"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
)

const (
	libPackage       = "org.apache.hadoop.mapred.lib."
	partitionPackage = "org.apache.hadoop.mapreduce.lib.partition."
)

// The classes that pass records on unchanged, which a caller may bypass.
const (
	IdentityMapper  = libPackage + "IdentityMapper"
	IdentityReducer = libPackage + "IdentityReducer"
)

// Emit receives one record, which is valid only during the call.
type Emit = func(key, value []byte) error

// kinds gives a class its Kinds method.
type kinds struct{ key, value writable.Kind }

// Kinds returns the kinds of the records emitted.
func (k kinds) Kinds() (key, value writable.Kind) { return k.key, k.value }

func needsJava(role, class string) error {
	return &conf.NeedsJavaError{Reason: fmt.Sprintf("the %s %s is not one of bobbin's classes", role, class)}
}

func wrongKind(class, what string, got, want writable.Kind) error {
	return fmt.Errorf("%s takes %s %s but would be given %s; change the class or what feeds it", class, want, what, got)
}
