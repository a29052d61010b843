package kerberos

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// requestedLifetime is cut by the KDC to what its policy allows.
const requestedLifetime = 24 * time.Hour

var errWrongKey = errors.New("the KDC's reply cannot be decrypted")

func newRequest(kind int, server Principal, encryptionTypes []int32) messages.KDCReqFields {
	return messages.KDCReqFields{
		PVNO:    iana.PVNO,
		MsgType: kind,
		ReqBody: messages.KDCReqBody{
			KDCOptions: types.NewKrbFlags(),
			Realm:      server.Realm,
			SName:      server.wire(nametype.KRB_NT_SRV_HST),
			Till:       time.Now().UTC().Add(requestedLifetime),
			Nonce:      rand.IntN(math.MaxInt32),
			EType:      encryptionTypes,
		},
	}
}

type (
	encodable interface{ Marshal() ([]byte, error) }
	decodable interface{ Unmarshal([]byte) error }
)

// exchange sends a request to a realm's KDC. If the KDC says no, the error is a refusal.
func (c *Config) exchange(ctx context.Context, realm string, request encodable, reply decodable) error {
	data, err := request.Marshal()
	if err != nil {
		return err
	}
	if data, err = c.send(ctx, realm, data); err != nil {
		return err
	}
	if err := parseRefusal(data); err != nil {
		// A wrong clock has many symptoms, but every refusal tells the KDC's time.
		if r, _ := errors.AsType[refusal](err); r.code == errorSkew || time.Until(r.at).Abs() > c.maxSkew() {
			return skewError(time.Until(r.at))
		}
		return err
	}
	if decode(reply, data) != nil {
		return fmt.Errorf("the reply from the KDC of %s is not Kerberos: check the realm's kdc in %s", realm, c.source)
	}
	return nil
}

// openReply turns a KDC's reply into a ticket.
func openReply(reply *messages.KDCRepFields, request *messages.KDCReqFields, key types.EncryptionKey, usage uint32) (ticket, error) {
	var secret messages.EncKDCRepPart
	plain, err := decrypt(key, reply.EncPart.Cipher, usage)
	if err != nil || decode(&secret, plain) != nil {
		return ticket{}, errWrongKey
	}
	if secret.Nonce != request.ReqBody.Nonce {
		return ticket{}, errors.New("the KDC's reply belongs to another request")
	}
	encoded, err := reply.Ticket.Marshal()
	return ticket{
		client:  Principal{reply.CName.PrincipalNameString(), reply.CRealm},
		server:  Principal{secret.SName.PrincipalNameString(), secret.SRealm},
		key:     secret.Key,
		start:   secret.AuthTime,
		end:     secret.EndTime,
		encoded: encoded, renewUntil: secret.RenewTill,
	}, err
}

// present returns the AP-REQ that shows t with a fresh authenticator.
func (t ticket) present(authenticator types.Authenticator, usage uint32) (messages.APReq, error) {
	request := messages.APReq{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REQ, APOptions: types.NewKrbFlags()}
	if err := decode(&request.Ticket, t.encoded); err != nil {
		return request, fmt.Errorf("the ticket for %v is damaged: run kinit", t.server)
	}
	plain, err := authenticator.Marshal()
	if err != nil {
		return request, err
	}
	request.EncryptedAuthenticator, err = crypto.GetEncryptedData(plain, t.key, usage, 0)
	return request, err
}

func (t ticket) authenticator() (types.Authenticator, error) {
	return types.NewAuthenticator(t.client.Realm, t.client.wire(nametype.KRB_NT_PRINCIPAL))
}

// ask trades a ticket-granting ticket for a ticket for the service of that name in its realm. The
// KDC may answer with a referral: a ticket-granting ticket for a realm that is closer.
func (c *Config) ask(ctx context.Context, granting ticket, name string) (ticket, error) {
	return c.trade(ctx, granting, name, false)
}

// renew returns a ticket-granting ticket with a later end.
func (c *Config) renew(ctx context.Context, granting ticket) (ticket, error) {
	return c.trade(ctx, granting, granting.server.Name, true)
}

func (c *Config) trade(ctx context.Context, granting ticket, name string, renew bool) (ticket, error) {
	realm, _ := granting.server.grantsIn()
	request := messages.TGSReq{KDCReqFields: newRequest(msgtype.KRB_TGS_REQ, Principal{name, realm}, c.encryptionTypes("default_tgs_enctypes"))}
	options := []int{flags.Canonicalize}
	if renew { // MIT's KDC makes the new ticket renewable only if asked
		options, request.ReqBody.RTime = []int{flags.Renew, flags.Renewable}, granting.renewUntil.UTC()
	}
	types.SetFlags(&request.ReqBody.KDCOptions, options)
	proof, err := granting.sign(&request.ReqBody)
	if err != nil {
		return ticket{}, err
	}
	request.PAData = types.PADataSequence{{PADataType: patype.PA_TGS_REQ, PADataValue: proof}}
	var reply messages.TGSRep
	if err := c.exchange(ctx, realm, &request, &reply); err != nil {
		return ticket{}, err
	}
	return openReply(&reply.KDCRepFields, &request.KDCReqFields, granting.key, keyusage.TGS_REP_ENCPART_SESSION_KEY)
}

// sign is done here because gokrb5 puts the ticket's realm for the client's, which fails from the
// second foreign realm on.
func (t ticket) sign(body *messages.KDCReqBody) ([]byte, error) {
	cipher, err := cipherFor(t.key)
	if err != nil {
		return nil, err
	}
	encoded, err := body.Marshal()
	if err != nil {
		return nil, err
	}
	sum, err := cipher.GetChecksumHash(t.key.KeyValue, encoded, keyusage.TGS_REQ_PA_TGS_REQ_AP_REQ_AUTHENTICATOR_CHKSUM)
	if err != nil {
		return nil, err
	}
	authenticator, err := t.authenticator()
	if err != nil {
		return nil, err
	}
	authenticator.Cksum = types.Checksum{CksumType: cipher.GetHashID(), Checksum: sum}
	request, err := t.present(authenticator, keyusage.TGS_REQ_PA_TGS_REQ_AP_REQ_AUTHENTICATOR)
	if err != nil {
		return nil, err
	}
	return request.Marshal()
}
