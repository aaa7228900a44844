package driver

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"terraform-provider-farrier/acctest/process"
)

// Run runs one command, such as "apply", "-auto-approve", without colours.
// The error of a command that fails quotes its output; the Result is there in either case.
func (w *Workspace) Run(ctx context.Context, args ...string) (Result, error) {
	command, err := w.Start(ctx, args...)
	if err != nil {
		return Result{ExitCode: -1}, err
	}
	return command.Wait()
}

// Start is Run without the wait. The command is killed when ctx ends.
func (w *Workspace) Start(ctx context.Context, args ...string) (*Command, error) {
	if err := w.prepare(ctx); err != nil {
		return nil, err
	}
	return w.start(ctx, args...)
}

func (w *Workspace) start(ctx context.Context, args ...string) (*Command, error) {
	c := &Command{name: string(w.CLI) + " " + strings.Join(args, " "), cmd: exec.Command(w.program, args...)}
	c.cmd.Dir = w.Dir
	c.cmd.Env = append([]string{"TF_CLI_ARGS=-no-color"}, w.Environ()...)
	c.cmd.Stdout, c.cmd.Stderr = &c.stdout, &c.stderr
	c.cmd.WaitDelay = time.Minute // for an orphan that holds the pipes
	var err error
	if c.Process, err = process.Start(c.cmd); err != nil {
		return nil, err
	}
	c.release = context.AfterFunc(ctx, c.Kill)
	return c, nil
}

// A Command is a running CLI. Interrupt is Ctrl-C; Kill ends it and its providers without warning.
type Command struct {
	*process.Process

	name           string
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	release        func() bool
}

// Wait waits for the end of the command.
func (c *Command) Wait() (Result, error) {
	err := c.Process.Wait()
	c.release()
	result := Result{ExitCode: c.cmd.ProcessState.ExitCode(), Stdout: c.stdout.String(), Stderr: c.stderr.String()}
	if err != nil {
		return result, fmt.Errorf("%s: %w\n%s", c.name, err, result.Text())
	}
	return result, nil
}
