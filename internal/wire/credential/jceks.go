package credential

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/sha1"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// Go's key store libraries read the certificates and private keys of a JCEKS file, but not its secret
// keys, which are what Hadoop stores.

const (
	jceksStart = "\xce\xce\xce\xce\x00\x00\x00\x02"
	digestSalt = "Mighty Aphrodite"

	privateKeyEntry, certificateEntry, secretKeyEntry = 1, 2, 3

	sealAlgorithm = "PBEWithMD5AndTripleDES"
	maxRounds     = 5_000_000 // Java's own limit
)

var (
	errPassword = errors.New("it has another password, or is damaged")
	errLayout   = errors.New("it is no JCEKS key store that bobbin knows")
)

// findSecret returns the secret key that a JCEKS file has under an alias, in any letter case.
func findSecret(store []byte, password, alias string) (secret []byte, found bool, err error) {
	body := store[:max(0, len(store)-sha1.Size)]
	if !bytes.HasPrefix(body, []byte(jceksStart)) {
		return nil, false, errLayout
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password)) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	if sum := sha1.Sum(slices.Concat(wide, []byte(digestSalt), body)); !bytes.Equal(sum[:], store[len(body):]) {
		return nil, false, errPassword
	}
	in := &input{rest: body[len(jceksStart):]}
	skipCertificate := func() { in.text(); in.block() }
	for n := in.number(4); n > 0 && !in.bad; n-- {
		kind, name := in.number(4), in.text()
		in.take(8) // its date
		switch kind {
		case privateKeyEntry:
			in.block()
			for chain := in.number(4); chain > 0 && !in.bad; chain-- {
				skipCertificate()
			}
		case certificateEntry:
			skipCertificate()
		case secretKeyEntry:
			if sealed := in.object(); !in.bad && strings.EqualFold(name, alias) {
				secret, err := unseal(sealed, password)
				return secret, err == nil, err
			}
		default:
			in.bad = true
		}
	}
	if in.bad {
		return nil, false, errLayout
	}
	return nil, false, nil
}

// unseal opens a javax.crypto.SealedObject that holds a SecretKeySpec.
func unseal(sealed map[string][]byte, password string) ([]byte, error) {
	if algorithm := string(sealed["sealAlg"]); algorithm != sealAlgorithm {
		return nil, fmt.Errorf("an entry is sealed with %q, not %s", algorithm, sealAlgorithm)
	}
	var params struct {
		Salt   []byte
		Rounds int
	}
	content := sealed["encryptedContent"]
	if _, err := asn1.Unmarshal(sealed["encodedParams"], &params); err != nil ||
		len(params.Salt) != 8 || params.Rounds < 1 || params.Rounds > maxRounds || len(content)%des.BlockSize != 0 {
		return nil, errLayout
	}
	derived := deriveKey(password, params.Salt, params.Rounds)
	block, err := des.NewTripleDESCipher(derived[:24])
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(content))
	cipher.NewCBCDecrypter(block, derived[24:]).CryptBlocks(plain, content)
	in := &input{rest: plain} // the padding follows the object
	if key := in.object()["key"]; !in.bad && key != nil {
		return key, nil
	}
	return nil, errPassword
}

// deriveKey gives 24 bytes of key and 8 of IV, by hashing each half of the salt with the password.
func deriveKey(password string, salt []byte, rounds int) (derived []byte) {
	for half := range slices.Chunk(salt, 4) {
		text := append(slices.Clone(half), password...)
		var sum [md5.Size]byte
		for range rounds {
			sum = md5.Sum(text)
			text = append(append(text[:0], sum[:]...), password...)
		}
		derived = append(derived, sum[:]...)
	}
	return derived
}
