package fsshell

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"bobbin/hdfsio"
)

const (
	replicaPoll = 500 * time.Millisecond
	pollsPerDot = 20 // Hadoop looks every ten seconds, and prints a dot
)

func setrep(s *shell, operands []string) error {
	copies, err := parseNumber(operands[0], 16)
	if err != nil {
		s.say("setrep: Illegal replication, a positive integer expected")
		return err
	} else if copies < 1 {
		return usageError("replication must be >= 1")
	}
	var awaited []func() error
	s.walk(operands[1:], true, func(it item) error {
		switch {
		case it.Dir:
			return nil
		case it.ErasureCoded:
			fmt.Fprintf(s.out, "Did not set replication for: %s, because it's an erasure coded file.\n", it.shown)
			return nil
		}
		// RawLocalFileSystem agrees to any number. It then waits for ever, which is left out.
		err := s.fs.SetReplication(it.Path, copies)
		replicated := !errors.Is(err, errors.ErrUnsupported)
		if err != nil && replicated {
			return err
		}
		fmt.Fprintf(s.out, "Replication %d set: %s\n", copies, it.shown)
		if s.has("w") {
			awaited = append(awaited, func() error { return s.awaitReplicas(it, copies, replicated) })
		}
		return nil
	})
	for _, await := range awaited {
		if err := await(); err != nil || s.stopped() {
			return err
		}
	}
	return nil
}

func (s *shell) awaitReplicas(it item, copies int, replicated bool) error {
	fmt.Fprintf(s.out, "Waiting for %s ...", it.shown)
	for polls, warned := 0, false; replicated; polls++ {
		blocks, err := s.fs.Blocks(it.Info)
		if err != nil {
			return err
		}
		unsettled := slices.IndexFunc(blocks, func(block hdfsio.Block) bool { return len(block.Hosts) != copies })
		if unsettled < 0 {
			break
		}
		if !warned && len(blocks[unsettled].Hosts) > copies {
			warned = true
			fmt.Fprintln(s.out, "\nWARNING: the waiting time may be long for DECREASING the number of replications.")
		}
		if polls%pollsPerDot == 0 {
			fmt.Fprint(s.out, ".")
		}
		if !s.pause(replicaPoll) {
			return nil
		}
	}
	fmt.Fprintln(s.out, " done")
	return nil
}
