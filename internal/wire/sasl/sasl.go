// Package sasl has the client's side of the two SASL mechanisms that Hadoop uses: DIGEST-MD5 for
// tokens and GSSAPI for Kerberos. Nothing in it does I/O.
package sasl

import (
	"fmt"
	"slices"
	"strings"
)

// A Mechanism runs one authentication.
type Mechanism interface {
	// Step answers the server's next challenge.
	Step(challenge []byte) ([]byte, error)
	// Finish checks the data that came with the server's report of success. It returns the layer
	// that protects all later traffic, which is nil at the Authentication level.
	Finish(data []byte) (Layer, error)
}

// A Layer signs or encrypts messages. One goroutine may wrap while another unwraps.
type Layer interface {
	Wrap(message []byte) ([]byte, error)
	Unwrap(token []byte) ([]byte, error)
	// MaxMessage is the longest message that the server accepts in one token.
	MaxMessage() int
}

// A Level is a quality of protection. The values are the bits of RFC 4752.
type Level byte

// The levels, weakest first.
const (
	Authentication Level = 1 << iota
	Integrity
	Privacy
)

const (
	// bufferSize is the token size that both sides announce unless they say otherwise.
	bufferSize = 65536
	// minBufferSize leaves room for a message beside the overhead of either mechanism.
	minBufferSize = 256
)

var levels = []Level{Authentication, Integrity, Privacy}

// String returns the level as hadoop.rpc.protection spells it.
func (l Level) String() string {
	return map[Level]string{Authentication: "authentication", Integrity: "integrity", Privacy: "privacy"}[l]
}

// ParseLevel reads one entry of hadoop.rpc.protection.
func ParseLevel(name string) (Level, error) {
	for _, l := range levels {
		if strings.EqualFold(name, l.String()) {
			return l, nil
		}
	}
	return 0, fmt.Errorf("%q is not a level of protection: use authentication, integrity or privacy", name)
}

// choose returns the first wanted level that is on offer, as Java's SASL clients do.
func choose(wanted, offered []Level) (Level, error) {
	for _, l := range wanted {
		if slices.Contains(offered, l) {
			return l, nil
		}
	}
	return 0, fmt.Errorf("the server offers the protection %v but hadoop.rpc.protection is %v here: set it to the cluster's value", offered, wanted)
}
