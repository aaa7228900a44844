//go:build !linux

package process

import (
	"os"
	"os/exec"
)

// tieToParent leaves the child in its parent's process group, where Ctrl-C
// reaches it. Only Linux can end a child whose parent was killed.
func tieToParent(*exec.Cmd) {}

func kill(p *os.Process) {
	_ = p.Kill() // fails only if it has ended
}

// killChildren cannot find them here. A CLI's providers end when it does.
func killChildren(p *os.Process) { kill(p) }
