package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// A Process is a running replica or server. It is killed when the test ends,
// and the end of its log is printed if the test failed.
type Process struct {
	t              testing.TB
	name           string
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
	peakRSS        atomic.Int64
}

// Start starts a program, with NAME=VALUE pairs added to the environment.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.WaitDelay = time.Second
	p.cmd.SysProcAttr = dieWithParent()
	must(t, p.cmd.Start())
	p.name = fmt.Sprintf("%s %s (pid %d)", filepath.Base(program), strings.Join(args, " "), p.cmd.Process.Pid)
	go func() {
		_ = p.cmd.Wait() // Wait reports the exit status
		close(p.exited)
	}()
	go p.watchMemory()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			const tail = 6000
			log := p.Log()
			t.Logf("%s:\n%s", p.name, log[max(0, len(log)-tail):])
		}
	})
	return p
}

// Stdout returns what the process has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Log returns what the process has written to standard error so far.
func (p *Process) Log() string { return p.stderr.String() }

// AwaitLog waits until the log holds text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	Eventually(p.t, Patience, func() error {
		running := p.Running()
		if strings.Contains(p.Log(), text) {
			return nil
		}
		if !running {
			p.t.Fatalf("%s exited without logging %q", p.name, text)
		}
		return fmt.Errorf("%s has not logged %q", p.name, text)
	})
}

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the process to exit, and returns its status, which is -1 after a signal.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Scale(2*Patience, 20*Patience)):
		p.t.Fatalf("%s does not exit", p.name)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Succeeds waits for the process to exit, and fails the test unless its status is 0.
func (p *Process) Succeeds() *Process {
	p.t.Helper()
	if status := p.Wait(); status != 0 {
		p.t.Fatalf("%s exited with status %d", p.name, status)
	}
	return p
}

// Kill sends SIGKILL, and returns once the process is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have exited already
	<-p.exited
}

// Terminate sends SIGTERM. Follow it with Wait or Succeeds.
func (p *Process) Terminate() *Process { return p.signal(syscall.SIGTERM) }

// Freeze stops the process where it is, as a long pause of its machine would.
func (p *Process) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

func (p *Process) signal(signal os.Signal) *Process {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("%s: %v", p.name, err)
	}
	return p
}

// PeakRSS returns the most memory, in bytes, that the process has had resident. It needs Linux.
func (p *Process) PeakRSS() int64 {
	p.t.Helper()
	peak := p.peakRSS.Load()
	if peak == 0 {
		Unavailable(p.t, "/proc does not give the peak memory of "+p.name)
	}
	return peak
}

// watchMemory samples the kernel's high-water mark. The figure in the exit status
// will not do: it starts from the peak of the test process, which the child was forked from.
func (p *Process) watchMemory() {
	for path := fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid); p.Running(); time.Sleep(50 * time.Millisecond) {
		status, err := os.ReadFile(path)
		if err != nil {
			return
		}
		var kibibytes int64
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
			p.peakRSS.Store(kibibytes << 10)
		}
	}
}

type output struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.Write(b)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.buffer.String()
}
