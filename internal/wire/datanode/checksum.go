package datanode

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"hash/crc32"

	"bobbin/internal/wire/hdfspb"
)

// How a DataNode makes one sum of the CRCs of a block's chunks.
const (
	digestMD5 = 1
	digestCRC = 2
)

// A Digest sums up a block.
type Digest struct {
	Checksum
	Chunks int64
	Sum    []byte
}

// Digest asks the replicas of a block in turn. The sum is the MD5 of the chunks' CRCs or, if composite,
// the CRC of all the data.
func (d *Dialer) Digest(ctx context.Context, placed *hdfspb.PlacedBlock, composite bool) (Digest, error) {
	failure := errors.New("it has no replica")
	for _, node := range placed.GetNodes() {
		digest, err := d.digestAt(ctx, node, placed, composite)
		if err == nil {
			return digest, nil
		}
		failure = &NodeError{node, err}
	}
	return Digest{}, failure
}

func (d *Dialer) digestAt(ctx context.Context, node *hdfspb.Node, placed *hdfspb.PlacedBlock, composite bool) (Digest, error) {
	c, err := d.dial(ctx, d.Address(node, node.GetAddress().GetTransferPort()), placed.GetToken(), d.Timeout)
	if err != nil {
		return Digest{}, err
	}
	defer c.Close()
	method, size := uint32(digestMD5), md5.Size
	if composite {
		method, size = digestCRC, crc32.Size
	}
	var reply hdfspb.Reply
	if err = c.send([]byte{0, transferVersion, opDigest}, &hdfspb.DigestRequest{
		Access: &hdfspb.Access{Block: placed.GetBlock(), Token: placed.GetToken()}, Options: &hdfspb.DigestOptions{Method: &method},
	}); err == nil {
		err = c.receive(&reply)
	}
	digest := reply.GetDigest()
	switch {
	case err != nil:
		return Digest{}, err
	case reply.GetStatus() != 0:
		return Digest{}, fmt.Errorf("it gave no checksum (status %d) %s", reply.GetStatus(), reply.GetProblem())
	case len(digest.GetSum()) != size:
		return Digest{}, fmt.Errorf("it gave a checksum of %d bytes, not %d; COMPOSITE_CRC needs Hadoop 3.1", len(digest.GetSum()), size)
	}
	return Digest{Checksum{digest.GetType(), int(digest.GetChunkSize())}, digest.GetChunks(), digest.GetSum()}, nil
}

// Name is the type's value of dfs.checksum.type, or "" if it has no CRCs.
func (c Checksum) Name() string { return map[uint32]string{1: "CRC32", 2: "CRC32C"}[c.Type] }

// Join returns the CRC of two runs of bytes from the CRC of each. That is first times x to the power of
// the second's length in bits, plus second, modulo the polynomial. The highest bit stands for 1.
func (c Checksum) Join(first, second uint32, secondLength int64) uint32 {
	polynomial := uint32(crc32.Castagnoli)
	if c.table() == crc32.IEEETable {
		polynomial = crc32.IEEE
	}
	multiply := func(a, b uint32) (product uint32) {
		for ; a != 0; a, b = a<<1, b>>1^polynomial*(b&1) {
			product ^= b * (a >> 31)
		}
		return product
	}
	for power := uint32(1 << (31 - 8)); secondLength > 0; power, secondLength = multiply(power, power), secondLength>>1 {
		if secondLength&1 != 0 {
			first = multiply(first, power)
		}
	}
	return first ^ second
}
