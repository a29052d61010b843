package yarn

import (
	"cmp"
	"maps"
	"slices"

	"bobbin/internal/wire/hadooppb"
)

// An Ask is for containers of one size. Each Ask of a Request has its own Priority.
type Ask struct {
	Priority  int // a lower number is served first
	Size      Size
	Count     int            // still wanted, not counting those that Allocate has returned
	Hosts     map[string]int // optional: how many of them would best run on each host
	NodeLabel string
}

const (
	anywhere    = "*"
	defaultRack = "/default-rack"
)

// A slot is what the ResourceManager keeps one count for. A place is a host, a rack or anywhere.
type slot struct {
	priority int
	place    string
}

type demand struct {
	size      Size
	count     int
	nodeLabel string
}

// A ledger remembers what the ResourceManager has been told, so that a heartbeat carries only
// changes. Repeating an unchanged count would add to it the containers granted in the meantime.
type ledger struct {
	racks     map[string]string // by host
	asked     map[slot]demand
	granted   map[int]bool // priorities whose counts the ResourceManager has lowered since
	blacklist map[string]bool
	releases  map[ContainerID]bool // true once sent; kept until the container is seen to end
}

func newLedger() ledger {
	return ledger{
		racks:     map[string]string{},
		asked:     map[slot]demand{},
		granted:   map[int]bool{},
		blacklist: map[string]bool{},
		releases:  map[ContainerID]bool{},
	}
}

// forget prepares for a ResourceManager that knows nothing of earlier requests.
func (l *ledger) forget() {
	clear(l.asked)
	clear(l.blacklist)
	for id := range l.releases {
		l.releases[id] = false
	}
}

// expand spells asks out as the schedulers need them: a host counts only if its rack and
// "anywhere" are asked for too, and only "anywhere" may carry a label.
func (l *ledger) expand(asks []Ask) map[slot]demand {
	wanted := map[slot]demand{}
	for _, a := range asks {
		if a.Count <= 0 {
			continue
		}
		wanted[slot{a.Priority, anywhere}] = demand{a.Size, a.Count, a.NodeLabel}
		for host, n := range a.Hosts {
			if n <= 0 {
				continue
			}
			for _, place := range []string{host, cmp.Or(l.racks[host], defaultRack)} {
				s := slot{a.Priority, place}
				wanted[s] = demand{size: a.Size, count: min(a.Count, wanted[s].count+n)}
			}
		}
	}
	return wanted
}

// An update is one heartbeat's message, with the state that holds once it has been answered.
type update struct {
	message   *hadooppb.AllocateRequest
	asked     map[slot]demand
	blacklist map[string]bool
}

func (l *ledger) prepare(r Request, responseID int32) *update {
	u := &update{asked: l.expand(r.Asks), blacklist: map[string]bool{}}
	changes := map[slot]demand{}
	for s, d := range l.asked {
		if _, still := u.asked[s]; !still {
			d.count = 0
			changes[s] = d
		}
	}
	for s, d := range u.asked {
		if l.asked[s] != d || l.granted[s.priority] {
			changes[s] = d
		}
	}
	progress := float32(0)
	if r.Progress > 0 { // not NaN either
		progress = float32(min(r.Progress, 1))
	}
	u.message = &hadooppb.AllocateRequest{ResponseId: &responseID, Progress: &progress, Blacklist: &hadooppb.AllocateRequest_Blacklist{}}
	byPlace := func(a, b slot) int { return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.place, b.place)) }
	for _, s := range slices.SortedFunc(maps.Keys(changes), byPlace) {
		u.message.Asks = append(u.message.Asks, askProto(s, changes[s]))
	}
	for id, sent := range l.releases {
		if !sent {
			u.message.Release = append(u.message.Release, id.proto())
		}
	}
	for _, host := range r.Blacklist {
		u.blacklist[host] = true
	}
	u.message.Blacklist.Add = missingFrom(l.blacklist, u.blacklist)
	u.message.Blacklist.Remove = missingFrom(u.blacklist, l.blacklist)
	return u
}

func (l *ledger) commit(u *update) {
	l.asked, l.blacklist = u.asked, u.blacklist
	clear(l.granted)
	for _, id := range u.message.Release {
		l.releases[containerIDFrom(id)] = true
	}
}

func missingFrom(set, candidates map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(candidates)), func(name string) bool { return set[name] })
}

func askProto(s slot, d demand) *hadooppb.Ask {
	const guaranteed = 1
	p := &hadooppb.Ask{
		Priority:      &hadooppb.Priority{Value: new(int32(s.priority))},
		Place:         &s.place,
		Size:          d.size.proto(),
		Count:         new(int32(d.count)),
		RelaxLocality: new(true),
		Execution:     &hadooppb.Ask_Execution{Type: new(int32(guaranteed))},
	}
	if d.nodeLabel != "" {
		p.NodeLabel = &d.nodeLabel
	}
	return p
}
