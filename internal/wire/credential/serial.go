package credential

// input reads what Java's DataOutput and ObjectOutput wrote. After a fault it is bad, and gives zeros.
type input struct {
	rest    []byte
	bad     bool
	handles []item // what a later part of an object may refer back to
}

func (in *input) take(n uint64) []byte {
	if in.bad = in.bad || n > uint64(len(in.rest)); in.bad {
		return nil
	}
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *input) number(size uint64) (n uint64) {
	for _, b := range in.take(size) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (in *input) text() string  { return string(in.take(in.number(2))) }
func (in *input) block() []byte { return in.take(in.number(4)) }

func (in *input) expect(size, want uint64) {
	if in.number(size) != want {
		in.bad = true
	}
}

// The marks of Java's object serialization.
const (
	streamStart = 0xaced0005
	firstHandle = 0x7e0000

	nullMark      = 0x70
	referenceMark = 0x71
	classMark     = 0x72
	objectMark    = 0x73
	stringMark    = 0x74
	arrayMark     = 0x75
	endMark       = 0x78

	maxDepth, maxHandles, maxFields = 8, 64, 16
)

// item is a string or an array of bytes, or else a class with the names of its fields, its parents' first.
type item struct {
	bytes  []byte
	fields []string
}

// object reads a stream of one object whose fields are all strings or arrays of bytes.
func (in *input) object() map[string][]byte {
	in.expect(4, streamStart)
	in.expect(1, objectMark)
	in.handles = nil
	class := in.item(0)
	in.remember(item{})
	fields := map[string][]byte{}
	for _, name := range class.fields {
		fields[name] = in.item(0).bytes
	}
	return fields
}

func (in *input) item(depth int) item {
	in.bad = in.bad || depth > maxDepth || len(in.handles) > maxHandles
	switch in.number(1) {
	case nullMark:
		return item{}
	case referenceMark:
		if at := in.number(4) - firstHandle; at < uint64(len(in.handles)) {
			return in.handles[at]
		}
	case stringMark:
		return in.remember(item{bytes: []byte(in.text())})
	case arrayMark:
		in.item(depth + 1) // its class
		return in.remember(item{bytes: in.block()})
	case classMark:
		return in.class(depth)
	}
	in.bad = true
	return item{}
}

func (in *input) class(depth int) item {
	in.text()
	in.take(8 + 1) // its version and flags
	at := len(in.handles)
	in.remember(item{})
	var own []string
	for n := in.number(2); n > 0 && !in.bad; n-- {
		if kind := in.number(1); kind != 'L' && kind != '[' || n > maxFields {
			in.bad = true
		}
		own = append(own, in.text())
		in.item(depth + 1) // the name of its type
	}
	in.expect(1, endMark)
	class := item{fields: append(append([]string(nil), in.item(depth+1).fields...), own...)}
	in.handles[at] = class
	return class
}

func (in *input) remember(it item) item {
	in.handles = append(in.handles, it)
	return it
}
