package token

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"bobbin/internal/wire/hadooppb"
)

const (
	magic = "HDTS"
	// maxFileSize is far above real use: a token takes about 200 bytes.
	maxFileSize = 16 << 20
)

// Credentials are tokens and secret keys, each under an alias. The zero value is empty and usable.
type Credentials struct {
	Tokens  map[string]Token
	Secrets map[string][]byte
}

func (c Credentials) String() string {
	return fmt.Sprintf("%d tokens and %d secrets", len(c.Tokens), len(c.Secrets))
}

// GoString keeps secrets out of %#v.
func (c Credentials) GoString() string { return c.String() }

// LogValue keeps secrets out of structured logs.
func (c Credentials) LogValue() slog.Value { return slog.StringValue(c.String()) }

// Add stores t under its service, the alias by which Hadoop looks for it.
func (c *Credentials) Add(t Token) {
	c.Merge(Credentials{Tokens: map[string]Token{t.Service: t}})
}

// Merge copies the entries of other into c, replacing those with the same alias.
func (c *Credentials) Merge(other Credentials) {
	if c.Tokens == nil {
		c.Tokens = map[string]Token{}
	}
	if c.Secrets == nil {
		c.Secrets = map[string][]byte{}
	}
	maps.Copy(c.Tokens, other.Tokens)
	maps.Copy(c.Secrets, other.Secrets)
}

// Without returns a copy of c that has no token of the given kinds.
func (c Credentials) Without(kinds ...string) Credentials {
	var kept Credentials
	kept.Merge(c)
	maps.DeleteFunc(kept.Tokens, func(_ string, t Token) bool { return slices.Contains(kinds, t.Kind) })
	return kept
}

// OfKind returns the tokens of one kind in the order of their aliases.
func (c Credentials) OfKind(kind string) []Token {
	var found []Token
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		if t := c.Tokens[alias]; t.Kind == kind {
			found = append(found, t)
		}
	}
	return found
}

// Marshal returns the content of a token file.
func (c Credentials) Marshal() []byte {
	b := appendCount([]byte(magic+"\x00"), len(c.Tokens))
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		b = append(appendField(b, []byte(alias)), c.Tokens[alias].MarshalWritable()...)
	}
	b = appendCount(b, len(c.Secrets))
	for _, alias := range slices.Sorted(maps.Keys(c.Secrets)) {
		b = appendField(appendField(b, []byte(alias)), c.Secrets[alias])
	}
	return b
}

// ReadFile reads a token file.
func ReadFile(path string) (Credentials, error) {
	f, err := os.Open(path)
	if err != nil {
		return Credentials{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return Credentials{}, err
	}
	c, err := Parse(data)
	if err != nil {
		return Credentials{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Parse reads the content of a token file.
func Parse(data []byte) (Credentials, error) {
	body, ok := bytes.CutPrefix(data, []byte(magic))
	switch {
	case len(data) == 0:
		return Credentials{}, errors.New("the token file is empty")
	case len(data) > maxFileSize:
		return Credentials{}, fmt.Errorf("the token file is larger than the limit of %d MiB", maxFileSize>>20)
	case !ok || len(body) == 0:
		return Credentials{}, errors.New("not a Hadoop token file")
	}
	c := Credentials{Tokens: map[string]Token{}, Secrets: map[string][]byte{}}
	var err error
	switch body[0] {
	case 0:
		err = c.parseWritable(body[1:])
	case 1:
		err = c.parseProtobuf(body[1:])
	default:
		err = fmt.Errorf("the token file has format %d; only 0 and 1 are known", body[0])
	}
	if err != nil {
		return Credentials{}, err
	}
	return c, nil
}

func (c Credentials) parseWritable(data []byte) error {
	d := decoder{rest: data}
	for n := d.count(); n > 0 && d.err == nil; n-- {
		alias := string(d.field())
		c.Tokens[alias] = d.token()
	}
	for n := d.count(); n > 0 && d.err == nil; n-- {
		alias := string(d.field())
		c.Secrets[alias] = d.field()
	}
	return d.err
}

func (c Credentials) parseProtobuf(data []byte) error {
	var p hadooppb.Credentials
	body, n := protowire.ConsumeBytes(data)
	if n < 0 || proto.Unmarshal(body, &p) != nil {
		return errDamaged
	}
	for _, e := range p.Tokens {
		c.Tokens[e.GetAlias()] = FromProto(e.Token)
	}
	for _, e := range p.Secrets {
		c.Secrets[e.GetAlias()] = e.Secret
	}
	return nil
}
