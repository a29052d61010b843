package bzip2

import "slices"

const (
	maxBlock     = 900_000 // before runs are expanded, which can make it 52 times as long
	maxTables    = 6
	groupSymbols = 50 // how many symbols one selector covers
)

// A blockDecoder keeps its buffers from block to block.
type blockDecoder struct {
	tables    [maxTables]huffman
	selectors []uint8
	links     []uint32 // the last column of the sorted rotations, then next<<8 | byte
	runs      []byte
	plain     []byte
}

// decode reads a block from the field after its CRC.
func (d *blockDecoder) decode(in *bitReader) ([]byte, error) {
	randomised := in.read(1) == 1
	origin := uint32(in.read(24))
	var storage [256]byte
	alphabet := readAlphabet(in, storage[:0])
	if len(alphabet) == 0 {
		return nil, corrupt("a block uses no bytes")
	}
	if err := d.readTables(in, len(alphabet)+2); err != nil {
		return nil, err
	}
	if err := d.readSymbols(in, alphabet); err != nil {
		return nil, err
	}
	if int(origin) >= len(d.links) {
		return nil, corrupt("a block's origin lies outside it")
	}
	d.unsort(origin)
	if randomised {
		derandomise(d.runs)
	}
	d.plain = expandRuns(d.plain[:0], d.runs)
	return d.plain, nil
}

func readAlphabet(in *bitReader, alphabet []byte) []byte {
	rows := in.read(16)
	for row := range 16 {
		for column := 0; column < 16 && rows<<row&0x8000 != 0; column++ {
			if in.read(1) == 1 {
				alphabet = append(alphabet, byte(16*row+column))
			}
		}
	}
	return alphabet
}

func moveToFront(list []byte, i int) byte {
	b := list[i]
	copy(list[1:i+1], list)
	list[0] = b
	return b
}

func (d *blockDecoder) readTables(in *bitReader, symbols int) error {
	tables := int(in.read(3))
	if tables < 2 || tables > maxTables {
		return corrupt("the number of tables is out of range")
	}
	recent := []byte{0, 1, 2, 3, 4, 5}
	d.selectors = d.selectors[:0]
	for range in.read(15) {
		i := 0
		for in.read(1) == 1 {
			if i++; i == tables {
				return corrupt("a selector names no table")
			}
		}
		d.selectors = append(d.selectors, moveToFront(recent, i))
	}
	for i := range tables {
		if err := d.tables[i].read(in, symbols); err != nil {
			return err
		}
	}
	return nil
}

// readSymbols undoes the move-to-front coding. Symbols 0 and 1 are the digits
// of a count of repeats, and the last symbol ends the block.
func (d *blockDecoder) readSymbols(in *bitReader, recent []byte) error {
	d.links = d.links[:0]
	repeats, weight := 0, 1
	for _, selector := range d.selectors {
		table := &d.tables[selector]
		for range groupSymbols {
			symbol := table.decode(in)
			if symbol < 0 || len(d.links)+repeats > maxBlock {
				return corrupt("a block has a bad code or is too long")
			}
			if symbol < 2 {
				repeats, weight = repeats+weight<<symbol, 2*weight
				continue
			}
			for weight = 1; repeats > 0; repeats-- {
				d.links = append(d.links, uint32(recent[0]))
			}
			if symbol > len(recent) {
				return nil
			}
			d.links = append(d.links, uint32(moveToFront(recent, symbol-1)))
		}
	}
	return corrupt("a block has no end")
}

// unsort inverts the Burrows-Wheeler transform.
func (d *blockDecoder) unsort(origin uint32) {
	links := d.links
	var next [256]uint32
	for _, b := range links {
		next[byte(b)]++
	}
	sum := uint32(0)
	for b, count := range next {
		next[b], sum = sum, sum+count
	}
	for i, link := range links {
		links[next[byte(link)]] |= uint32(i) << 8
		next[byte(link)]++
	}
	runs := slices.Grow(d.runs[:0], len(links))[:len(links)]
	link := links[origin]
	for i := range runs {
		link = links[link>>8]
		runs[i] = byte(link)
	}
	d.runs = runs
}

// expandRuns reads the byte after four equal ones as a count of more.
func expandRuns(dst, runs []byte) []byte {
	copied := 0
	for i := 0; i+4 < len(runs); i++ {
		if b := runs[i]; b == runs[i+1] && b == runs[i+2] && b == runs[i+3] {
			dst = append(dst, runs[copied:i+4]...)
			for range runs[i+4] {
				dst = append(dst, b)
			}
			i += 4
			copied = i + 1
		}
	}
	return append(dst, runs[copied:]...)
}
