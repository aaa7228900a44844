// Package process runs the child processes of tests and of the demo so that none outlives its parent.
package process

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// A Process is a running child.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
	err  error
}

// Start starts cmd.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	tieToParent(cmd)
	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that started it, so that thread has to last as long.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Serve starts cmd with its output appended to the file log, and waits until ready returns nil.
// If the server ends first, or ctx does, the error quotes the end of the log.
func Serve(ctx context.Context, cmd *exec.Cmd, log string, ready func(context.Context) error) (*Process, error) {
	file, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	p, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	p.log = log
	if err := p.await(ctx, ready); err != nil {
		p.Kill()
		return nil, fmt.Errorf("starting %s: %w\n%s", filepath.Base(cmd.Path), err, p.logTail())
	}
	return p, nil
}

func (p *Process) await(ctx context.Context, ready func(context.Context) error) error {
	for {
		// A stranger that took the server's port may accept the probe and never answer.
		probe, cancel := context.WithTimeout(ctx, 10*time.Second)
		err := ready(probe)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("it ended (%s)", p.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (p *Process) logTail() string {
	text, _ := os.ReadFile(p.log) // the start has failed already; the log only adds to the message
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the end of the process, and returns what exec.Cmd.Wait did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Interrupt sends SIGINT, as Ctrl-C does.
func (p *Process) Interrupt() { p.Signal(syscall.SIGINT) }

// Signal sends a signal to the process alone.
func (p *Process) Signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only if it has ended
}

// SignalGroup sends a signal as CI does to cancel a job: on Linux to the descendants too.
func (p *Process) SignalGroup(signal syscall.Signal) { signalGroup(p.cmd.Process, signal) }

// Kill ends the process at once, on Linux with its descendants, and waits for it.
func (p *Process) Kill() {
	select {
	case <-p.done:
	default:
		p.SignalGroup(syscall.SIGKILL)
		<-p.done
	}
}

// KillChildren ends the processes that this one has started, such as a CLI's providers, and on Linux leaves it running.
func (p *Process) KillChildren() {
	select {
	case <-p.done:
	default:
		killChildren(p.cmd.Process)
	}
}

// OnFreePort calls start with a loopback port that was free a moment ago, and
// again with another if something else took it first.
func OnFreePort(start func(port int) error) error {
	for attempt := 1; ; attempt++ {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		if err := listener.Close(); err != nil {
			return err
		}
		err = start(port)
		if err == nil || attempt == 5 || !strings.Contains(strings.ToLower(err.Error()), "address already in use") {
			return err
		}
	}
}
