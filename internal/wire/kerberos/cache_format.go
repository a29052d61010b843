package kerberos

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/types"
	"golang.org/x/crypto/cryptobyte"
)

// Every kind of ticket cache stores principals and tickets in MIT's form. Integers are big-endian,
// and data is a uint32 length followed by that many bytes.
//
//	file       05 04 | uint16 length | header fields | principal | tickets...   (05 03: no header)
//	field      uint16 tag | uint16 length | value       (tag 1: int32 seconds that the KDC is ahead)
//	principal  uint32 type | uint32 n | realm data | n × data
//	ticket     client | server | uint16 key type (twice in 05 03) | key data
//	           | uint32 issued, start, end, renewable until | byte | uint32 flags
//	           | 2 × (uint32 n | n × (uint16 | data)) | ticket data | data

var (
	errNoCache      = errors.New("does not exist")
	errEmptyCache   = errors.New("is empty")
	errDamagedCache = errors.New("is damaged, or is not a ticket cache")
)

// A ticket is a Kerberos ticket with what its holder needs in order to use it.
type ticket struct {
	client, server Principal
	key            types.EncryptionKey
	start, end     time.Time
	renewUntil     time.Time // not after end, unless it is renewable
	encoded        []byte
}

// A cache is the content of a ticket cache.
type cache struct {
	owner    Principal
	tickets  []ticket
	kdcAhead time.Duration // as kinit measured it
}

// grantingTicket returns the owner's longest-lived ticket-granting ticket.
func (c cache) grantingTicket() (best ticket, found bool) {
	for _, t := range c.tickets {
		if t.server == grantingService(c.owner.Realm, c.owner.Realm) && t.end.After(best.end) {
			best, found = t, true
		}
	}
	return best, found
}

// A cacheReader yields zero values once its input has run out.
type cacheReader struct {
	rest   cryptobyte.String
	failed bool
}

func (r *cacheReader) bytes(n uint32) (b []byte) {
	r.failed = r.failed || !r.rest.ReadBytes(&b, int(n))
	return b
}

func (r *cacheReader) uint16() (v uint16) {
	r.failed = r.failed || !r.rest.ReadUint16(&v)
	return v
}

func (r *cacheReader) uint32() (v uint32) {
	r.failed = r.failed || !r.rest.ReadUint32(&v)
	return v
}

func (r *cacheReader) data() []byte { return r.bytes(r.uint32()) }

func (r *cacheReader) time() time.Time { return time.Unix(int64(r.uint32()), 0) }

func (r *cacheReader) offset() time.Duration { return time.Duration(int32(r.uint32())) * time.Second }

func (r *cacheReader) principal() Principal {
	r.uint32()
	n, realm := r.uint32(), r.data()
	var parts []string
	for ; n > 0 && !r.failed; n-- {
		parts = append(parts, string(r.data()))
	}
	return Principal{strings.Join(parts, "/"), string(realm)}
}

func (r *cacheReader) ticket(version byte) ticket {
	t := ticket{client: r.principal(), server: r.principal()}
	if version == 3 {
		r.uint16()
	}
	t.key = types.EncryptionKey{KeyType: int32(r.uint16()), KeyValue: r.data()}
	t.start = r.time()
	r.time()
	t.end = r.time()
	t.renewUntil = r.time()
	r.bytes(1 + 4)
	for range 2 { // addresses, then authorization data
		for n := r.uint32(); n > 0 && !r.failed; n-- {
			r.uint16()
			r.data()
		}
	}
	t.encoded = r.data()
	r.data()
	return t
}

func parseCacheFile(data []byte) (cache, error) {
	switch {
	case len(data) == 0:
		return cache{}, errEmptyCache
	case len(data) < 2 || data[0] != 5:
		return cache{}, errDamagedCache
	case data[1] == 2:
		return cache{}, errors.New("is a keytab (give those in BOBBIN_KEYTAB), or a cache of an obsolete format")
	case data[1] != 3 && data[1] != 4:
		return cache{}, fmt.Errorf("has the unknown format %d", data[1])
	}
	var c cache
	version, r := data[1], cacheReader{rest: data[2:]}
	if version == 4 {
		for header := (cacheReader{rest: r.bytes(uint32(r.uint16()))}); len(header.rest) > 0 && !header.failed; {
			tag, value := header.uint16(), cacheReader{rest: header.bytes(uint32(header.uint16()))}
			if tag == 1 {
				c.kdcAhead = value.offset()
			}
		}
	}
	c.owner = r.principal()
	for len(r.rest) > 0 && !r.failed {
		// Another program may be appending a ticket just now; those before it are good.
		if t := r.ticket(version); !r.failed {
			c.tickets = append(c.tickets, t)
		}
	}
	if _, found := c.grantingTicket(); r.failed && !found {
		return cache{}, errDamagedCache
	}
	return c, nil
}

// parseCacheParts reads a cache that is stored as separate items.
func parseCacheParts(owner, offset []byte, tickets [][]byte) (cache, error) {
	if len(owner) == 0 {
		return cache{}, errEmptyCache
	}
	r := cacheReader{rest: owner}
	c := cache{owner: r.principal(), kdcAhead: (&cacheReader{rest: offset}).offset()}
	for _, data := range tickets {
		r.rest = data
		c.tickets = append(c.tickets, r.ticket(4))
	}
	if r.failed {
		return cache{}, errDamagedCache
	}
	return c, nil
}
