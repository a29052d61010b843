package sasl

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A SecurityContext is the initiator's side of a GSS-API context. One goroutine may wrap while
// another unwraps.
type SecurityContext interface {
	// InitialToken asks the acceptor to authenticate itself in turn.
	InitialToken() []byte
	// Accept checks the acceptor's answer and completes the context.
	Accept(reply []byte) error
	Wrap(message []byte, seal bool) ([]byte, error)
	Unwrap(token []byte) (message []byte, sealed bool, err error)
}

// gssOverhead is more than any Kerberos encryption type adds to a message.
const gssOverhead = 128

type gssapi struct {
	context    SecurityContext
	wanted     []Level
	steps      int
	level      Level // set by the last step
	maxMessage int
}

// NewGSSAPI returns the GSSAPI mechanism (RFC 4752). Its first step takes no challenge.
func NewGSSAPI(context SecurityContext, wanted []Level) Mechanism {
	return &gssapi{context: context, wanted: wanted}
}

func (g *gssapi) Step(challenge []byte) ([]byte, error) {
	g.steps++
	switch g.steps {
	case 1:
		return g.context.InitialToken(), nil
	case 2:
		return []byte{}, g.context.Accept(challenge)
	case 3:
		return g.chooseLayer(challenge)
	}
	return nil, errors.New("the server sent a GSSAPI challenge after the last one")
}

// chooseLayer answers the server's offer. Both are a byte of levels and a 3-byte buffer size.
func (g *gssapi) chooseLayer(challenge []byte) ([]byte, error) {
	offer, _, err := g.context.Unwrap(challenge)
	if err != nil {
		return nil, err
	}
	if len(offer) != 4 {
		return nil, fmt.Errorf("the server's GSSAPI offer has %d bytes instead of 4", len(offer))
	}
	var offered []Level
	for _, l := range levels {
		if offer[0]&byte(l) != 0 {
			offered = append(offered, l)
		}
	}
	level, err := choose(g.wanted, offered)
	if err != nil {
		return nil, err
	}
	size := int(binary.BigEndian.Uint32(offer) & 0xffffff)
	if level != Authentication && size < minBufferSize {
		return nil, fmt.Errorf("the server's GSSAPI offer has the unusable buffer size %d", size)
	}
	g.level, g.maxMessage = level, size-gssOverhead
	return g.context.Wrap(binary.BigEndian.AppendUint32(nil, uint32(level)<<24|bufferSize), false)
}

func (g *gssapi) Finish([]byte) (Layer, error) {
	switch g.level {
	case 0:
		return nil, errors.New("the server reported success before proving who it is")
	case Authentication:
		return nil, nil
	}
	return g, nil
}

func (g *gssapi) MaxMessage() int { return g.maxMessage }

func (g *gssapi) Wrap(message []byte) ([]byte, error) {
	return g.context.Wrap(message, g.level == Privacy)
}

func (g *gssapi) Unwrap(token []byte) ([]byte, error) {
	message, sealed, err := g.context.Unwrap(token)
	if err == nil && g.level == Privacy && !sealed {
		return nil, errors.New("the server sent a message in clear after agreeing to privacy")
	}
	return message, err
}
