package shuffle

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestSmallOutputsStayInMemoryUntilTheShelfIsFull(t *testing.T) {
	const small = writeSize / 2
	f, root := newTestFetcher(t), t.TempDir()
	f.Shelf = new(Shelf)
	payloads := []string{"", strings.Repeat("large", writeSize)}
	for i := range shelfSize/small + 5 {
		payloads = append(payloads, strconv.Itoa(i)+strings.Repeat("s", small))
	}
	r, inMemory := newReducer(), 0
	for i, payload := range payloads {
		dir := OutputDir(root, mapAttempt(i, 0))
		writeWithShelf(t, dir, f.Shelf, "another reducer's", payload)
		r.tell(Location{Attempt: mapAttempt(i, 0), Dir: dir})
		if _, err := os.Stat(dir); err != nil {
			inMemory += len(payload)
		}
	}
	if inMemory > shelfSize || inMemory < shelfSize-2*small {
		t.Errorf("%d bytes have no files, with a shelf of %d", inMemory, shelfSize)
	}
	r.expect(t, f, payloads...)
}

func TestOutputOnTheShelfIsStillChecked(t *testing.T) {
	f, dir := newTestFetcher(t), OutputDir(t.TempDir(), mapAttempt(0, 0))
	f.Shelf = new(Shelf)
	writeWithShelf(t, dir, f.Shelf, "", "payload")
	output, _ := f.Shelf.get(dir)
	output.data[checksumSize] ^= 1
	mentions(t, firstComplaint(t, f, Location{Dir: dir}), "checksum")
}
