package kerberos

import (
	"bytes"
	"crypto/rand"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// The two tokens that establish a context (RFC 4121, section 4.1) are
//
//	60 | DER length | the mechanism's OID | 01 00 and an AP-REQ, or 02 00 and an AP-REP
const (
	mechanismOID  = "\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02"
	requestPrefix = mechanismOID + "\x01\x00"
	replyPrefix   = mechanismOID + "\x02\x00"
)

var errImpostor = errors.New("the server did not prove that it holds the service's Kerberos key")

// A Context is the initiator's side of a GSS-API context with mutual authentication. After Accept,
// one goroutine may wrap while another unwraps.
type Context struct {
	initial       []byte
	sessionKey    types.EncryptionKey
	authenticator types.Authenticator

	key            types.EncryptionKey // protects messages
	cipher         etype.EType
	keyFlag        byte // says in each token whose key it is
	sent, received uint64
}

func newContext(t ticket) (*Context, error) {
	authenticator, err := t.authenticator()
	if err != nil {
		return nil, err
	}
	c := &Context{sessionKey: t.key, key: t.key, sent: uint64(authenticator.SeqNumber)}
	// RC4 and 3DES have token formats of their own. A subkey lets us use AES's with any ticket.
	if !slices.Contains(aes, t.key.KeyType) {
		c.key = types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: make([]byte, 16)}
		rand.Read(c.key.KeyValue)
		authenticator.SubKey = c.key
	}
	// The "checksum" is the length of the channel bindings' hash, no hash, and the wanted services.
	const services = gssapi.ContextFlagMutual | gssapi.ContextFlagSequence | gssapi.ContextFlagConf | gssapi.ContextFlagInteg
	options := binary.LittleEndian.AppendUint32(append([]byte{16, 0, 0, 0}, make([]byte, 16)...), services)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: options}
	c.authenticator = authenticator

	request, err := t.present(authenticator, keyusage.AP_REQ_AUTHENTICATOR)
	if err != nil {
		return nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	encoded, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	c.initial, err = asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: append([]byte(requestPrefix), encoded...)})
	return c, err
}

// InitialToken returns what to send first.
func (c *Context) InitialToken() []byte { return c.initial }

// Accept checks the service's answer to the initial token.
func (c *Context) Accept(token []byte) error {
	var outer asn1.RawValue
	if _, err := asn1.Unmarshal(token, &outer); err != nil {
		return errImpostor
	}
	var reply messages.APRep
	encoded, ok := bytes.CutPrefix(outer.Bytes, []byte(replyPrefix))
	if !ok || decode(&reply, encoded) != nil {
		return errImpostor
	}
	var secret messages.EncAPRepPart
	plain, err := decrypt(c.sessionKey, reply.EncPart.Cipher, keyusage.AP_REP_ENCPART)
	if err != nil || decode(&secret, plain) != nil ||
		secret.CTime.Unix() != c.authenticator.CTime.Unix() || secret.Cusec != c.authenticator.Cusec {
		return errImpostor
	}
	if len(secret.Subkey.KeyValue) > 0 {
		c.key, c.keyFlag = secret.Subkey, flagAcceptorKey
	}
	if !slices.Contains(aes, c.key.KeyType) {
		return errors.New("the server insists on a key that is not AES: have its principal given AES keys")
	}
	c.received = uint64(uint32(secret.SequenceNumber))
	c.cipher, err = cipherFor(c.key)
	return err
}
