// SPDX-License-Identifier: GPL-2.0-or-later

// The soak's Go process, which speaks as churn.c does. Its busy goroutines never yield, so they are
// often parked where a signal preempted them, while the collector scans and moves stacks.
package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const (
	spareProcessors = 8
	timeout         = 20 * time.Millisecond
	ignored         = syscall.SIGWINCH
	setSignalMask   = 2
)

type role struct {
	name  string
	steps atomic.Uint64
}

var (
	roles                                                  []*role
	blockedThreads                                         []int
	rounds, signals, waits, threads, children, collections atomic.Uint64
	keepsChildren                                          atomic.Bool
)

func check(claim bool) {
	if !claim {
		panic("a wrong result")
	}
}

// It has no stack check, so only a signal can preempt its caller's loop.
//
//go:noinline
func work_leaf(value uint32) uint32 { return value*3 + 1 }

//go:noinline
func work_nested(value, depth uint32) uint32 {
	if depth == 0 {
		return value
	}
	return work_leaf(work_nested(value, depth-1)) ^ depth
}

// The pointers lead into the stack, which moves as it grows.
//
//go:noinline
func work_descend(levels uint32, cell *uint32) uint32 {
	if levels == 0 {
		return *cell
	}
	next := *cell + 1
	return work_descend(levels-1, &next)
}

//go:noinline
func work_box(value uint32) *uint32 { return &value }

func compute() {
	const count = 200
	first := uint32(rounds.Add(count))
	box := work_box(first)
	for value := first; value != first+count; value++ {
		check(work_leaf(value) == value*3+1)
	}
	nested := first
	for level := uint32(1); level <= 7; level++ {
		nested = (nested*3 + 1) ^ level
	}
	check(work_nested(first, 7) == nested && *box == first)
}

func startRole(name string, prepare, step func()) {
	own := &role{name: name}
	roles = append(roles, own)
	go func() {
		for prepare(); ; own.steps.Add(1) {
			step()
		}
	}()
}

// The runtime's own signals would interrupt a wait, so the thread blocks all but the ignored one.
func startBlocker(name string, wait func() error) {
	tid := make(chan int)
	startRole(name, func() {
		runtime.LockOSThread()
		mask := ^(uint64(1) << (ignored - 1))
		syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setSignalMask,
			uintptr(unsafe.Pointer(&mask)), 0, 8, 0, 0)
		tid <- syscall.Gettid()
	}, func() {
		waits.Add(1)
		if err := wait(); err == syscall.EINTR {
			fmt.Fprintln(os.Stderr, "EINTR in", name)
		} else if err != nil && err != syscall.EAGAIN {
			panic(err)
		}
	})
	blockedThreads = append(blockedThreads, <-tid)
}

// The writer of single bytes is slow, so its reader is mostly blocked. With records it is the reverse.
func startStream(name string, ends [2]int, size int) {
	sent, received := make([]byte, size), make([]byte, size)
	var next byte
	startBlocker("write to a "+name, func() error {
		count, err := syscall.Write(ends[1], sent)
		if err == nil {
			check(count == size)
			sent[0]++
		}
		if size == 1 {
			time.Sleep(timeout)
		}
		return err
	})
	startBlocker("read from a "+name, func() error {
		count, err := syscall.Read(ends[0], received)
		if err == nil {
			check(count == size && received[0] == next)
			next++
		}
		if size > 1 {
			time.Sleep(timeout)
		}
		return err
	})
}

