package process

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// tieToParent has the kernel kill the child when its parent dies. The child's
// own process group keeps a terminal's Ctrl-C from it, so the parent can clean up in order.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

func signalGroup(p *os.Process, signal syscall.Signal) {
	_ = syscall.Kill(-p.Pid, signal) // fails only if the group has ended
}

// killChildren finds them by the parent's id in their status files.
func killChildren(p *os.Process) {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is well formed
	for _, path := range statuses {
		status, _ := os.ReadFile(path) // fails only if that process has ended
		if bytes.Contains(status, fmt.Appendf(nil, "\nPPid:\t%d\n", p.Pid)) {
			if child, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil {
				_ = syscall.Kill(child, syscall.SIGKILL) // fails only if it has ended
			}
		}
	}
}
