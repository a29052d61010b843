//go:build integration

package integration

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// A browser is one tab of a headless Chromium, driven over its DevTools pipe. It can reach this machine only.
type browser struct {
	t       *testing.T
	orders  *os.File
	pipe    *os.File
	replies *bufio.Reader
	session string
	calls   int
	// complaints are the page's exceptions, and what its security policy has blocked.
	complaints []string
}

type fields = map[string]any

// startBrowser takes the environment that holds its Kerberos ticket, if any.
func startBrowser(t *testing.T, env []string) *browser {
	t.Helper()
	invocation{}.Run(t, projectRoot+"/integration/require", "chromium", "chromium").OK(t)
	home, err := os.MkdirTemp("", "browser-") // a test's own folder is too deep for its sockets
	if err == nil {
		err = os.WriteFile(home+"/Local State", []byte(`{"auth": {"server_allowlist": "localhost", "disable_negotiate_cname_lookup": true}}`), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("chromium", "--headless", "--remote-debugging-pipe", "--user-data-dir="+home, "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Env, cmd.ExtraFiles = append(env[:len(env):len(env)], "HOME="+home, "TMPDIR="+home), []*os.File{theirOrders, theirReplies}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	theirOrders.Close()
	theirReplies.Close()
	b := &browser{t: t, orders: orders, pipe: replies, replies: bufio.NewReader(replies)}
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		orders.Close()
		replies.Close()
		_ = os.RemoveAll(home)
		if b.complaints != nil {
			t.Errorf("the browser complained: %q", b.complaints)
		}
	})
	tab := b.call("Target.createTarget", fields{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", fields{"targetId": tab, "flatten": true})["sessionId"].(string)
	b.call("Runtime.enable", nil)
	b.call("Log.enable", nil)
	b.call("Emulation.setFocusEmulationEnabled", fields{"enabled": true})
	return b
}

// call returns nil if the browser refuses, as it does while a page is being replaced.
func (b *browser) call(method string, params fields) fields {
	b.t.Helper()
	b.calls++
	message := fields{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		message["sessionId"] = b.session
	}
	order, _ := json.Marshal(message)
	_, err := b.orders.Write(append(order, 0))
	_ = b.pipe.SetReadDeadline(time.Now().Add(commandTimeout))
	for err == nil {
		var text []byte
		if text, err = b.replies.ReadBytes(0); err != nil {
			break
		}
		var reply struct {
			ID     int
			Method string
			Result fields
			Params struct{ Entry struct{ Source string } }
		}
		if err = json.Unmarshal(text[:len(text)-1], &reply); reply.ID == b.calls {
			return reply.Result
		} else if reply.Method == "Runtime.exceptionThrown" || reply.Params.Entry.Source == "security" {
			b.complaints = append(b.complaints, string(text))
		}
	}
	b.t.Fatalf("the browser, at %s: %v", method, err)
	return nil
}

// eval returns the value of a JavaScript expression, or nil if it throws.
func (b *browser) eval(expression string) any {
	b.t.Helper()
	result, _ := b.call("Runtime.evaluate", fields{"expression": expression, "returnByValue": true})["result"].(fields)
	return result["value"]
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.eval("window.previous = true")
	b.call("Page.navigate", fields{"url": url})
	b.until(`!window.previous && document.readyState == "complete"`)
}

func (b *browser) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); b.eval("!!("+condition+")") != true; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s at %v, which shows:\n%.3000s", condition, b.eval("location.href"), b.eval("document.body.innerText"))
		}
	}
}

// shows waits for a text that a reader could see.
func (b *browser) shows(text string) {
	b.t.Helper()
	quoted, _ := json.Marshal(text)
	b.until("document.body.innerText.includes(" + string(quoted) + ")")
}

func (b *browser) want(condition string) {
	b.t.Helper()
	if b.eval("!!("+condition+")") != true {
		b.t.Errorf("%s does not hold at %v, which shows:\n%.3000s", condition, b.eval("location.href"), b.eval("document.body.innerText"))
	}
}

func (b *browser) press(key string) {
	b.t.Helper()
	event := fields{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13}[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	b.call("Input.dispatchKeyEvent", event)
	b.call("Input.dispatchKeyEvent", fields{"type": "keyUp", "key": key})
}

// tabTo presses Tab until the focus is on what a selector matches.
func (b *browser) tabTo(selector string) {
	b.t.Helper()
	for range 200 {
		if b.press("Tab"); b.eval("document.activeElement.matches(`"+selector+"`)") == true {
			return
		}
	}
	b.t.Fatalf("the keyboard does not reach %s", selector)
}
