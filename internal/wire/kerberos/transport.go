package kerberos

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// kdcTimeout bounds one exchange, however many KDCs are silent.
	kdcTimeout = 6 * time.Second
	// kdcStagger is how long a silent KDC has before the next is tried as well.
	kdcStagger = 500 * time.Millisecond
	// maxMessage is many times the largest ticket that Active Directory issues.
	maxMessage  = 1 << 20
	maxDatagram = 1 << 16
)

func lengthPrefixed(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(message))), message...)
}

func readMessage(r io.Reader, size uint32) ([]byte, error) {
	if size > maxMessage {
		return nil, errors.New("the reply is not Kerberos")
	}
	message := make([]byte, size)
	_, err := io.ReadFull(r, message)
	return message, err
}

// kdcs returns the addresses of a realm's KDCs.
func (c *Config) kdcs(ctx context.Context, realm string) ([]string, error) {
	var addresses []string
	entries := c.profile.all("realms", realm, "kdc")
	for _, entry := range strings.Fields(strings.Join(entries, " ")) {
		if strings.Contains(entry, "://") {
			continue
		}
		entry = strings.TrimRight(entry[strings.Index(entry, "/")+1:], "*,") // Heimdal writes tcp/host
		if _, _, err := net.SplitHostPort(entry); err != nil {
			entry = net.JoinHostPort(strings.Trim(entry, "[]"), "88")
		}
		addresses = append(addresses, entry)
	}
	if len(entries) > 0 && len(addresses) == 0 {
		return nil, fmt.Errorf("the realm %s is reached only through a KDC proxy, which bobbin cannot use: add a direct kdc to %s", realm, c.source)
	}
	for _, network := range []string{"tcp", "udp"} {
		if len(addresses) == 0 && c.findsKDCsByDNS() {
			_, records, _ := net.DefaultResolver.LookupSRV(ctx, "kerberos", network, realm+".")
			for _, r := range records {
				addresses = append(addresses, net.JoinHostPort(r.Target, strconv.Itoa(int(r.Port))))
			}
		}
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("no KDC is known for the realm %s: add it under [realms] in %s, or name the site's file in KRB5_CONFIG", realm, c.source)
	}
	return addresses, nil
}

// send returns the first answer from any KDC of a realm. TCP comes first, since tickets that list
// many groups do not fit a datagram.
func (c *Config) send(caller context.Context, realm string, request []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(caller, kdcTimeout)
	defer cancel()
	addresses, err := c.kdcs(ctx, realm)
	if err != nil {
		return nil, err
	}
	type result struct {
		try   int
		reply []byte
		err   error
	}
	tries := slices.Concat(addresses, addresses)
	results, failures := make(chan result, len(tries)), make([]string, len(tries))
	for started, failed := 0, 0; failed < len(tries); {
		var nextIsDue <-chan time.Time
		if try := started; try < len(tries) {
			go func() {
				reply, err := sendTo(ctx, tries[try], try < len(addresses), request)
				results <- result{try, reply, err}
			}()
			started, nextIsDue = started+1, time.After(min(kdcStagger, kdcTimeout/2/time.Duration(len(tries))))
		}
		select {
		case <-nextIsDue:
		case r := <-results:
			if r.err == nil {
				return r.reply, nil
			}
			failed, failures[r.try] = failed+1, fmt.Sprintf("%s (%s)", tries[r.try], networkCause(ctx, r.err))
		}
	}
	if caller.Err() != nil {
		return nil, context.Cause(caller)
	}
	return nil, fmt.Errorf("cannot reach the KDC of %s at %s: check the network or VPN, and the realm's kdc in %s",
		realm, strings.Join(failures[:len(addresses)], " or "), c.source)
}

func networkCause(ctx context.Context, err error) string {
	if ctx.Err() != nil {
		return fmt.Sprintf("no answer in %v", kdcTimeout)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return err.Error()
}

func sendTo(ctx context.Context, address string, stream bool, request []byte) ([]byte, error) {
	network := "udp"
	if stream {
		network, request = "tcp", lengthPrefixed(request)
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	if stream {
		var size uint32
		if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
			return nil, err
		}
		return readMessage(conn, size)
	}
	reply := make([]byte, maxDatagram)
	n, err := conn.Read(reply)
	if err == nil && isRefusal(parseRefusal(reply[:n]), errorTooBig) {
		err = errors.New("the reply needs TCP")
	}
	return reply[:n], err
}
