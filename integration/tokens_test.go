//go:build integration

package integration

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bobbin/internal/wire/token"
)

// The cluster has no key server, so a stand-in issues a token of a kind that YARN leaves alone.
func TestKerberosTokensBeyondHDFS(t *testing.T) {
	c := useCluster(t, "kerberos")
	issued := token.Token{Identifier: []byte("key"), Password: []byte("secret"), Kind: "KEY_SERVER_TOKEN"}
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"Token": {"urlString": %q}}`, base64.RawURLEncoding.EncodeToString(issued.MarshalWritable()))
	}))
	defer keys.Close()
	dir := c.Dir(t)
	c.Put(t, dir+"/in", "x\n")
	out := c.Bobbin(t, "streaming", "-D", "hadoop.security.key.provider.path="+strings.Replace(keys.URL, "http://127.0.0.1", "kms://http@localhost", 1)+"/kms",
		"-D", "yarn.log-aggregation.TFile.remote-app-log-dir=hdfs://"+closedAddress(t)+"/logs",
		"-input", dir+"/in", "-output", dir+"/out", "-reducer", "uniq", "-mapper", `sh -c 'grep -ao KEY_SERVER_TOKEN $HADOOP_TOKEN_FILE_LOCATION'`).OK(t)
	wantSaid(t, out, `WARN .*logs may not be kept in hdfs://`)
	if got := c.Read(t, dir+"/out/part-00000"); got != "KEY_SERVER_TOKEN\t\n" {
		t.Errorf("a task's token file holds %q", got)
	}
}
