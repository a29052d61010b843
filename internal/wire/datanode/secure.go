package datanode

import (
	"bufio"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"bobbin/internal/wire/hdfspb"
	"bobbin/internal/wire/sasl"
)

// The handshake is DIGEST-MD5 in Handshake messages:
//
//	client  de ad be ef | empty
//	server  challenge
//	client  response, and an offer of AES
//	server  proof, and wrapped AES keys if it takes the offer
//
// What follows is an AES-CTR stream each way, or else SASL tokens that each have
// a uint32 length before them, or at the authentication level plain bytes.
const (
	digestURI        = "hdfs/0"
	suiteAES         = 2
	statusUnknownKey = 1
)

var errUnknownKey = errors.New("the DataNode does not know the NameNode's encryption key")

func (c *conn) handshakeWithKey(key *hdfspb.TransferKey) error {
	user := fmt.Sprintf("%d %s %s", int32(key.GetId()), key.GetPool(), base64.StdEncoding.EncodeToString(key.GetNonce()))
	return c.handshake(sasl.NewDigestFor(user, key.GetKey(), digestURI, []sasl.Level{sasl.Privacy}))
}

func (c *conn) handshake(mechanism sasl.Mechanism) error {
	challenge, err := c.exchange([]byte{0xde, 0xad, 0xbe, 0xef}, &hdfspb.Handshake{Payload: []byte{}})
	if err != nil {
		return err
	}
	response, err := mechanism.Step(challenge.GetPayload())
	if err != nil {
		return err
	}
	proof, err := c.exchange(nil, &hdfspb.Handshake{Payload: response, Ciphers: []*hdfspb.Cipher{{Suite: new(uint32(suiteAES))}}})
	if err != nil {
		return err
	}
	layer, err := mechanism.Finish(proof.GetPayload())
	switch {
	case err != nil || layer == nil:
		return err
	case len(proof.Ciphers) > 0:
		return c.useAES(layer, proof.Ciphers[0])
	}
	c.in, c.out = bufio.NewReader(&unwrapper{in: c.in, layer: layer}), &wrapper{out: c.out, layer: layer}
	return nil
}

func (c *conn) exchange(prefix []byte, message *hdfspb.Handshake) (*hdfspb.Handshake, error) {
	message.Status = new(uint32(0))
	if err := c.send(prefix, message); err != nil {
		return nil, err
	}
	var reply hdfspb.Handshake
	switch err := c.receive(&reply); {
	case err != nil:
		return nil, err
	case reply.GetStatus() == statusUnknownKey:
		return nil, errUnknownKey
	case reply.GetStatus() != 0:
		return nil, fmt.Errorf("it refused: %s", reply.GetProblem())
	}
	return &reply, nil
}

func (c *conn) useAES(layer sasl.Layer, agreed *hdfspb.Cipher) error {
	if agreed.GetSuite() != suiteAES {
		return errors.New("it chose a cipher other than AES/CTR/NoPadding")
	}
	send, err := newCTR(layer, agreed.GetSendKey(), agreed.GetSendIv())
	if err != nil {
		return err
	}
	receive, err := newCTR(layer, agreed.GetReceiveKey(), agreed.GetReceiveIv())
	if err != nil {
		return err
	}
	c.in, c.out = bufio.NewReader(cipher.StreamReader{S: receive, R: c.in}), &encrypter{out: c.out, stream: send}
	return nil
}

func newCTR(layer sasl.Layer, wrappedKey, iv []byte) (cipher.Stream, error) {
	key, err := layer.Unwrap(wrappedKey)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	if len(iv) != block.BlockSize() {
		return nil, fmt.Errorf("its AES initialization vector has %d bytes", len(iv))
	}
	return cipher.NewCTR(block, iv), nil
}

// An encrypter is cipher.StreamWriter without an allocation for each write.
type encrypter struct {
	out    io.Writer
	stream cipher.Stream
	buf    []byte
}

func (e *encrypter) Write(p []byte) (int, error) {
	e.buf = slices.Grow(e.buf[:0], len(p))[:len(p)]
	e.stream.XORKeyStream(e.buf, p)
	return e.out.Write(e.buf)
}

type wrapper struct {
	out   io.Writer
	layer sasl.Layer
	buf   []byte
}

func (w *wrapper) Write(p []byte) (int, error) {
	w.buf = w.buf[:0]
	for piece := range slices.Chunk(p, w.layer.MaxMessage()) {
		token, err := w.layer.Wrap(piece)
		if err != nil {
			return 0, err
		}
		w.buf = append(binary.BigEndian.AppendUint32(w.buf, uint32(len(token))), token...)
	}
	if _, err := w.out.Write(w.buf); err != nil {
		return 0, err
	}
	return len(p), nil
}

// maxToken is above a DataNode's largest packet, which it wraps whole.
const maxToken = 17 << 20

type unwrapper struct {
	in           io.Reader
	layer        sasl.Layer
	token, ready []byte
}

func (u *unwrapper) Read(p []byte) (int, error) {
	for len(u.ready) == 0 {
		var size uint32
		err := binary.Read(u.in, binary.BigEndian, &size)
		if err != nil {
			return 0, err
		}
		if size > maxToken {
			return 0, fmt.Errorf("the DataNode announced a message of %d bytes", size)
		}
		u.token = slices.Grow(u.token[:0], int(size))[:size]
		if _, err := io.ReadFull(u.in, u.token); err != nil {
			return 0, err
		}
		if u.ready, err = u.layer.Unwrap(u.token); err != nil {
			return 0, err
		}
	}
	n := copy(p, u.ready)
	u.ready = u.ready[n:]
	return n, nil
}
