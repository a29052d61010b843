package kerberos

import (
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A Principal is a Kerberos name such as alice@EXAMPLE.COM or nn/host@EXAMPLE.COM.
type Principal struct {
	Name  string // the components, joined by slashes
	Realm string
}

// ParsePrincipal splits a principal, which may lack its realm.
func ParsePrincipal(text string) Principal {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		return Principal{text[:at], text[at+1:]}
	}
	return Principal{Name: text}
}

func (p Principal) String() string { return strings.TrimSuffix(p.Name+"@"+p.Realm, "@") }

// matches reports whether p, perhaps typed without a realm, stands for full.
func (p Principal) matches(full Principal) bool {
	return p.Name == full.Name && (p.Realm == "" || p.Realm == full.Realm)
}

// grantsIn returns the realm whose tickets a ticket for p can get, if p is a ticket-granting service.
func (p Principal) grantsIn() (realm string, ok bool) { return strings.CutPrefix(p.Name, "krbtgt/") }

func (p Principal) wire(nameType int32) types.PrincipalName {
	if _, ok := p.grantsIn(); ok {
		nameType = nametype.KRB_NT_SRV_INST
	}
	return types.NewPrincipalName(nameType, p.Name)
}

func grantingService(realm, issuer string) Principal { return Principal{"krbtgt/" + realm, issuer} }
