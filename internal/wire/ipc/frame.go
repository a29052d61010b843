package ipc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
)

// Call IDs with a fixed meaning.
const (
	contextCallID = -3
	pingCallID    = -4
	saslCallID    = -33
)

// maxFrame is Hadoop's own default limit, in both directions.
const maxFrame = 128 << 20

var errNotIPC = errors.New("the reply is not Hadoop IPC")

func preamble(useSASL bool) []byte {
	if useSASL {
		return []byte("hrpc\x09\x00\xdf")
	}
	return []byte("hrpc\x09\x00\x00")
}

// encode marshals one of this package's own messages, which always have their required fields.
func encode(m proto.Message) []byte {
	data, _ := proto.Marshal(m)
	return data
}

func frameHeader(clientID []byte, callID, retries int32) []byte {
	const protobufKind, finalPacket = 2, 0
	return encode(&hadooppb.FrameHeader{
		Kind:      new(int32(protobufKind)),
		Operation: new(int32(finalPacket)),
		CallId:    &callID,
		ClientId:  clientID,
		Retries:   &retries,
	})
}

func frame(messages ...[]byte) []byte {
	b := make([]byte, 4)
	for _, m := range messages {
		b = protowire.AppendBytes(b, m)
	}
	binary.BigEndian.PutUint32(b, uint32(len(b)-4))
	return b
}

func saslFrame(m *hadooppb.Sasl) []byte {
	return frame(frameHeader([]byte{}, saslCallID, -1), encode(m))
}

// A reply carries either a body or the exception that failed its call.
type reply struct {
	callID int32
	body   []byte
	err    error
}

// readReply returns an error only when the connection can no longer be used.
func readReply(r io.Reader) (reply, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return reply{}, linkFailure(err)
	}
	size := int64(binary.BigEndian.Uint32(prefix[:]))
	if size > maxFrame {
		return reply{}, fmt.Errorf("%w, or is larger than %d MiB (it starts %q)", errNotIPC, maxFrame>>20, prefix[:])
	}
	// The buffer grows as bytes arrive, whatever the prefix claims.
	var data bytes.Buffer
	if _, err := io.CopyN(&data, r, size); err != nil {
		return reply{}, linkFailure(err)
	}
	return parseReply(data.Bytes())
}

func parseReply(data []byte) (reply, error) {
	var header hadooppb.ReplyHeader
	encoded, n := protowire.ConsumeBytes(data)
	if n < 0 || proto.Unmarshal(encoded, &header) != nil {
		return reply{}, errNotIPC
	}
	r := reply{callID: int32(header.GetCallId())}
	if header.GetStatus() == hadooppb.ReplyHeader_OK {
		if r.body, n = protowire.ConsumeBytes(data[n:]); n < 0 {
			return reply{}, errNotIPC
		}
		return r, nil
	}
	r.err = &RemoteError{Class: header.GetException(), Message: header.GetMessage()}
	if header.GetStatus() != hadooppb.ReplyHeader_CALL_FAILED {
		return reply{}, r.err
	}
	return r, nil
}

func readSASL(r io.Reader) (*hadooppb.Sasl, error) {
	got, err := readReply(r)
	if err != nil {
		return nil, err
	}
	if got.err != nil {
		return nil, got.err
	}
	var m hadooppb.Sasl
	if got.callID != saslCallID || proto.Unmarshal(got.body, &m) != nil {
		return nil, errors.New("the server sent something else where a SASL message was due")
	}
	return &m, nil
}
