package yarntest

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
)

// Call IDs with a fixed meaning.
const (
	contextCallID = -3
	saslCallID    = -33
)

// exception is a Java class and its message.
type exception struct{ class, message string }

// A handler answers one method. user is the caller's, which for a master is its container's ID.
type handler func(user string, request []byte) (proto.Message, *exception)

func handling[T any, Request interface {
	*T
	proto.Message
}](answer func(user string, request Request) (proto.Message, *exception),
) handler {
	return func(user string, encoded []byte) (proto.Message, *exception) {
		request := Request(new(T))
		if err := proto.Unmarshal(encoded, request); err != nil {
			return nil, &exception{"java.io.IOException", err.Error()}
		}
		return answer(user, request)
	}
}

// serve speaks Hadoop's IPC, and takes every caller's word for who it is.
func (c *Cluster) serve(conn net.Conn) {
	defer conn.Close()
	_, _ = io.CopyN(io.Discard, conn, int64(len("hrpc...")))
	var context hadooppb.ConnectionContext
	for size := uint32(0); binary.Read(conn, binary.BigEndian, &size) == nil; {
		var frame bytes.Buffer
		if _, err := io.CopyN(&frame, conn, int64(size)); err != nil {
			return
		}
		var parts [3][]byte
		for i, data := 0, frame.Bytes(); i < len(parts) && len(data) > 0; i++ {
			part, n := protowire.ConsumeBytes(data)
			parts[i], data = part, data[n:]
		}
		var header hadooppb.FrameHeader
		var call hadooppb.CallHeader
		switch _ = proto.Unmarshal(parts[0], &header); {
		case header.GetCallId() == contextCallID:
			_ = proto.Unmarshal(parts[1], &context)
		case header.GetCallId() == saslCallID:
			reply(conn, saslCallID, &hadooppb.Sasl{State: hadooppb.Sasl_SUCCESS.Enum()}, nil)
		case header.GetCallId() >= 0:
			_ = proto.Unmarshal(parts[1], &call)
			answer, thrown := c.answer(call.GetMethod(), context.User.GetEffective(), parts[2])
			reply(conn, header.GetCallId(), answer, thrown)
		}
	}
}

func reply(conn net.Conn, callID int32, answer proto.Message, thrown *exception) {
	header := &hadooppb.ReplyHeader{CallId: new(uint32(callID)), Status: hadooppb.ReplyHeader_OK.Enum()}
	if thrown != nil {
		header.Status, header.Exception, header.Message = hadooppb.ReplyHeader_CALL_FAILED.Enum(), &thrown.class, &thrown.message
	}
	frame := make([]byte, 4)
	for _, message := range []proto.Message{header, answer} {
		encoded, _ := proto.Marshal(message)
		frame = protowire.AppendBytes(frame, encoded)
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	_, _ = conn.Write(frame)
}