func startBlocking() {
	span := syscall.NsecToTimespec(int64(timeout))
	emptySet, _ := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	startBlocker("epoll_wait", func() error {
		_, err := syscall.EpollWait(emptySet, make([]syscall.EpollEvent, 1), int(timeout.Milliseconds()))
		return err
	})
	startBlocker("nanosleep", func() error { return syscall.Nanosleep(&span, nil) })
	startBlocker("sigtimedwait", func() error {
		unsent := uint64(1) << (syscall.SIGPWR - 1)
		_, _, err := syscall.Syscall6(syscall.SYS_RT_SIGTIMEDWAIT,
			uintptr(unsafe.Pointer(&unsent)), 0, uintptr(unsafe.Pointer(&span)), 8, 0, 0)
		return err
	})

	var pipe [2]int
	check(syscall.Pipe2(pipe[:], syscall.O_CLOEXEC) == nil)
	startStream("pipe", pipe, 4096)
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	check(err == nil)
	startStream("socket", sockets, 1)
}

// Otherwise the runtime's own threads would wait a whole round of the scheduler at each step.
func becomeNice() {
	runtime.LockOSThread()
	check(syscall.Setpriority(syscall.PRIO_PROCESS, syscall.Gettid(), 19) == nil)
}

func sendSignals() {
	check(syscall.Kill(os.Getpid(), syscall.SIGUSR1) == nil)
	for _, tid := range blockedThreads {
		check(syscall.Tgkill(os.Getpid(), tid, ignored) == nil)
	}
	time.Sleep(time.Millisecond)
}

// A goroutine that ends while it is locked to its thread takes the thread with it.
func replaceThread() {
	const levels = 300
	depth := make(chan uint32)
	go func() {
		runtime.LockOSThread()
		depth <- work_descend(levels, new(uint32))
	}()
	check(<-depth == levels)
	threads.Add(1)
	time.Sleep(timeout)
}

func runChild() {
	time.Sleep(5 * timeout)
	if keepsChildren.Load() {
		return
	}
	if output, err := exec.Command("/proc/self/exe", "child").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("a child: %v: %s", err, output))
	}
	children.Add(1)
}

func collect() {
	runtime.GC()
	collections.Add(1)
	time.Sleep(10 * timeout)
}

// A step of these takes seconds among the busy threads, so only "report all" waits for them.
var isSlow = map[string]bool{"replace thread": true, "run child": true, "collect": true}

func awaitProgress(ofAll bool) {
	var steps []uint64
	for _, each := range roles {
		steps = append(steps, each.steps.Load())
	}
	for i, each := range roles {
		complaint := time.AfterFunc(50*time.Second, func() {
			fmt.Fprintf(os.Stderr, "goroutine %d (%s) hangs\n", i, each.name)
		})
		for each.steps.Load() == steps[i] && (ofAll || !isSlow[each.name]) {
			time.Sleep(timeout)
		}
		complaint.Stop()
	}
}

func main() {
	if os.Args[1] == "child" {
		compute()
		return
	}
	busyThreads, err := strconv.Atoi(os.Args[1])
	check(err == nil)
	runtime.GOMAXPROCS(busyThreads + spareProcessors)
	check(pprof.StartCPUProfile(io.Discard) == nil)
	handled := make(chan os.Signal, 16)
	signal.Notify(handled, syscall.SIGUSR1, syscall.SIGCONT)
	signal.Ignore(ignored)

	nothing := func() {}
	startBlocking()
	startRole("handle signals", nothing, func() {
		check(<-handled != syscall.SIGCONT)
		signals.Add(1)
		compute()
	})
	startRole("send signals", nothing, sendSignals)
	startRole("replace thread", nothing, replaceThread)
	startRole("run child", nothing, runChild)
	startRole("collect", nothing, collect)
	for i := 0; i < busyThreads; i++ {
		startRole("compute", becomeNice, compute)
	}
	startRole("compute on any thread", nothing, compute)
	fmt.Println("ready", os.Getpid())

	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if keepsChildren.Store(lines.Text() == "keep"); !strings.HasPrefix(lines.Text(), "report") {
			continue
		}
		awaitProgress(lines.Text() == "report all")
		fmt.Printf("figures rounds=%d signals=%d waits=%d threads=%d children=%d collections=%d\n",
			rounds.Load(), signals.Load(), waits.Load(), threads.Load(), children.Load(),
			collections.Load())
	}
}
