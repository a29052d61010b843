package yarn

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"bobbin/internal/wire/hadooppb"
)

// An AppID names an application, and the job that it runs.
type AppID struct {
	Cluster  int64 // when the ResourceManager started, in milliseconds
	Sequence int
}

func (id AppID) String() string { return "application_" + id.digits() }

// JobID returns the same ID as MapReduce spells it.
func (id AppID) JobID() string { return "job_" + id.digits() }

func (id AppID) digits() string { return fmt.Sprintf("%d_%04d", id.Cluster, id.Sequence) }

var (
	appPattern       = regexp.MustCompile(`^(?:application|job)_(\d{1,18})_(\d{1,9})$`)
	containerPattern = regexp.MustCompile(`^container_(?:e(\d{1,6})_)?(\d{1,18})_(\d{1,9})_(\d{1,9})_(\d{1,12})$`)
)

// ParseAppID accepts an application ID or a job ID.
func ParseAppID(text string) (AppID, error) {
	m := appPattern.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return AppID{}, fmt.Errorf("%q is not an ID such as application_1700000000000_0001 or job_1700000000000_0001", text)
	}
	return AppID{Cluster: number(m[1]), Sequence: int(number(m[2]))}, nil
}

// number reads digits that a pattern has matched; none are 0.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func appIDFrom(p *hadooppb.AppId) AppID {
	return AppID{Cluster: p.GetCluster(), Sequence: int(p.GetSequence())}
}

func (id AppID) proto() *hadooppb.AppId {
	return &hadooppb.AppId{Cluster: &id.Cluster, Sequence: new(int32(id.Sequence))}
}

// A ContainerID names a container.
type ContainerID struct {
	App     AppID
	Attempt int   // of the ApplicationMaster, from 1
	Number  int64 // the ResourceManager's epoch above epochShift, a sequence number below
}

const epochShift = 40

func (id ContainerID) String() string {
	epoch := ""
	if e := id.Number >> epochShift; e > 0 {
		epoch = fmt.Sprintf("e%02d_", e)
	}
	return fmt.Sprintf("container_%s%s_%02d_%06d", epoch, id.App.digits(), id.Attempt, id.Number&(1<<epochShift-1))
}

// ParseContainerID is the inverse of ContainerID.String.
func ParseContainerID(text string) (ContainerID, error) {
	m := containerPattern.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return ContainerID{}, fmt.Errorf("%q is not an ID such as container_1700000000000_0001_01_000001", text)
	}
	return ContainerID{
		App:     AppID{Cluster: number(m[2]), Sequence: int(number(m[3]))},
		Attempt: int(number(m[4])),
		Number:  number(m[1])<<epochShift | number(m[5]),
	}, nil
}

func containerIDFrom(p *hadooppb.ContainerId) ContainerID {
	return ContainerID{App: appIDFrom(p.GetAttempt().GetApp()), Attempt: int(p.GetAttempt().GetNumber()), Number: p.GetNumber()}
}

func (id ContainerID) proto() *hadooppb.ContainerId {
	return &hadooppb.ContainerId{Attempt: &hadooppb.AttemptId{App: id.App.proto(), Number: new(int32(id.Attempt))}, Number: &id.Number}
}
