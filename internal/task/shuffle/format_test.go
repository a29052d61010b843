package shuffle

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The expected values in this file were made by Hadoop's own classes.

func TestSign(t *testing.T) {
	hash := sign(testSecret, "13562/mapOutput?job=job_1_0001&reduce=0&map=attempt_1_0001_m_000000_0")
	if reply := sign(testSecret, hash); hash != "h7JhRRGIi2BtCiSfabak5CPLuLM=" || reply != "mI8W83sxzAODfk6Kcf4Eiy3y/G0=" {
		t.Errorf("got %s and %s", hash, reply)
	}
}

const (
	javaPayload = "\x02\x03\x01a\x02bc\xff\xff"
	javaReply   = "\x25attempt_1766678400000_0002_m_000000_0\x0d\x09\x00" + javaPayload + "\x3c\xf7\xe7\xee"
)

func TestFilesMatchIFileAndSpillRecord(t *testing.T) {
	dir := t.TempDir()
	writeOutput(t, dir, javaPayload, "\xff\xff")
	data, err := os.ReadFile(filepath.Join(dir, dataName))
	check(t, err)
	index, err := os.ReadFile(filepath.Join(dir, indexName))
	check(t, err)
	if got := hex.EncodeToString(data); got != "02030161026263ffff3cf7e7ee"+"ffffffff0000" {
		t.Errorf("data %s", got)
	}
	if got := hex.EncodeToString(index); len(index) != 56 || got[96:] != "000000000f89c55c" {
		t.Errorf("index %s", got)
	}
}

func TestReplyMatchesShuffleHeader(t *testing.T) {
	r := newReducer()
	_, err := readReply(t.Context(), bufio.NewReader(bytes.NewBufferString(javaReply)), int64(len(javaReply)), 0, []*Location{{Attempt: mapAttempt(0, 0)}}, r)
	if err != nil || r.got[0] != javaPayload {
		t.Errorf("got %q, %v", r.got[0], err)
	}
}

func TestNothingHasAFinalNameBeforeCommit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "output", "attempt")
	w := Create([]string{dir}, 0, nil)
	w.Begin()
	_, err := w.Write(make([]byte, 2*writeSize))
	check(t, err)
	check(t, w.End())
	for _, name := range []string{dataName, indexName} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			t.Errorf("%s exists", name)
		}
	}
	w.Discard()
	if _, err := os.Stat(dir); err == nil {
		t.Error("Discard left the folder")
	}
}

// FuzzReply checks that whatever a sink keeps was in the reply, followed by its checksum.
func FuzzReply(f *testing.F) {
	f.Add([]byte(javaReply + "\x25" + mapAttempt(1, 0).String() + "\x04\x00\x00\x00\x00\x00\x00"))
	f.Add([]byte("\x25" + mapAttempt(0, 0).String() + "\x88\x7f\xff\xff\xff\xff\xff\xff\xff\x88\x7f\xff\xff\xff\xff\xff\xff\xfb\x00"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		r, asked := newReducer(), []*Location{{Attempt: mapAttempt(0, 0)}, {Attempt: mapAttempt(1, 0)}}
		n, err := readReply(t.Context(), bufio.NewReaderSize(bytes.NewReader(reply), 16), int64(len(reply)), 0, asked, r)
		if (err == nil) != (n == len(asked)) {
			t.Fatalf("%d delivered, with error %v", n, err)
		}
		for index, payload := range r.got {
			stored := binary.BigEndian.AppendUint32([]byte(payload), crc32.ChecksumIEEE([]byte(payload)))
			if index >= n || !bytes.Contains(reply, stored) {
				t.Fatalf("kept %q for map %d", payload, index)
			}
		}
	})
}

// FuzzIndex tries each input as it is, and with a checksum that lets it through.
func FuzzIndex(f *testing.F) {
	good := encodeIndex([]extent{{0, 9}, {13, 0}})
	f.Add(good)
	f.Add(good[:len(good)-indexTrailerSize])
	f.Fuzz(func(t *testing.T, b []byte) {
		for _, index := range [][]byte{b, binary.BigEndian.AppendUint64(slices.Clone(b), uint64(crc32.ChecksumIEEE(b)))} {
			extents, err := decodeIndex(index)
			if err != nil {
				continue
			}
			if !bytes.Equal(encodeIndex(extents), index) {
				t.Fatalf("%v does not encode as it was read", extents)
			}
			if slices.ContainsFunc(extents, func(e extent) bool { return e.offset < 0 || e.size < 0 || e.offset+e.size < 0 }) {
				t.Fatalf("accepted %v", extents)
			}
		}
	})
}
