package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	clockTick = 10 * time.Millisecond // USER_HZ is 100 on every Linux that Go supports
	// killPatience bounds the wait for killed processes, which a stuck disk
	// can keep alive.
	killPatience = 2 * time.Second
)

var (
	adopting atomic.Bool
	// leaders holds the programs that were started and not yet reaped.
	// starting covers the moment between a fork and its entry there.
	leaders  sync.Map
	starting sync.RWMutex
)

// AdoptOrphans makes this process the parent of every descendant that loses
// its own. Only then can Kill find a daemon that a program left behind.
func AdoptOrphans() {
	adopting.Store(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil)
}

func forgetLeader(pid int) { leaders.Delete(pid) }

// Usage adds up the program and its descendants, as YARN does.
func (p *Process) Usage() (Usage, bool) {
	pending, _ := p.orphans()
	select {
	case <-p.exited:
	default:
		pending = append(pending, p.pid)
	}
	return addUp(pending), true
}

// OwnUsage adds up this process and all its descendants, which is what YARN holds against a container.
func OwnUsage() Usage {
	// Until it runs its program, a child seems to have all of our memory.
	starting.Lock()
	defer starting.Unlock()
	return addUp([]int{os.Getpid()})
}

func addUp(pending []int) (total Usage) {
	total.OnlySleep = len(pending) > 0
	for len(pending) > 0 {
		pid := pending[0]
		pending = pending[1:]
		if s, ok := readStat(pid); ok {
			total.RSS += s.RSS
			total.Mapped += s.Mapped
			total.CPU += s.CPU
			total.OnlySleep = total.OnlySleep && s.OnlySleep
			total.Runnable = total.Runnable || s.Runnable
			pending = append(pending, children(pid)...)
		}
	}
	return total
}

// killStrays kills and reaps the program's orphans. Each death makes orphans
// of the next generation, so it goes on until there are none.
func (p *Process) killStrays() {
	if !adopting.Load() {
		return
	}
	patience := time.NewTimer(killPatience)
	defer patience.Stop()
	select {
	case <-p.exited:
	case <-patience.C:
		return
	}
	for orphans, changing := p.orphans(); len(orphans) > 0 || changing; orphans, changing = p.orphans() {
		for _, pid := range orphans {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		select {
		case <-time.After(time.Millisecond):
		case <-patience.C:
			return
		}
	}
}

// orphans returns the program's living descendants that we have adopted. It
// reaps the dead ones of any program. changing says that another look may find
// more: one has died and may have left children, or cannot be told apart yet.
func (p *Process) orphans() (pids []int, changing bool) {
	if !adopting.Load() {
		return nil, false
	}
	isLeader := func(pid int) bool {
		_, ok := leaders.Load(pid)
		return ok
	}
	// The kernel gives orphans to the main thread.
	self := os.Getpid()
	adopted := slices.DeleteFunc(childrenOfThread(self, strconv.Itoa(self)), isLeader)
	if len(adopted) == 0 {
		return nil, false
	}
	starting.Lock()
	defer starting.Unlock()
	for _, pid := range adopted {
		switch s, ok := readStat(pid); {
		case isLeader(pid) || s.group == unix.Getpgrp(): // one in our own group was started by some other package
		case !ok:
			changing = true
		case s.zombie:
			reaped, _ := unix.Wait4(pid, nil, unix.WNOHANG, nil)
			changing = changing || reaped == pid
		case s.group == p.pid:
			pids = append(pids, pid)
		default:
			environment, _ := os.ReadFile(procPath(pid, "environ"))
			if p.mark != "" && slices.Contains(strings.Split(string(environment), "\x00"), p.mark) {
				pids = append(pids, pid)
			}
			// The environment reads as empty while a process is inside execve or exit.
			changing = changing || len(environment) == 0 && !s.noEnvironment
		}
	}
	return pids, changing
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func children(pid int) (pids []int) {
	if !kernelListsChildren() {
		return scanForChildren(pid)
	}
	threads, _ := os.ReadDir(procPath(pid, "task"))
	for _, thread := range threads {
		pids = append(pids, childrenOfThread(pid, thread.Name())...)
	}
	return pids
}

var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

func childrenOfThread(pid int, thread string) (pids []int) {
	if !kernelListsChildren() {
		return scanForChildren(pid)
	}
	list, _ := os.ReadFile(procPath(pid, "task/"+thread+"/children"))
	for field := range bytes.FieldsSeq(list) {
		if child, err := strconv.Atoi(string(field)); err == nil {
			pids = append(pids, child)
		}
	}
	return pids
}

// scanForChildren serves kernels built without CONFIG_PROC_CHILDREN.
func scanForChildren(parent int) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if s, ok := readStat(pid); ok && s.parent == parent {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

type stat struct {
	Usage
	parent, group int
	zombie        bool
	onDisk        bool // it waits for a disk
	noEnvironment bool // it runs a program that was given none, or one that we may not look into
}

func readStat(pid int) (stat, bool) {
	text, _ := os.ReadFile(procPath(pid, "stat"))
	// The fields after the name, which may hold anything, start at number 3.
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) < 49 {
		return stat{}, false
	}
	field := func(number int) int64 {
		n, _ := strconv.ParseInt(string(fields[number-3]), 10, 64)
		return n
	}
	return stat{
		Usage: Usage{
			RSS:       field(24) * int64(os.Getpagesize()),
			Mapped:    field(23),
			CPU:       time.Duration(field(14)+field(15)+field(16)+field(17)) * clockTick,
			OnlySleep: bytes.Contains(text, []byte(" (sleep) ")),
			Runnable:  fields[0][0] == 'R',
		},
		parent: int(field(4)), group: int(field(5)), zombie: fields[0][0] == 'Z', onDisk: fields[0][0] == 'D',
		noEnvironment: field(26) != 0 && field(50) == field(51),
	}, true
}
