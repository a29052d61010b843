package namenode

import (
	"bytes"
	"io"
	"os"
)

// A blockCopy holds the bytes of the block being written, so that losing all its replicas does not
// lose the file. That is common: a DataNode that was stopped without notice refuses to go on with a
// block. The first packet, which is all of a small file, stays in memory.
type blockCopy struct {
	dir   string // for the rest; "" is the system's temporary folder
	first []byte
	rest  *os.File
	size  int64 // of this block's bytes in rest
	err   error // why the copy is not whole, which matters only if it is needed
}

func (c *blockCopy) add(data []byte) {
	if len(c.first) == 0 {
		c.first = append(c.first, data...)
		return
	}
	if c.rest == nil && c.err == nil {
		if c.rest, c.err = os.CreateTemp(c.dir, ".bobbin-block-"); c.err == nil {
			_ = os.Remove(c.rest.Name()) // Windows refuses until it is closed
		}
	}
	if c.err == nil {
		_, c.err = c.rest.WriteAt(data, c.size)
		c.size += int64(len(data))
	}
	if c.err != nil {
		c.close() // a full disk gets its space back
	}
}

func (c *blockCopy) reader() io.Reader {
	return io.MultiReader(bytes.NewReader(c.first), io.NewSectionReader(c.rest, 0, c.size))
}

// reset is for the next block.
func (c *blockCopy) reset() { c.first, c.size, c.err = c.first[:0], 0, nil }

func (c *blockCopy) close() {
	if c.rest != nil {
		c.rest.Close()
		_ = os.Remove(c.rest.Name())
		c.rest = nil
	}
}
