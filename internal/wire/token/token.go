// Package token holds Hadoop's security tokens and the files that carry them.
//
// With every string and byte string written as a vint length and then its bytes:
//
//	token:     identifier | password | kind | service
//	format 0:  "HDTS" 00 | vint n | n × (alias | token) | vint m | m × (alias | secret)
//	format 1:  "HDTS" 01 | protobuf varint length | hadooppb.Credentials
//
// Both formats are read. Format 0, which every release understands, is written.
package token

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"bobbin/internal/hadoop/writable"
	"bobbin/internal/wire/hadooppb"
)

// The kinds of token that bobbin handles.
const (
	KindHDFS     = "HDFS_DELEGATION_TOKEN"
	KindRM       = "RM_DELEGATION_TOKEN"
	KindHistory  = "MR_DELEGATION_TOKEN"
	KindWebHDFS  = "WEBHDFS delegation"
	KindSWebHDFS = "SWEBHDFS delegation"
	KindKMS      = "kms-dt"
	KindMaster   = "YARN_AM_RM_TOKEN"
)

// A Token proves an identity to one service. Printing or logging it shows only its kind and service.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

func (t Token) String() string { return fmt.Sprintf("%s for %s", t.Kind, t.Service) }

// GoString keeps the password out of %#v.
func (t Token) GoString() string { return t.String() }

// LogValue keeps the password out of structured logs.
func (t Token) LogValue() slog.Value { return slog.StringValue(t.String()) }

// MarshalWritable returns the token as Hadoop's Token.write stores it.
func (t Token) MarshalWritable() []byte {
	b := appendField(nil, t.Identifier)
	b = appendField(b, t.Password)
	b = appendField(b, []byte(t.Kind))
	return appendField(b, []byte(t.Service))
}

// ParseWritable is the inverse of MarshalWritable.
func ParseWritable(data []byte) (Token, error) {
	d := decoder{rest: data}
	t := d.token()
	return t, d.err
}

// Encode returns the token as text, as Token.encodeToUrlString does.
func (t Token) Encode() string { return base64.RawURLEncoding.EncodeToString(t.MarshalWritable()) }

// Decode is the inverse of Encode.
func Decode(text string) (Token, error) {
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return Token{}, err
	}
	return ParseWritable(data)
}

// Owner returns the user or principal for whom a delegation token acts, or "" for any other token.
func (t Token) Owner() string {
	if len(t.Identifier) == 0 {
		return ""
	}
	switch t.Kind {
	case KindRM, KindHDFS, KindWebHDFS, KindSWebHDFS, KindHistory:
	default:
		return ""
	}
	// AbstractDelegationTokenIdentifier opens with version 0; YARN's protobuf form cannot.
	if t.Identifier[0] == 0 {
		d := decoder{rest: t.Identifier[1:]}
		return string(d.field())
	}
	var id hadooppb.TokenOwner
	if proto.Unmarshal(t.Identifier, &id) != nil {
		return ""
	}
	return id.GetOwner()
}

// Lifetime is how long a delegation token can be renewed for, from its issue. It is 0 if that is not known.
func (t Token) Lifetime() time.Duration {
	if t.Kind == KindRM || len(t.Identifier) == 0 || t.Identifier[0] != 0 {
		return 0
	}
	d := decoder{rest: t.Identifier[1:]}
	_, _, _ = d.field(), d.field(), d.field() // AbstractDelegationTokenIdentifier's owner, renewer and real user
	issued, size := writable.VIntAt(d.rest)
	last, _ := writable.VIntAt(d.rest[size:])
	return time.Duration(min(max(last-issued, 0), math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}

// FromProto converts a token as it travels in calls.
func FromProto(p *hadooppb.Token) Token {
	return Token{Identifier: p.GetIdentifier(), Password: p.GetPassword(), Kind: p.GetKind(), Service: p.GetService()}
}

// Proto is the inverse of FromProto. It sets every field, because Hadoop requires them all.
func (t Token) Proto() *hadooppb.Token {
	return &hadooppb.Token{
		Identifier: append([]byte{}, t.Identifier...),
		Password:   append([]byte{}, t.Password...),
		Kind:       &t.Kind,
		Service:    &t.Service,
	}
}
