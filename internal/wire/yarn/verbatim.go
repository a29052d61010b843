package yarn

import "bobbin/internal/wire/hadooppb"

// Verbatim is a report as Hadoop's commands show it: with "N/A" and -1 for what the ResourceManager lacks
// or withholds.
type Verbatim struct {
	Host, TrackingURL, OriginalTrackingURL, Diagnostics string
	Port                                                int
	StartMillis, FinishMillis                           int64

	Containers, ReservedContainers int
	UsedMB, ReservedMB, NeededMB   int64
	Allocated, Preempted           *Consumption // nil if unknown

	Unmanaged                  bool
	NodeLabel, MasterNodeLabel string
	Lifetimes                  []Lifetime // at most one
	ClusterName                string     // the ResourceManager's yarn.resourcemanager.cluster-id
}

// Consumption is resources multiplied by the seconds for which they were held.
type Consumption struct {
	MemoryMB, Cores int64
	Others          map[string]int64 // a site's own resources, by name
}

// A Lifetime says when the ResourceManager will kill an application.
type Lifetime struct {
	Until       string // a time, or UNLIMITED
	SecondsLeft int64
}

func verbatimFrom(p *hadooppb.Report) Verbatim {
	usage := p.GetUsage()
	v := Verbatim{
		Host: p.GetHost(), TrackingURL: p.GetTrackingUrl(), OriginalTrackingURL: p.GetOriginalTrackingUrl(), Diagnostics: p.GetDiagnostics(),
		Port: int(p.GetPort()), StartMillis: p.GetStartMs(), FinishMillis: p.GetFinishMs(),
		Containers: int(usage.GetContainers()), ReservedContainers: int(usage.GetReservedContainers()),
		UsedMB: usage.GetUsed().GetMemoryMb(), ReservedMB: usage.GetReserved().GetMemoryMb(), NeededMB: usage.GetNeeded().GetMemoryMb(),
		Unmanaged: p.GetUnmanaged(), NodeLabel: p.GetNodeLabel(), MasterNodeLabel: p.GetMasterNodeLabel(), ClusterName: p.GetClusterName(),
		Lifetimes: convert(p.GetLimits(), func(limit *hadooppb.Report_Limit) Lifetime {
			return Lifetime{limit.GetLeft().GetUntil(), limit.GetLeft().GetSeconds()}
		}),
	}
	if usage != nil {
		v.Allocated = consumptionFrom(usage.GetMemorySeconds(), usage.GetCoreSeconds(), usage.Amounts)
		v.Preempted = consumptionFrom(usage.GetPreemptedMemorySeconds(), usage.GetPreemptedCoreSeconds(), usage.PreemptedAmounts)
	}
	return v
}

// consumptionFrom lets the list overrule the two older fields, as ApplicationResourceUsageReportPBImpl does.
func consumptionFrom(memoryMB, cores int64, amounts []*hadooppb.Usage_Amount) *Consumption {
	c := &Consumption{MemoryMB: memoryMB, Cores: cores, Others: map[string]int64{}}
	for _, amount := range amounts {
		switch name := amount.GetResource(); name {
		case "memory-mb":
			c.MemoryMB = amount.GetSeconds()
		case "vcores":
			c.Cores = amount.GetSeconds()
		default:
			c.Others[name] = amount.GetSeconds()
		}
	}
	return c
}
