package token

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

// Both hold the token (i, secret, k, s) under the alias a. Hadoop 3.4.2 wrote the first.
const (
	writableFile = "4844545300010161016906736563726574016b017300"
	protobufFile = "4844545301180a160a016112110a016912067365637265741a016b220173"
)

func unhex(text string) []byte {
	data, _ := hex.DecodeString(text)
	return data
}

func TestBothFormatsAreReadAndTheFirstIsWritten(t *testing.T) {
	for _, file := range []string{writableFile, protobufFile} {
		c, err := Parse(unhex(file))
		if got := hex.EncodeToString(c.Marshal()); err != nil || got != writableFile {
			t.Errorf("%s became %s, %v", file, got, err)
		}
		for size := range len(file) / 2 {
			if _, err := Parse(unhex(file)[:size]); err == nil {
				t.Errorf("%s cut to %d bytes was accepted", file, size)
			}
		}
	}
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	tok := Token{Password: []byte("hush"), Kind: "kind", Service: "service"}
	c := Credentials{Secrets: map[string][]byte{"key": []byte("hush")}}
	c.Add(tok)
	var out strings.Builder
	for _, value := range []any{tok, &tok, c, c.Tokens} {
		fmt.Fprintf(&out, "%v %+v %#v %s\n", value, value, value, value)
	}
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "token", tok, "all", c)
	for _, spelling := range []string{"hush", "104 117", "0x68", "aHVzaA"} {
		if strings.Contains(out.String(), spelling) {
			t.Errorf("the secret shows in %s", &out)
		}
	}
}

func TestWithoutLeavesTheOriginal(t *testing.T) {
	var c Credentials
	c.Add(Token{Kind: KindMaster, Service: "rm"})
	c.Add(Token{Kind: KindHDFS, Service: "nn"})
	if kept := c.Without(KindMaster); len(kept.Tokens) != 1 || len(kept.OfKind(KindHDFS)) != 1 || len(c.Tokens) != 2 {
		t.Errorf("%v of %v are left", kept, c)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(unhex(writableFile))
	f.Add(unhex(protobufFile))
	f.Add(Credentials{Tokens: map[string]Token{"": {Kind: KindRM, Identifier: []byte("\x00\x01a")}}, Secrets: map[string][]byte{"s": make([]byte, 300)}}.Marshal())
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse(data)
		if err != nil {
			return
		}
		for _, tok := range c.Tokens {
			tok.Owner()
		}
		if again, err := Parse(c.Marshal()); err != nil || !bytes.Equal(again.Marshal(), c.Marshal()) {
			t.Errorf("%x does not survive being written: %v", data, err)
		}
	})
}
