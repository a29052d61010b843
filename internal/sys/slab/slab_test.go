package slab

import "testing"

func TestGrowKeepsTheStart(t *testing.T) {
	var s Slab
	defer s.Free()
	if err := s.Grow(4, 0); err != nil {
		t.Fatal(err)
	}
	copy(s.Bytes, "abcd")
	if err := s.Grow(1<<20, 3); err != nil || len(s.Bytes) != 1<<20 || string(s.Bytes[:4]) != "abc\x00" {
		t.Errorf("got %q, %v", s.Bytes[:4], err)
	}
}

func TestPoolReusesOnlyTheSameSize(t *testing.T) {
	var pool Pool
	for _, step := range []struct {
		size int
		want byte
	}{{100, 0}, {100, 1}, {50, 0}} {
		s, err := pool.Get(step.size)
		if err != nil || len(s.Bytes) != step.size || s.Bytes[0] != step.want {
			t.Fatalf("size %d: got %v, %v", step.size, s.Bytes, err)
		}
		s.Bytes[0] = 1
		pool.Put(&s)
	}
}
