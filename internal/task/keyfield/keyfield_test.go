package keyfield

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustParse(t interface{ Fatal(...any) }, options, separator string) *Spec {
	s, err := Parse(options, separator)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *Spec) compare(a, b string) int {
	return bytes.Compare(s.AppendSortKey(nil, []byte(a)), s.AppendSortKey(nil, []byte(b)))
}

func TestOrder(t *testing.T) {
	// Each chain is keys with < or = between them.
	for _, test := range []struct{ options, separator, chain string }{
		{"-n", ",", "-10 < -9.5 < -9 < -0.01 < -0 = 0.0 = 0 < word < .5 = 0.50 < 07 < 7 < 10 < " + strings.Repeat("9", 200)},
		{"-n", ",", "+5 < 0 < 1,000 < 1 < 1e9 < 2"},
		{"-n", ",", "1.2.0 < 1.2.10 = 1.2.1 < 1.2.4 < 1.3.0"},
		{"-nr", ",", "10 < 9 < -1"},
		{"-rn", ",", "10 < 9"},
		{"-r", ",", "b < ab < a\x00 < a"},
		{"-k2,2n", ",", "z = y, < x,-5 < w,3"},
		{"-k 2,2r", ",", "x,b < x,a < x,,c < x"},
		{"-k1,1 -k2,2n -r", ",", "b,2 < b,10 < a,1"},
		{"-k1.2,1.4", ",", "za,a = ya,ab < xa,b"},
		{"-k1.4,1", ",", "a,zzzz < aa,yyy < aaa,x < aaaa,"},
		{"-k1.0", ",", "z < aa"},
		{"-k2,2", "::", "z::a::z < a::b::a"},
		{"-k3,3", "::", "a::b::za < a::b::ab"}, // the third field starts one byte late
	} {
		s, chain := mustParse(t, test.options, test.separator), strings.Split(test.chain, " ")
		for i := 0; i+2 < len(chain); i += 2 {
			if got, want := s.compare(chain[i], chain[i+2]), strings.Index("<=", chain[i+1])-1; got != want {
				t.Errorf("%s: %q against %q gives %d, want %d", test.options, chain[i], chain[i+2], got, want)
			}
		}
	}
}

func TestBadOptions(t *testing.T) {
	for _, options := range []string{"-k1,1g", "-kn", "-k1,", "-k1.", "-k1,2,3", "-k -1", "-k99999999999"} {
		if _, err := Parse(options, "\t"); err == nil {
			t.Errorf("%s was accepted", options)
		}
	}
}

func TestHash(t *testing.T) {
	for options, want := range map[string]int32{
		"-k1,1": 'a', "-k1,2": ('a'*31+',')*31 + 'b', "-k2,2 -k9 -k1,1nr": 'b'*31 + 'a', "-k3": -61*31 - 87, "-k1.0": 0, "-k2,1": 0,
	} {
		if got := mustParse(t, options, ",").Hash([]byte("a,b,é")); got != want {
			t.Errorf("%s: got %d, want %d", options, got, want)
		}
	}
}

// compareDirectly compares one part of two keys the slow and obvious way.
func compareDirectly(p part, a, b string) int {
	cut := func(key string) (text string, length int, found bool) {
		fields := strings.Split(key, ",")
		start := func(field int) int { return len(strings.Join(fields[:field], ",")) - len(fields[field-1]) }
		if p.beginField > len(fields) || start(p.beginField)+p.beginChar > len(key) {
			return "", 0, false
		}
		begin, end := start(p.beginField)+p.beginChar-1, len(key)
		if p.endField > 0 && p.endField <= len(fields) {
			end = min(end, start(p.endField)+cmp.Or(p.endChar, len(fields[p.endField-1])))
		}
		return key[begin:max(begin, end)], end - begin, true
	}
	textA, lengthA, foundA := cut(a)
	textB, lengthB, foundB := cut(b)
	var order int
	switch {
	case !foundA && !foundB:
	case !foundA:
		order = -1
	case !foundB:
		order = 1
	case p.numeric:
		x, _ := new(big.Rat).SetString(textA)
		y, _ := new(big.Rat).SetString(textB)
		order = x.Cmp(y)
	default:
		order = cmp.Or(strings.Compare(textA, textB), cmp.Compare(lengthA, lengthB))
	}
	if p.reverse {
		return -order
	}
	return order
}

