package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/iana/patype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A keytabSource gets ticket-granting tickets by logging in. It reads the file each time, so that
// keys can be rotated under a running job.
type keytabSource struct {
	config *Config
	path   string
	wanted Principal // may lack the realm, or be empty
}

func (s keytabSource) String() string { return "the keytab " + s.path }

// stale is true in the last fifth of a ticket's life, as in UserGroupInformation.
func (keytabSource) stale(t ticket) bool { return time.Until(t.end) < t.end.Sub(t.start)/5 }

func (s keytabSource) grantingTicket(ctx context.Context) (ticket, error) {
	client, keys, err := s.read()
	if err != nil {
		return ticket{}, err
	}
	t, err := s.config.logIn(ctx, client, keys)
	_, refused := errors.AsType[refusal](err)
	switch {
	case errors.Is(err, errWrongKey), isRefusal(err, errorcode.KDC_ERR_PREAUTH_FAILED, errorcode.KRB_AP_ERR_BAD_INTEGRITY):
		err = fmt.Errorf("the key of %v in %v is not the one that the KDC has; the password or key has probably been changed: get a new keytab", client, s)
	case isRefusal(err, errorcode.KDC_ERR_C_PRINCIPAL_UNKNOWN, errorcode.KDC_ERR_WRONG_REALM):
		err = fmt.Errorf("the KDC does not know the principal %v of %v: check the name and the realm, or get a new keytab", client, s)
	case isRefusal(err, errorcode.KDC_ERR_CLIENT_REVOKED, errorcode.KDC_ERR_NAME_EXP, errorcode.KDC_ERR_KEY_EXPIRED):
		err = fmt.Errorf("the account %v is locked or has expired, or its password has (%w): ask the realm's administrator", client, err)
	case isRefusal(err, errorcode.KDC_ERR_ETYPE_NOSUPP, errorcode.KDC_ERR_PREAUTH_REQUIRED):
		err = fmt.Errorf("the KDC accepts none of the encryption types of %v in %v: get a keytab with AES keys", client, s)
	case refused:
		err = fmt.Errorf("cannot log in as %v: %w: compare with kinit -kt %s %[1]v", client, err, s.path)
	}
	return t, err
}

// read returns the principal to log in as and its keys, the newest first.
func (s keytabSource) read() (Principal, []types.EncryptionKey, error) {
	data, err := readLimited(s.path)
	if err != nil {
		return Principal{}, nil, fmt.Errorf("cannot read the keytab: %w: correct BOBBIN_KEYTAB or bobbin.kerberos.keytab", err)
	}
	table := keytab.New()
	if decode(table, data) != nil || len(table.Entries) == 0 {
		return Principal{}, nil, fmt.Errorf("%v is empty, damaged or not a keytab: check it with klist -k, and copy it again as a binary file", s)
	}
	entries := table.Entries
	order := make([]int, len(entries))
	owners := make([]Principal, len(entries))
	for i, e := range entries {
		order[i], owners[i] = i, Principal{strings.Join(e.Principal.Components, "/"), e.Principal.Realm}
	}
	client, err := s.choose(owners)
	if err != nil {
		return client, nil, err
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(entries[b].KVNO, entries[a].KVNO), b-a) })
	var keys []types.EncryptionKey
	for _, i := range order {
		if owners[i] == client {
			keys = append(keys, entries[i].Key)
		}
	}
	return client, keys, nil
}

func (s keytabSource) choose(owners []Principal) (Principal, error) {
	all := slices.Compact(slices.SortedFunc(slices.Values(owners), func(a, b Principal) int { return cmp.Compare(a.String(), b.String()) }))
	if local := (Principal{s.wanted.Name, s.config.DefaultRealm()}); s.wanted.Realm == "" && slices.Contains(all, local) {
		return local, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(all), func(p Principal) bool { return s.wanted.Name != "" && !s.wanted.matches(p) })
	const remedy = "name one in BOBBIN_PRINCIPAL or bobbin.kerberos.principal"
	switch len(fitting) {
	case 0:
		return Principal{}, fmt.Errorf("%v has no key for the principal %v, only for %v: %s", s, s.wanted, all, remedy)
	case 1:
		return fitting[0], nil
	}
	return Principal{}, fmt.Errorf("%v has keys for several principals, %v: %s", s, fitting, remedy)
}

// logIn is the AS exchange of RFC 4120. It leaves out FAST, which Active Directory stumbles over.
func (c *Config) logIn(ctx context.Context, client Principal, keys []types.EncryptionKey) (ticket, error) {
	var usable, others []int32
	for _, t := range c.encryptionTypes("default_tkt_enctypes") {
		if keyOfType(keys, t) != nil {
			usable = append(usable, t)
		} else {
			others = append(others, t) // still good for the session key
		}
	}
	if len(usable) == 0 {
		return ticket{}, fmt.Errorf("the keytab has no key for %v of an encryption type that bobbin has and %s allows: get a keytab with AES keys", client, c.source)
	}
	request := messages.ASReq{KDCReqFields: newRequest(msgtype.KRB_AS_REQ, grantingService(client.Realm, client.Realm), slices.Concat(usable, others))}
	request.ReqBody.CName = client.wire(nametype.KRB_NT_PRINCIPAL)
	var reply messages.ASRep
	err := c.exchange(ctx, client.Realm, &request, &reply)
	if r, ok := errors.AsType[refusal](err); ok && r.code == errorcode.KDC_ERR_PREAUTH_REQUIRED {
		// One try with one key, since each failure counts towards locking the account.
		if request.PAData, err = encryptedTimestamp(*keyOfType(keys, preauthType(r.data, usable))); err == nil {
			err = c.exchange(ctx, client.Realm, &request, &reply)
		}
	}
	if err != nil {
		return ticket{}, err
	}
	for _, key := range keys {
		t, err := openReply(&reply.KDCRepFields, &request.KDCReqFields, key, keyusage.AS_REP_ENCPART)
		if errors.Is(err, errWrongKey) {
			continue
		}
		if ahead := time.Until(t.start); err == nil && ahead.Abs() > c.maxSkew() {
			return ticket{}, skewError(ahead)
		}
		return t, err
	}
	return ticket{}, errWrongKey
}

func keyOfType(keys []types.EncryptionKey, keyType int32) *types.EncryptionKey {
	if i := slices.IndexFunc(keys, func(k types.EncryptionKey) bool { return k.KeyType == keyType }); i >= 0 {
		return &keys[i]
	}
	return nil
}

// preauthType returns the first of the usable types that the KDC's hints name.
func preauthType(hints []byte, usable []int32) int32 {
	var methods types.PADataSequence
	_ = decode(&methods, hints) // without hints, any usable type is worth a try
	for _, method := range methods {
		var info types.ETypeInfo2
		if method.PADataType != patype.PA_ETYPE_INFO2 || decode(&info, method.PADataValue) != nil {
			continue
		}
		for _, entry := range info {
			if slices.Contains(usable, entry.EType) {
				return entry.EType
			}
		}
	}
	return usable[0]
}

func encryptedTimestamp(key types.EncryptionKey) (types.PADataSequence, error) {
	now, err := types.GetPAEncTSEncAsnMarshalled()
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(now, key, keyusage.AS_REQ_PA_ENC_TIMESTAMP, 0)
	if err != nil {
		return nil, errWrongKey
	}
	encoded, err := sealed.Marshal()
	return types.PADataSequence{{PADataType: patype.PA_ENC_TIMESTAMP, PADataValue: encoded}}, err
}
