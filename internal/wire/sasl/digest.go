package sasl

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxChallenge is the limit that RFC 2831 sets.
const maxChallenge = 2048

var qopNames = map[Level]string{Authentication: "auth", Integrity: "auth-int", Privacy: "auth-conf"}

type digest struct {
	user, password, uri, clientNonce string
	wanted                           []Level

	// Set by Step.
	nonce      string
	level      Level
	maxBuffer  int
	sessionKey []byte // H(A1) in RFC 2831
}

// NewDigest returns DIGEST-MD5 (RFC 2831) for a token's identifier and password. The uri is
// "service/host" as the server named them.
func NewDigest(identifier, password []byte, uri string, wanted []Level) Mechanism {
	return NewDigestFor(base64.StdEncoding.EncodeToString(identifier), password, uri, wanted)
}

// NewDigestFor is NewDigest with a user name that is sent as it is.
func NewDigestFor(user string, password []byte, uri string, wanted []Level) Mechanism {
	return &digest{
		user:        user,
		password:    base64.StdEncoding.EncodeToString(password),
		uri:         uri,
		clientNonce: rand.Text(),
		wanted:      wanted,
	}
}

func (d *digest) Step(challenge []byte) ([]byte, error) {
	if d.sessionKey != nil {
		return nil, errors.New("the server sent a second DIGEST-MD5 challenge")
	}
	fields, err := parseDirectives(challenge)
	if err != nil {
		return nil, err
	}
	if err := d.negotiate(fields); err != nil {
		return nil, err
	}
	realm := fields["realm"]
	secret := md5Of(d.user + ":" + realm + ":" + d.password)
	d.sessionKey = md5Of(string(secret) + ":" + d.nonce + ":" + d.clientNonce)

	reply := fmt.Appendf(nil, "charset=utf-8,username=%s,realm=%s,nonce=%s,nc=00000001,cnonce=%s,digest-uri=%s,maxbuf=%d,response=%s,qop=%s",
		quote(d.user), quote(realm), quote(d.nonce), quote(d.clientNonce), quote(d.uri), bufferSize, d.proof("AUTHENTICATE"), qopNames[d.level])
	if d.level == Privacy {
		reply = append(reply, `,cipher="rc4"`...)
	}
	return reply, nil
}

func (d *digest) negotiate(fields map[string]string) (err error) {
	if d.nonce = fields["nonce"]; d.nonce == "" {
		return errors.New("the DIGEST-MD5 challenge has no nonce")
	}
	var offered []Level
	for _, l := range levels {
		if listHas(fields["qop"], qopNames[l]) || l == Authentication && fields["qop"] == "" {
			offered = append(offered, l)
		}
	}
	if d.level, err = choose(d.wanted, offered); err != nil {
		return err
	}
	if d.level == Privacy && !listHas(fields["cipher"], "rc4") {
		return fmt.Errorf("the server offers the DIGEST-MD5 ciphers %q, and bobbin has only rc4: allow it in the server's JVM", fields["cipher"])
	}
	d.maxBuffer = bufferSize
	if text, ok := fields["maxbuf"]; ok {
		if d.maxBuffer, err = strconv.Atoi(text); err != nil || d.maxBuffer < minBufferSize {
			return fmt.Errorf("the DIGEST-MD5 challenge has the unusable buffer size %q", text)
		}
	}
	return nil
}

func (d *digest) Finish(data []byte) (Layer, error) {
	fields, err := parseDirectives(data)
	if err != nil {
		return nil, err
	}
	if d.sessionKey == nil || subtle.ConstantTimeCompare([]byte(fields["rspauth"]), []byte(d.proof(""))) != 1 {
		return nil, errors.New("the server did not prove that it knows the token")
	}
	if d.level == Authentication {
		return nil, nil
	}
	return &digestLayer{
		out:        newDirection(d.sessionKey, "client-to-server", d.level),
		in:         newDirection(d.sessionKey, "server-to-client", d.level),
		maxMessage: d.maxBuffer - macSize - trailerSize,
	}, nil
}

// proof is the client's response value for the method "AUTHENTICATE", and the server's for "".
func (d *digest) proof(method string) string {
	a2 := method + ":" + d.uri
	if d.level != Authentication {
		a2 += ":" + strings.Repeat("0", 32)
	}
	return hex.EncodeToString(md5Of(fmt.Sprintf("%x:%s:00000001:%s:%s:%x", d.sessionKey, d.nonce, d.clientNonce, qopNames[d.level], md5Of(a2))))
}

func md5Of(text string) []byte {
	sum := md5.Sum([]byte(text))
	return sum[:]
}

func listHas(list, item string) bool {
	return slices.Contains(strings.Fields(strings.ReplaceAll(list, ",", " ")), item)
}

func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// parseDirectives reads a list such as: a=b,c="d,\"e\"".
func parseDirectives(data []byte) (map[string]string, error) {
	if len(data) > maxChallenge {
		return nil, fmt.Errorf("the DIGEST-MD5 challenge is longer than %d bytes", maxChallenge)
	}
	fields := map[string]string{}
	var item []byte
	flush := func() {
		if name, value, ok := strings.Cut(string(item), "="); ok {
			fields[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
		}
		item = item[:0]
	}
	var quoted, escaped bool
	for _, c := range data {
		switch {
		case escaped:
			item, escaped = append(item, c), false
		case quoted && c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			flush()
		default:
			item = append(item, c)
		}
	}
	if quoted {
		return nil, errors.New("the DIGEST-MD5 challenge ends inside a quoted string")
	}
	flush()
	return fields, nil
}
