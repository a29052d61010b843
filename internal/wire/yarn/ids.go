package yarn

import (
	"fmt"
	"strconv"
	"strings"

	"bobbin/internal/sys/lazy"
	"bobbin/internal/wire/hadooppb"
	"bobbin/job/ids"
)

var containerPattern = lazy.Pattern{Text: `^container_(?:e(\d{1,6})_)?(\d{1,18})_(\d{1,9})_(\d{1,9})_(\d{1,12})$`}

// number reads digits that a pattern has matched; none are 0.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func appIDFrom(p *hadooppb.AppId) ids.App {
	return ids.App{Cluster: p.GetCluster(), Sequence: p.GetSequence()}
}

func appProto(id ids.App) *hadooppb.AppId {
	return &hadooppb.AppId{Cluster: &id.Cluster, Sequence: &id.Sequence}
}

// A ContainerID names a container.
type ContainerID struct {
	App     ids.App
	Attempt int   // of the ApplicationMaster, from 1
	Number  int64 // the ResourceManager's epoch above epochShift, a sequence number below
}

const epochShift = 40

func (id ContainerID) String() string {
	epoch := ""
	if e := id.Number >> epochShift; e > 0 {
		epoch = fmt.Sprintf("e%02d_", e)
	}
	return fmt.Sprintf("container_%s%s_%02d_%06d", epoch, strings.TrimPrefix(id.App.String(), "application_"), id.Attempt, id.Number&(1<<epochShift-1))
}

// ParseContainerID is the inverse of ContainerID.String.
func ParseContainerID(text string) (ContainerID, error) {
	m := containerPattern.Get().FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return ContainerID{}, fmt.Errorf("%q is not an ID such as container_1700000000000_0001_01_000001", text)
	}
	return ContainerID{
		App:     ids.App{Cluster: number(m[2]), Sequence: int32(number(m[3]))},
		Attempt: int(number(m[4])),
		Number:  number(m[1])<<epochShift | number(m[5]),
	}, nil
}

func containerIDFrom(p *hadooppb.ContainerId) ContainerID {
	return ContainerID{App: appIDFrom(p.GetAttempt().GetApp()), Attempt: int(p.GetAttempt().GetNumber()), Number: p.GetNumber()}
}

func (id ContainerID) proto() *hadooppb.ContainerId {
	return &hadooppb.ContainerId{Attempt: &hadooppb.AttemptId{App: appProto(id.App), Number: new(int32(id.Attempt))}, Number: &id.Number}
}
