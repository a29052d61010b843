package kerberos

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// MIT Kerberos lays out KEYRING:anchor:collection[:member] in the kernel's keyrings as
//
//	anchor
//	  _krb_<collection>          just _krb under the persistent anchor, whose collection is a uid
//	    krb_ccache:primary       uint32 1 | data: the default member
//	    <member>
//	      __krb5_princ__, __krb5_time_offsets__, and one key for each ticket
func readKeyring(residual string) (cache, error) {
	// The right to read a persistent keyring is granted to the thread that asked for it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ring, err := findKeyring(residual)
	if err == nil {
		return readKeyringMember(ring)
	}
	return cache{}, keyringError(err)
}

func keyringError(err error) error {
	switch {
	case errors.Is(err, unix.ENOKEY), errors.Is(err, unix.EKEYEXPIRED), errors.Is(err, unix.EKEYREVOKED):
		return errNoCache // the kernel also drops a cache when its tickets expire
	case errors.Is(err, errForeignCache):
		return err
	}
	return unreadable(err)
}

func findKeyring(residual string) (int, error) {
	parts := strings.SplitN(residual, ":", 3)
	if len(parts) == 1 {
		parts = []string{"legacy", residual}
	}
	name, member := parts[1], strings.Join(parts[2:], "")
	collection, err := findCollection(parts[0], name)
	if err != nil {
		if parts[0] == "legacy" { // as releases before 1.12 wrote it
			return unix.KeyctlSearch(unix.KEY_SPEC_SESSION_KEYRING, "keyring", name, 0)
		}
		return 0, err
	}
	if primary, err := unix.KeyctlSearch(collection, "user", "krb_ccache:primary", 0); member == "" && err == nil {
		data, err := readKey(primary)
		if err != nil {
			return 0, err
		}
		r := cacheReader{rest: data}
		r.uint32()
		member = string(r.data())
	}
	return unix.KeyctlSearch(collection, "keyring", cmp.Or(member, name, "tkt"), 0)
}

func findCollection(anchor, name string) (int, error) {
	switch anchor {
	case "session", "legacy":
		return unix.KeyctlSearch(unix.KEY_SPEC_SESSION_KEYRING, "keyring", "_krb_"+name, 0)
	case "user":
		return unix.KeyctlSearch(unix.KEY_SPEC_USER_KEYRING, "keyring", "_krb_"+name, 0)
	case "persistent":
		uid, err := strconv.Atoi(cmp.Or(name, strconv.Itoa(os.Geteuid())))
		if err != nil {
			return 0, err
		}
		ring, err := unix.KeyctlInt(unix.KEYCTL_GET_PERSISTENT, uid, unix.KEY_SPEC_PROCESS_KEYRING, 0, 0)
		if errors.Is(err, unix.ENOTSUP) && uid == os.Getuid() { // a kernel built without them
			ring, err = unix.KEY_SPEC_USER_KEYRING, nil
		}
		if err != nil {
			return 0, err
		}
		return unix.KeyctlSearch(ring, "keyring", "_krb", 0)
	}
	return 0, errForeignCache // a process or thread keyring ends with kinit itself
}

func readKeyringMember(ring int) (cache, error) {
	ids, err := readKey(ring)
	if err != nil {
		return cache{}, keyringError(err)
	}
	var owner, offset []byte
	var tickets [][]byte
	for id := range slices.Chunk(ids, 4) {
		key := int(int32(binary.NativeEndian.Uint32(id)))
		description, err := unix.KeyctlString(unix.KEYCTL_DESCRIBE, key)
		var data []byte
		if err == nil {
			data, err = readKey(key)
		}
		switch {
		case err != nil && errors.Is(keyringError(err), errNoCache): // this one ticket has expired
		case err != nil:
			return cache{}, keyringError(err)
		case strings.HasSuffix(description, ";__krb5_princ__"):
			owner = data
		case strings.HasSuffix(description, ";__krb5_time_offsets__"):
			offset = data
		default:
			tickets = append(tickets, data)
		}
	}
	return parseCacheParts(owner, offset, tickets)
}

// readKey returns a key's payload, which the kernel limits to 1 MiB.
func readKey(id int) ([]byte, error) {
	for buffer := make([]byte, 4096); ; {
		size, err := unix.KeyctlBuffer(unix.KEYCTL_READ, id, buffer, 0)
		if err != nil {
			return nil, err
		}
		if size <= len(buffer) {
			return buffer[:size], nil
		}
		buffer = make([]byte, size)
	}
}
