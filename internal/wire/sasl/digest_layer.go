package sasl

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rc4" //nolint:staticcheck // the only stream cipher that DIGEST-MD5 defines
	"encoding/binary"
	"errors"
	"slices"
)

// A DIGEST-MD5 token is
//
//	message | 10 bytes of HMAC-MD5(sequence, message) | 00 01 | uint32 sequence
//
// At the Privacy level the first two parts are encrypted, with one running stream per direction.
const (
	macSize     = 10
	trailerSize = 6
)

var errTampered = errors.New("a message from the server failed its integrity check")

type digestLayer struct {
	out, in    *direction
	maxMessage int
}

type direction struct {
	signingKey []byte
	stream     *rc4.Cipher // nil at the Integrity level
	sequence   uint32
}

func newDirection(sessionKey []byte, name string, level Level) *direction {
	d := &direction{signingKey: md5Of(string(sessionKey) + "Digest session key to " + name + " signing key magic constant")}
	if level == Privacy {
		// An MD5 sum is always a key of valid length.
		d.stream, _ = rc4.NewCipher(md5Of(string(sessionKey) + "Digest H(A1) to " + name + " sealing key magic constant"))
	}
	return d
}

// sign returns the MAC and the trailer of the next message.
func (d *direction) sign(message []byte) (mac, trailer []byte) {
	trailer = binary.BigEndian.AppendUint32([]byte{0, 1}, d.sequence)
	d.sequence++
	h := hmac.New(md5.New, d.signingKey)
	h.Write(trailer[2:])
	h.Write(message)
	return h.Sum(nil)[:macSize], trailer
}

func (d *direction) crypt(data []byte) {
	if d.stream != nil {
		d.stream.XORKeyStream(data, data)
	}
}

func (l *digestLayer) MaxMessage() int { return l.maxMessage }

func (l *digestLayer) Wrap(message []byte) ([]byte, error) {
	mac, trailer := l.out.sign(message)
	token := slices.Concat(message, mac, trailer)
	l.out.crypt(token[:len(token)-trailerSize])
	return token, nil
}

func (l *digestLayer) Unwrap(token []byte) ([]byte, error) {
	size := len(token) - macSize - trailerSize
	if size < 0 {
		return nil, errTampered
	}
	body := bytes.Clone(token[:size+macSize])
	l.in.crypt(body)
	mac, trailer := l.in.sign(body[:size])
	if !hmac.Equal(mac, body[size:]) || !bytes.Equal(trailer, token[len(body):]) {
		return nil, errTampered
	}
	return body[:size], nil
}
