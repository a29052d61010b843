package kerberos

import (
	"errors"
	"fmt"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// gokrb5 panics on some malformed input, and its errors can quote the input, keys included.
// Everything from outside therefore reaches it through this file.

var errMalformed = errors.New("malformed Kerberos data")

func decode(into decodable, data []byte) (err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = errMalformed
		}
	}()
	return into.Unmarshal(data)
}

func cipherFor(key types.EncryptionKey) (etype.EType, error) {
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil {
		return nil, fmt.Errorf("the ticket has the encryption type %d, which bobbin lacks: "+
			"set default_tkt_enctypes = aes under [libdefaults] in krb5.conf and run kinit", key.KeyType)
	}
	return cipher, nil
}

func decrypt(key types.EncryptionKey, sealed []byte, usage uint32) (plain []byte, err error) {
	defer func() {
		if recover() != nil || err != nil {
			plain, err = nil, errMalformed
		}
	}()
	return crypto.DecryptMessage(sealed, key, usage)
}
