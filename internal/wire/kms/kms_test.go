package kms

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"bobbin/internal/wire/token"
)

func TestToken(t *testing.T) {
	issued := token.Token{Identifier: []byte{0xfb, 0xff}, Password: []byte("secret"), Kind: "kms-dt"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RequestURI() != "/kms/v1/?doAs=bob&op=GETDELEGATIONTOKEN&renewer=rm%2Fhost" || r.Header.Get("Authorization") != "Negotiate cHJvb2Y=" {
			http.Error(w, `{"RemoteException": {"message": "not allowed"}}`, http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"Token": {"urlString": %q}}`, base64.RawURLEncoding.EncodeToString(issued.MarshalWritable()))
	}))
	defer server.Close()
	address, _ := url.Parse(server.URL)
	request := Request{
		Provider: "kms://http@down;" + address.Host + "/kms", Renewer: "rm/host", DoAs: "bob",
		Negotiate: func(_ context.Context, host string) ([]byte, error) {
			if host == "down" {
				return nil, errors.New("no such principal")
			}
			return []byte("proof"), nil
		},
	}
	got, first, err := Token(t.Context(), request)
	if err != nil || string(got.Password) != "secret" || got.Service != request.Provider || first != "down:"+address.Port() {
		t.Errorf("got %v for %s: %v", got, first, err)
	}
	request.DoAs = "eve"
	if _, _, err := Token(t.Context(), request); err == nil || !strings.Contains(err.Error(), "not allowed") {
		t.Errorf("a refusal gives %v", err)
	}
	request.Provider = "kms://host"
	if _, _, err := Token(t.Context(), request); err == nil || !strings.Contains(err.Error(), "is not like") {
		t.Errorf("a bad provider gives %v", err)
	}
}
