// Package kms gets a delegation token from Hadoop's key server. Where HDFS has such a server,
// every job gets one, since its tasks cannot use encryption zones without.
package kms

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"bobbin/internal/wire/token"
)

// maxReplyBytes is a thousand times a token.
const maxReplyBytes = 256 << 10

// Request says whom to ask for a token, and as whom.
type Request struct {
	Provider  string // such as kms://https@host1;host2:9600/kms
	Renewer   string
	DoAs      string // the user to act for, if not the one who has logged in
	Transport http.RoundTripper
	// Negotiate returns a Kerberos token for a host's web service.
	Negotiate func(ctx context.Context, host string) ([]byte, error)
}

var providerForm = regexp.MustCompile(`^kms://(https?)@([^:/]+)(?::(\d+))?(/.*)?$`)

// Token asks each of the provider's servers in turn. It also returns the host:port of the first,
// under which TokenCache looks for the token whichever gave it.
func Token(ctx context.Context, r Request) (t token.Token, first string, err error) {
	match := providerForm.FindStringSubmatch(r.Provider)
	if match == nil {
		return t, "", fmt.Errorf("the key provider %q is not like kms://https@host1;host2:9600/kms", r.Provider)
	}
	scheme, hosts, port, path := match[1], strings.Split(match[2], ";"), match[3], match[4]
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[scheme]
	}
	query := url.Values{"op": {"GETDELEGATIONTOKEN"}, "renewer": {r.Renewer}}
	if r.DoAs != "" {
		query.Set("doAs", r.DoAs)
	}
	var failures []error
	for _, host := range hosts {
		server := url.URL{Scheme: scheme, Host: net.JoinHostPort(host, port), Path: strings.TrimSuffix(path, "/") + "/v1/", RawQuery: query.Encode()}
		if t, err = r.ask(ctx, server); err == nil {
			t.Service = r.Provider
			return t, net.JoinHostPort(hosts[0], port), nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", server.Host, err))
	}
	return t, "", fmt.Errorf("cannot get a token from the key server %s: %w", r.Provider, errors.Join(failures...))
}

func (r Request) ask(ctx context.Context, server url.URL) (token.Token, error) {
	proof, err := r.Negotiate(ctx, server.Hostname())
	if err != nil {
		return token.Token{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.String(), nil)
	if err != nil {
		return token.Token{}, err
	}
	request.Header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(proof))
	response, err := (&http.Client{Transport: r.Transport, Timeout: time.Minute}).Do(request)
	if err != nil {
		return token.Token{}, err
	}
	defer response.Body.Close()
	var reply struct {
		Token           struct{ URLString string }
		RemoteException struct{ Message string }
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&reply)
	if response.StatusCode != http.StatusOK {
		return token.Token{}, errors.New(strings.TrimSpace(response.Status + " " + reply.RemoteException.Message))
	} else if err != nil {
		return token.Token{}, fmt.Errorf("its reply is no token: %w", err)
	}
	encoded, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(reply.Token.URLString, "="))
	if err != nil {
		return token.Token{}, fmt.Errorf("its reply is no token: %w", err)
	}
	return token.ParseWritable(encoded)
}