func TestSortKeyAgreesWithDirectComparison(t *testing.T) {
	// The odd fields are numbers and the even ones are text.
	number := rapid.StringMatching(`-?(0|[1-9][019]{0,3}|[12]0{123,127})(\.[019]{0,3})?`)
	text := rapid.StringMatching(`[ab\x00\x01\x02\x03é]{0,3}`)
	option := rapid.StringMatching(`-k(1,1|3,3)nr?|-k[1-5](\.[1-4])?(,[1-5](\.[0-4])?)?r?`)
	rapid.Check(t, func(t *rapid.T) {
		s := mustParse(t, strings.Join(rapid.SliceOfN(option, 1, 3).Draw(t, "options"), " "), ",")
		keys := make([]string, 12)
		for i := range keys {
			fields := []string{number.Draw(t, "1"), text.Draw(t, "2"), number.Draw(t, "3"), text.Draw(t, "4")}
			keys[i] = strings.Join(fields[:rapid.IntRange(0, 4).Draw(t, "fields")], ",")
		}
		for _, a := range keys {
			for _, b := range keys {
				want := 0
				for _, p := range s.parts {
					want = cmp.Or(want, compareDirectly(p, a, b))
				}
				if got := s.compare(a, b); got != want {
					t.Fatalf("%q against %q gives %d, want %d", a, b, got, want)
				}
			}
		}
	})
}

func FuzzSpec(f *testing.F) {
	f.Add("-k2,2nr -k1.2,3.4", ",", "a,-1.50,b", "a,007x")
	f.Add("-k1.0 -k 3.0,2n", "::", "a::b:::c", "")
	f.Fuzz(func(t *testing.T, options, separator, a, b string) {
		s, err := Parse(options, separator)
		if err != nil || separator == "" {
			return
		}
		s.Hash([]byte(a))
		x, y := s.AppendSortKey(nil, []byte(a)), s.AppendSortKey(nil, []byte(b))
		if len(x) < len(y) && bytes.HasPrefix(y, x) {
			t.Errorf("sort key %x is a prefix of %x", x, y)
		}
		for i := range s.parts {
			s.parts[i].reverse = !s.parts[i].reverse
		}
		if got, want := s.compare(b, a), bytes.Compare(x, y); got != want {
			t.Errorf("reversing every part gives %d, want %d", got, want)
		}
	})
}

func TestNoAllocation(t *testing.T) {
	s, key, buffer := mustParse(t, "-k1,1r -k2,2n", "\t"), []byte("sensor\t-12.5"), make([]byte, 0, 64)
	if n := testing.AllocsPerRun(10, func() { s.AppendSortKey(buffer, key); s.Hash(key) }); n > 0 {
		t.Errorf("%v allocations for each key", n)
	}
}

func BenchmarkSortKey(b *testing.B) {
	keys := make([][]byte, 1024)
	for i := range keys {
		keys[i] = fmt.Appendf(nil, "sensor-%d\t%d", i%97, 1700000000+i*7919)
	}
	for _, options := range []string{"-k1,1", "-k1,1 -k2,2n", "-k2,2nr -k1,1r"} {
		b.Run(options, func(b *testing.B) {
			s, buffer := mustParse(b, options, "\t"), make([]byte, 0, 64)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				s.AppendSortKey(buffer, keys[i%len(keys)])
			}
		})
	}
}

func TestWholeFieldsAreFoundAsOthersAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := mustParse(t, rapid.StringMatching(`-k[1-4](,[0-4])?`).Draw(t, "options"), "\t")
		key, general := []byte(rapid.StringMatching("(a{0,20}\t?){0,5}").Draw(t, "key")), spec.parts[0]
		general.whole = false
		begin, end, found := spec.locate(key, &spec.parts[0])
		if wantBegin, wantEnd, want := spec.locate(key, &general); found != want || found && (begin != wantBegin || end != wantEnd) {
			t.Fatalf("got %d to %d, %v; want %d to %d, %v", begin, end, found, wantBegin, wantEnd, want)
		}
	})
}

// Digits are counted and packed eight at a time.
func TestLongNumbers(t *testing.T) {
	s, number := mustParse(t, "-n", ","), rapid.StringMatching(`-?[1-9][0-9]{7,19}`)
	rapid.Check(t, func(t *rapid.T) {
		a := number.Draw(t, "a")
		at := rapid.IntRange(2, len(a)-1).Draw(t, "at")
		near := a[:at] + rapid.StringMatching(`[0-9]`).Draw(t, "digit") + a[at+1:]
		for _, b := range []string{near, a[:at], number.Draw(t, "b")} {
			if got, want := s.compare(a, b), compareDirectly(s.parts[0], a, b); got != want {
				t.Fatalf("%s against %s gives %d, want %d", a, b, got, want)
			}
		}
	})
	for at := range 20 {
		for b := range 256 {
			text, want := bytes.Repeat([]byte{'9'}, 20), at
			if text[at] = byte(b); '0' <= b && b <= '9' {
				want = len(text)
			}
			if got := countDigits(text); got != want {
				t.Fatalf("%q has %d digits, not %d", text, want, got)
			}
		}
	}
}
