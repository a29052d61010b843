package master

import "testing"

func TestWorkersCanFindTheMasterByNameOrAddress(t *testing.T) {
	for _, c := range []struct {
		host             string
		resolved         []string
		bound, addresses string
	}{
		{"node7", []string{"10.0.0.7", "fd00::7"}, "", "node7:9,10.0.0.7:9,[fd00::7]:9"},
		{"node7", []string{"127.0.1.1"}, "", "node7:9"}, // as Debian's /etc/hosts has it
		{"10.0.0.7", []string{"10.0.0.7"}, "", "10.0.0.7:9"},
		{"127.0.0.2", []string{"127.0.0.2"}, "127.0.0.2", "127.0.0.2:9"},
	} {
		if bound, addresses := bindTo(c.host), addressesOf(c.host, c.resolved, 9); bound != c.bound || addresses != c.addresses {
			t.Errorf("%s (%s) binds %q and gives out %s", c.host, c.resolved, bound, addresses)
		}
	}
}
