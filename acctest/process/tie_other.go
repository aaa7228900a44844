//go:build !linux

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// tieToParent leaves the child in its parent's process group, where Ctrl-C
// reaches it. Only Linux can end a child whose parent was killed.
func tieToParent(*exec.Cmd) {}

func signalGroup(p *os.Process, signal syscall.Signal) {
	_ = p.Signal(signal) // fails only if it has ended
}

// killChildren cannot find them here. A CLI's providers end when it does.
func killChildren(p *os.Process) { signalGroup(p, syscall.SIGKILL) }
