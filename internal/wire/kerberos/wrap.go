package kerberos

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
)

// A wrap token (RFC 4121, section 4.2.6.2) is a header and a body:
//
//	header  05 04 | flags | ff | uint16 extra | uint16 rotation | uint64 sequence
//	sealed  encrypt(message | extra bytes of filler | header with rotation 0)
//	signed  message | checksum(message | header with extra and rotation 0), of extra bytes
//
// The sender may rotate the body to the right.
const (
	headerSize = 16

	flagFromAcceptor = 1
	flagSealed       = 2
	flagAcceptorKey  = 4
)

var errBadToken = errors.New("a message from the server failed its Kerberos integrity check")

func wrapHeader(flags byte, extra int, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{5, 4, flags, 0xff, byte(extra >> 8), byte(extra), 0, 0}, sequence)
}

// Wrap signs a message, and encrypts it too if seal is set.
func (c *Context) Wrap(message []byte, seal bool) ([]byte, error) {
	sequence := c.sent
	c.sent++
	if seal {
		header := wrapHeader(c.keyFlag|flagSealed, 0, sequence)
		_, body, err := c.cipher.EncryptMessage(c.key.KeyValue, slices.Concat(message, header), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(header, body...), err
	}
	sum, err := c.cipher.GetChecksumHash(c.key.KeyValue, slices.Concat(message, wrapHeader(c.keyFlag, 0, sequence)), keyusage.GSSAPI_INITIATOR_SEAL)
	return slices.Concat(wrapHeader(c.keyFlag, len(sum), sequence), message, sum), err
}

// Unwrap checks the acceptor's next token and returns its message.
func (c *Context) Unwrap(token []byte) (message []byte, sealed bool, err error) {
	if len(token) <= headerSize || token[0] != 5 || token[1] != 4 || token[2]&flagFromAcceptor == 0 {
		return nil, false, errBadToken
	}
	flags, extra, body := token[2], int(binary.BigEndian.Uint16(token[4:])), token[headerSize:]
	rotation := int(binary.BigEndian.Uint16(token[6:])) % len(body)
	body = slices.Concat(body[rotation:], body[:rotation])

	// The header is rebuilt with the sequence number that is due, so a replay fails like a forgery.
	if sealed = flags&flagSealed != 0; sealed {
		plain, err := decrypt(c.key, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
		size := len(plain) - extra - headerSize
		if err != nil || size < 0 || !bytes.HasSuffix(plain, wrapHeader(flags, extra, c.received)) {
			return nil, false, errBadToken
		}
		message = plain[:size]
	} else {
		size := len(body) - extra
		if size < 0 || !c.cipher.VerifyChecksum(c.key.KeyValue,
			slices.Concat(body[:size], wrapHeader(flags, 0, c.received)), body[size:], keyusage.GSSAPI_ACCEPTOR_SEAL) {
			return nil, false, errBadToken
		}
		message = body[:size]
	}
	c.received++
	return message, sealed, nil
}
