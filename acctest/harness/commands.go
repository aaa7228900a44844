package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/sandbox"
)

// Changes are a plan's actions by address.
type Changes = map[string]driver.Action

// The actions.
const (
	Create  = driver.Create
	Update  = driver.Update
	Replace = driver.Replace
	Delete  = driver.Delete
)

// A Result is what a command printed, with assertions that can be chained.
type Result struct {
	driver.Result
	w *Workspace
}

// Try runs any command, and leaves its exit code to the caller.
func (w *Workspace) Try(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Run runs any command, which must succeed.
func (w *Workspace) Run(args ...string) Result {
	w.t.Helper()
	return w.Try(args...).ExpectSuccess()
}

// Apply plans and applies.
func (w *Workspace) Apply(flags ...string) Result {
	w.t.Helper()
	return w.Run(append([]string{"apply", "-auto-approve"}, flags...)...)
}

// Destroy destroys.
func (w *Workspace) Destroy(flags ...string) Result {
	w.t.Helper()
	return w.Run(append([]string{"destroy", "-auto-approve"}, flags...)...)
}

// Import imports one resource.
func (w *Workspace) Import(address, id string) Result {
	w.t.Helper()
	return w.Run("import", address, id)
}

// PlanError expects a plan to fail with errors that contain every phrase.
func (w *Workspace) PlanError(phrases ...string) Result {
	w.t.Helper()
	return w.Try("plan").ExpectError(phrases...)
}

// ApplyError is PlanError for an apply.
func (w *Workspace) ApplyError(phrases ...string) Result {
	w.t.Helper()
	return w.Try("apply", "-auto-approve").ExpectError(phrases...)
}

// DestroyError is PlanError for a destroy.
func (w *Workspace) DestroyError(phrases ...string) Result {
	w.t.Helper()
	return w.Try("destroy", "-auto-approve").ExpectError(phrases...)
}

// ExpectSuccess ends the test if the command failed.
func (r Result) ExpectSuccess() Result {
	r.w.t.Helper()
	if r.ExitCode != 0 {
		r.w.t.Fatalf("exit code %d:\n%s", r.ExitCode, r.Text())
	}
	return r
}

// ExpectError requires a failure whose errors contain every phrase, however they were wrapped.
func (r Result) ExpectError(phrases ...string) Result {
	r.w.t.Helper()
	if r.ExitCode == 0 {
		r.w.t.Fatalf("the command should have failed with %q:\n%s", phrases, r.Text())
	}
	return r.expect("errors", r.Errors(), phrases)
}

// ExpectWarning requires warnings that contain every phrase.
func (r Result) ExpectWarning(phrases ...string) Result {
	r.w.t.Helper()
	return r.expect("warnings", r.Warnings(), phrases)
}

// ExpectNoWarnings requires that there were none.
func (r Result) ExpectNoWarnings() Result {
	r.w.t.Helper()
	if warnings := r.Warnings(); len(warnings) > 0 {
		r.w.t.Errorf("unexpected warnings: %q", warnings)
	}
	return r
}

// ExpectText requires every phrase somewhere in the output.
func (r Result) ExpectText(phrases ...string) Result {
	r.w.t.Helper()
	return r.expect("output", []string{driver.OneLine(r.Text())}, phrases)
}

// ExpectChanges requires that the printed plan has these actions and no others.
func (r Result) ExpectChanges(want Changes) Result {
	r.w.t.Helper()
	if got := r.Changes(); !maps.Equal(got, want) {
		r.w.t.Fatalf("planned %v, want %v:\n%s", got, want, r.Text())
	}
	return r
}

func (r Result) expect(what string, texts, phrases []string) Result {
	r.w.t.Helper()
	missing := slices.DeleteFunc(slices.Clone(phrases), func(phrase string) bool {
		return strings.Contains(strings.Join(texts, "\n"), driver.OneLine(phrase))
	})
	if len(texts) == 0 || len(missing) > 0 {
		r.w.t.Fatalf("want %s with %q:\n%s", what, missing, r.Text())
	}
	return r
}

// A Command is a CLI that runs beside the test. Interrupt is Ctrl-C; Kill ends it and its providers without warning.
type Command struct {
	*driver.Command
	w    *Workspace
	name string
	ctx  context.Context
}

// Start starts any command, such as "apply", "-auto-approve". Wait must follow.
func (w *Workspace) Start(args ...string) *Command {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*sandbox.Patience)
	w.t.Cleanup(cancel)
	command, err := w.driver.Start(ctx, args...)
	w.check(err)
	w.t.Cleanup(command.Kill)
	w.commands++
	return &Command{Command: command, w: w, name: fmt.Sprintf("command %d (%s)", w.commands, args[0]), ctx: ctx}
}

// Await polls until condition holds. The test fails if the command ends first.
func (c *Command) Await(what string, condition func() bool) {
	c.w.t.Helper()
	sandbox.Eventually(c.w.t, what, func() bool {
		select {
		case <-c.Done():
			if !condition() {
				c.w.t.Fatalf("%s ended before %s:\n%s", c.name, what, c.Wait().Text())
			}
			return true
		default:
			return condition()
		}
	})
}

// Wait waits for the end of the command, whatever its exit code, and checks for leaks.
func (c *Command) Wait() Result {
	c.w.t.Helper()
	result, _ := c.Command.Wait() // the result has the exit code
	if c.ctx.Err() != nil {
		c.w.t.Fatalf("%s did not end:\n%s", c.name, result.Text())
	}
	c.w.evidence.Add("the output of "+c.name, []byte(result.Text()))
	c.w.Inspect(c.name, c.w.Dir)
	if result.Says("plugin crashed!") {
		c.w.t.Fatalf("a provider crashed:\n%s", result.Text())
	}
	return Result{Result: result, w: c.w}
}
