package process

import (
	"os"
	"os/exec"
	"syscall"
)

// tieToParent has the kernel kill the child when its parent dies. The child's
// own process group keeps a terminal's Ctrl-C from it, so the parent can clean up in order.
func tieToParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

func kill(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // fails only if the group has ended
}
