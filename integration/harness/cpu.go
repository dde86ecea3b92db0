package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// CPU returns the processor time that the process has used. While it runs, that needs Linux.
func (p *Process) CPU() (total time.Duration) {
	p.t.Helper()
	if !p.Running() {
		return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
	}
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid))
	if len(threads) == 0 {
		Unavailable(p.t, "/proc does not give the processor time of "+p.name)
	}
	for _, thread := range threads {
		var nanoseconds time.Duration
		if stat, err := os.ReadFile(thread); err == nil {
			_, _ = fmt.Sscan(string(stat), &nanoseconds)
		}
		total += nanoseconds
	}
	return total
}
