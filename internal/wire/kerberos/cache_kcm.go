package kerberos

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"
)

// A KCM daemon (sssd-kcm, or Heimdal's kcm) is spoken to over a Unix socket:
//
//	request  uint32 length | 02 00 | uint16 operation | arguments, with names ending in 00
//	reply    uint32 length | int32 transport status | int32 status | result
//
// The reply's length counts from the second status.
const (
	defaultKCMSocket = "/var/run/.heim_org.h5l.kcm-socket"
	kcmTimeout       = 5 * time.Second
	kcmIDSize        = 16

	kcmGetPrincipal    = 8
	kcmListTickets     = 9
	kcmGetTicket       = 10
	kcmGetDefaultCache = 20
	kcmGetKDCOffset    = 22
)

// A kcmStatus is an error code of the Kerberos libraries.
type kcmStatus int32

const (
	kcmNotFound   kcmStatus = -1765328243 // KRB5_CC_NOTFOUND
	kcmEnd        kcmStatus = -1765328242 // KRB5_CC_END
	kcmNoSuchFile kcmStatus = -1765328189 // KRB5_FCC_NOFILE
)

func (s kcmStatus) Error() string {
	return fmt.Sprintf("the KCM daemon answered with error %d", int32(s))
}

func kcmLacks(err error) bool {
	return errors.Is(err, kcmNotFound) || errors.Is(err, kcmEnd) || errors.Is(err, kcmNoSuchFile)
}

func readKCM(ctx context.Context, socket, name string) (cache, error) {
	conn, err := (&net.Dialer{Timeout: kcmTimeout}).DialContext(ctx, "unix", socket)
	if err != nil {
		return cache{}, unreadable(fmt.Errorf("is sssd-kcm running? %w", err))
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(kcmTimeout))
	owner, offset, tickets, err := fetchKCM(conn, name)
	if kcmLacks(err) {
		return cache{}, errNoCache
	} else if err != nil {
		return cache{}, unreadable(err)
	}
	return parseCacheParts(owner, offset, tickets)
}

func fetchKCM(conn io.ReadWriter, member string) (owner, offset []byte, tickets [][]byte, err error) {
	name := []byte(member)
	if member == "" {
		if name, err = callKCM(conn, kcmGetDefaultCache, nil); err != nil {
			return nil, nil, nil, err
		}
	}
	name = append(bytes.TrimRight(name, "\x00"), 0)
	if owner, err = callKCM(conn, kcmGetPrincipal, name); err != nil || len(owner) == 0 {
		return nil, nil, nil, err
	}
	ids, err := callKCM(conn, kcmListTickets, name)
	if err != nil {
		return nil, nil, nil, err
	}
	for id := range slices.Chunk(ids, kcmIDSize) {
		data, err := callKCM(conn, kcmGetTicket, slices.Concat(name, id))
		if err == nil {
			tickets = append(tickets, data)
		} else if !kcmLacks(err) {
			return nil, nil, nil, err
		}
	}
	offset, _ = callKCM(conn, kcmGetKDCOffset, name) // it only improves a message
	return owner, offset, tickets, nil
}

func callKCM(conn io.ReadWriter, operation byte, arguments []byte) ([]byte, error) {
	if _, err := conn.Write(lengthPrefixed(append([]byte{2, 0, 0, operation}, arguments...))); err != nil {
		return nil, err
	}
	var header struct {
		Length uint32
		Status kcmStatus
	}
	if err := binary.Read(conn, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	if header.Status != 0 {
		return nil, header.Status
	}
	reply, err := readMessage(conn, header.Length)
	if err != nil {
		return nil, err
	}
	r := cacheReader{rest: reply}
	if status := kcmStatus(r.uint32()); status != 0 {
		return nil, status
	}
	return r.rest, nil
}
