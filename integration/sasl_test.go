//go:build integration

package integration

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bobbin/internal/wire/sasl"
)

// A javaSASL is testdata/SaslEcho.java.
type javaSASL struct {
	testKDC
	requests io.Writer
	replies  *bufio.Reader
}

func startJavaSASL(k testKDC, options ...string) javaSASL {
	k.write("jaas.conf", fmt.Sprintf(`com.sun.security.jgss.krb5.accept { com.sun.security.auth.module.Krb5LoginModule required
		useKeyTab=true storeKey=true isInitiator=false principal="*" keyTab=%q; };`, k.path("services")))
	k.write("java.conf", "[libdefaults]\ndefault_realm = A.TEST\ndns_lookup_kdc = false\ndns_canonicalize_hostname = false\nallow_weak_crypto = true\n")
	java := exec.CommandContext(k.Context(), "java", append(options, "-XX:TieredStopAtLevel=1", "-Djavax.security.auth.useSubjectCredsOnly=false",
		"-Djava.security.auth.login.config="+k.path("jaas.conf"), "-Djava.security.krb5.conf="+k.path("java.conf"),
		filepath.Join(projectRoot, "integration", "testdata", "SaslEcho.java"))...)
	java.Stderr = os.Stderr
	in, err := java.StdinPipe()
	k.check(err)
	out, err := java.StdoutPipe()
	k.check(err)
	k.check(java.Start())
	k.Cleanup(func() { _ = java.Wait() })
	return javaSASL{k, in, bufio.NewReader(out)}
}

func (j javaSASL) send(command string, data []byte) (reply []byte, done bool) {
	j.Helper()
	fmt.Fprintln(j.requests, command, base64.StdEncoding.EncodeToString(data))
	line, err := j.replies.ReadString('\n')
	j.check(err)
	state, text, _ := strings.Cut(line, " ")
	reply, err = base64.StdEncoding.DecodeString(text)
	j.check(err)
	return reply, state == "done"
}

// converse authenticates, and then has messages of many sizes echoed.
func (j javaSASL) converse(name, host string, level sasl.Level, mechanism sasl.Mechanism) {
	j.Log(name, host, level)
	fmt.Fprintln(j.requests, "new", name, "auth,auth-int,auth-conf", host)
	var challenge []byte
	if name == "DIGEST-MD5" {
		challenge, _ = j.send("step", nil)
	}
	for done := false; !done; {
		response, err := mechanism.Step(challenge)
		j.check(err)
		challenge, done = j.send("step", response)
	}
	layer, err := mechanism.Finish(challenge)
	j.check(err)
	if (layer == nil) != (level == sasl.Authentication) {
		j.Fatalf("the layer is %v", layer)
	} else if layer == nil {
		return
	}
	var echoed []byte
	for _, size := range []int{1, 15, 16, 17, 1000, layer.MaxMessage()} {
		message := bytes.Repeat([]byte("m"), size)
		wrapped, err := layer.Wrap(message)
		j.check(err)
		if len(wrapped) > 65536 || size >= 15 && bytes.Contains(wrapped, message) == (level == sasl.Privacy) {
			j.Errorf("%d bytes were wrapped wrongly, into %d", size, len(wrapped))
		}
		echoed, _ = j.send("echo", wrapped)
		if got, err := layer.Unwrap(echoed); err != nil || !bytes.Equal(got, message) {
			j.Fatalf("%d bytes came back as %d, %v", size, len(got), err)
		}
	}
	for _, bad := range [][]byte{echoed, echoed[:20], echoed[:5], nil} {
		if _, err := layer.Unwrap(bad); err == nil {
			j.Errorf("a replayed token of %d bytes was accepted", len(bad))
		}
	}
}

func TestOracleSASL(t *testing.T) {
	k := startKDC(t, "A.TEST")
	levels := []sasl.Level{sasl.Authentication, sasl.Integrity, sasl.Privacy}
	keyTypes := []string{"aes256-cts", "aes128-cts", "aes256-sha2", "aes128-sha2", "rc4-hmac", "des3-cbc-sha1"}
	keytabs := map[string]string{}
	for _, keyType := range keyTypes {
		keytabs[keyType] = k.add(keyType+"@A.TEST", "+requires_preauth -e "+keyType)
		// Java resolves a service's host name, and these all stay on this machine.
		service := fmt.Sprintf("svc/127.0.0.%d", 10+len(keytabs))
		k.add(service+"@A.TEST", "-e "+keyType)
		k.admin("A.TEST", "setstr "+service+" session_enctypes "+keyType)
		k.admin("A.TEST", "ktadd -norandkey -k "+k.path("services")+" "+service)
	}
	k.write("hosts", "")
	for _, subkey := range []string{"false", "true"} {
		java := startJavaSASL(k, "-Dsun.security.krb5.acceptor.subkey="+subkey, "-Djdk.net.hosts.file="+k.path("hosts"))
		for _, level := range levels {
			java.converse("DIGEST-MD5", "default", level, sasl.NewDigest([]byte("id"), []byte("secret"), "svc/default", []sasl.Level{level}))
		}
		for i, keyType := range keyTypes {
			if subkey == "true" && !strings.HasPrefix(keyType, "aes") {
				continue // the server would choose a key of the ticket's type, which bobbin refuses
			}
			login, err := k.login(keytabs[keyType], "")
			k.check(err)
			for _, level := range levels {
				host := fmt.Sprintf("127.0.0.%d", 11+i)
				context, err := login.Open(t.Context(), "svc", host, "")
				k.check(err)
				java.converse("GSSAPI", host, level, sasl.NewGSSAPI(context, []sasl.Level{level}))
			}
		}
	}
}
