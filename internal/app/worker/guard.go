package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bobbin/internal/sys/proc"
)

// guardEvery is a small part of the 3 s between two looks of ContainersMonitorImpl.
const guardEvery = 25 * time.Millisecond

var errOutgrown = errors.New("it outgrew the master's container")

// Limits are the memory, in bytes, that a process and its descendants may have. Zero is no limit.
type Limits struct{ Resident, Mapped int64 }

func (l Limits) check(use proc.Usage, times int64) error {
	switch {
	case l.Resident > 0 && use.RSS > times*l.Resident:
		return fmt.Errorf("at %d MB %w, and moves to one of its own", use.RSS>>20, errOutgrown)
	case l.Mapped > 0 && use.Mapped > times*l.Mapped:
		return fmt.Errorf("at %d MB of address space %w, and moves to one of its own", use.Mapped>>20, errOutgrown)
	}
	return nil
}

// guard stops an attempt before YARN would kill the master for it. Like ContainersMonitorImpl it bears with
// up to twice a limit for one look, since that is how a process that has just forked is counted.
func (l Limits) guard(ctx context.Context, stop context.CancelCauseFunc) {
	ticker := time.NewTicker(guardEvery)
	defer ticker.Stop()
	for times := int64(2); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		use := proc.OwnUsage()
		if err := l.check(use, times); err != nil {
			stop(err)
			return
		}
		if times = 2; l.check(use, 1) != nil {
			times = 1
		}
	}
}
