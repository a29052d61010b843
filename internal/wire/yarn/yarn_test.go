package yarn

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/internal/wire/hadooppb"
	"bobbin/internal/wire/token"
)

func TestIDs(t *testing.T) {
	for _, text := range []string{"container_e17_1700000000000_12345_02_000005", "container_1_0001_01_1234567"} {
		id, err := ParseContainerID(text)
		if err != nil || containerIDFrom(id.proto()).String() != text {
			t.Errorf("%s became %v, %v", text, id, err)
		}
	}
}

func TestResourceManagerAddresses(t *testing.T) {
	const ha = "ha.enabled=true ha.rm-ids=a,b "
	for settings, want := range map[string]string{
		"":                                "[0.0.0.0:8032]",
		"hostname=rm":                     "[rm:8032]",
		"hostname=rm address=other":       "[other:8032]",
		ha + "hostname.a=x address.b=y:1": "[x:8032 y:1]",
		ha + "hostname.a=x":               "yarn.resourcemanager.hostname.b",
		"ha.enabled=true":                 "yarn.resourcemanager.ha.rm-ids",
	} {
		cfg := conf.New()
		for _, setting := range strings.Fields(settings) {
			name, value, _ := strings.Cut(setting, "=")
			cfg.Set("yarn.resourcemanager."+name, value, "the test")
		}
		r := cfg.Read()
		e := forClients(r)
		if got := fmt.Sprint(e.Addresses, r.Err()); !strings.Contains(got, want) {
			t.Errorf("%q gave %s", settings, got)
		}
	}
}

func TestLaunchKeepsTextAsText(t *testing.T) {
	for _, link := range []string{`a"b`, "$(x)", "`x`", `a\b`, "a\nb", "/a", "../a", "", "*"} {
		if _, err := (Launch{Resources: map[string]Resource{link: {Path: "file:/a"}}}).proto(); err == nil {
			t.Errorf("the link %q was accepted", link)
		}
	}
	for name, value := range map[string]string{"A": "$HOME", "B": "{{HOME}}", "C": "<LOG_DIR>", "D;": ""} {
		if _, err := (Launch{Env: map[string]string{name: value}}).proto(); err == nil {
			t.Errorf("%s=%s was accepted", name, value)
		}
	}
}

func TestLaunchWithholdsTheMastersToken(t *testing.T) {
	var l Launch
	l.Credentials.Add(token.Token{Kind: token.KindMaster, Service: "rm"})
	l.Credentials.Add(token.Token{Kind: token.KindHDFS, Service: "nn"})
	p, _ := l.proto()
	if c, err := token.Parse(p.GetCredentials()); err != nil || len(c.Tokens) != 1 || len(c.OfKind(token.KindHDFS)) != 1 {
		t.Errorf("got %v, %v", c.Tokens, err)
	}
}

func TestResourceURLs(t *testing.T) {
	for path, want := range map[string]string{"hdfs://ns1/a %20": "hdfs|ns1|-1|/a %20", "hdfs://h:9/a": "hdfs|h|9|/a", "file:/a": "file||-1|/a"} {
		p, err := Resource{Path: path}.proto()
		u := p.GetUrl()
		if got := fmt.Sprintf("%s|%s|%d|%s", u.GetScheme(), u.GetHost(), u.GetPort(), u.GetPath()); err != nil || got != want {
			t.Errorf("%s became %s, %v", path, got, err)
		}
	}
}

func TestHeartbeatsCarryOnlyChanges(t *testing.T) {
	m := &Master{ledger: newLedger(), completed: map[ContainerID]bool{}}
	m.SetRacks(map[string]string{"a": "/r1", "b": "/r1"})
	beat := func(r Request, want ...string) {
		t.Helper()
		u := m.ledger.prepare(r, 0)
		m.ledger.commit(u)
		got := convert(u.message.Asks, func(a *hadooppb.Ask) string {
			return fmt.Sprintf("%s=%d%s", a.GetPlace(), a.GetCount(), a.GetNodeLabel())
		})
		got = append(got, convert(u.message.Blacklist.Add, func(h string) string { return "+" + h })...)
		got = append(got, convert(u.message.Blacklist.Remove, func(h string) string { return "-" + h })...)
		got = append(got, convert(u.message.Release, func(*hadooppb.ContainerId) string { return "release" })...)
		if !slices.Equal(got, want) || u.message.GetProgress() != 0 {
			t.Errorf("sent %q and the progress %v, want %q", got, u.message.GetProgress(), want)
		}
	}
	near := Request{Asks: []Ask{{Priority: 1, Count: 3, NodeLabel: "gpu", Hosts: map[string]int{"a": 2, "b": 2, "c": 1}}}, Blacklist: []string{"x"}, Progress: math.NaN()}
	beat(near, "*=3gpu", "/default-rack=1", "/r1=3", "a=2", "b=2", "c=1", "+x")
	beat(near)

	plain := Request{Asks: []Ask{{Priority: 1, Count: 3}}, Blacklist: []string{"y"}}
	id := ContainerID{Number: 2}
	m.ledger.releases[id] = false
	beat(plain, "*=3", "/default-rack=0", "/r1=0", "a=0", "b=0", "c=0", "+y", "-x", "release")

	// A grant lowers the ResourceManager's count, so the same wish is news again.
	m.digest(&hadooppb.AllocateReply{Granted: []*hadooppb.Container{{Priority: &hadooppb.Priority{Value: new(int32(1))}}}})
	beat(plain, "*=3")

	m.ledger.forget()
	beat(plain, "*=3", "+y", "release")

	ended := &hadooppb.AllocateReply{Completed: []*hadooppb.ContainerStatus{{Id: id.proto()}}}
	if first, second := m.digest(ended).Completed, m.digest(ended).Completed; len(first) != 1 || first[0].ExitStatus != ExitNeverStarted || second != nil {
		t.Errorf("completions: %v, then %v", first, second)
	}
	m.ledger.forget()
	beat(Request{})
}

func TestOnlyLostNodesAreReported(t *testing.T) {
	node := func(host string, state int32) *hadooppb.Node {
		return &hadooppb.Node{Id: &hadooppb.NodeId{Host: &host}, State: &state}
	}
	news := (&Master{ledger: newLedger()}).digest(&hadooppb.AllocateReply{ChangedNodes: []*hadooppb.Node{node("running", 2), node("lost", 5), node("leaving", 7)}})
	if len(news.UnusableNodes) != 1 || news.UnusableNodes[0].Host != "lost" {
		t.Errorf("got %+v", news.UnusableNodes)
	}
}
