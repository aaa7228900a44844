package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// parallelism is how many objects of one bundle are worked on at once.
const parallelism = 16

// each works on all the things side by side, and gives all their failures. Once the cluster or the time has gone, it
// starts no more.
func each[T any](ctx context.Context, things []T, work func(at int, thing T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelism)
	var isHopeless atomic.Bool
	failures := make([]error, len(things))
	for at, thing := range things {
		group.Go(func() error {
			if isHopeless.Load() {
				return nil
			}
			failures[at] = work(at, thing)
			if failures[at] != nil && (ctx.Err() != nil || failure.Down(failures[at])) {
				isHopeless.Store(true)
				return failures[at]
			}
			return nil
		})
	}
	if err := group.Wait(); failure.Down(err) {
		return err // The others say the same.
	}
	return joinSome(failures)
}

// mostListed is how many objects or failures a message names.
const mostListed = 30

// joinSome is errors.Join for the first few that are not nil, with a count of the rest.
func joinSome(failures []error) error {
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	if len(failures) > mostListed {
		failures = append(failures[:mostListed], fmt.Errorf("and %d more", len(failures)-mostListed))
	}
	return errors.Join(failures...)
}

// some gives the first few lines, and a count of the rest.
func some(lines []string) []string {
	if len(lines) <= mostListed {
		return lines
	}
	return append(lines[:mostListed:mostListed], fmt.Sprintf("and %d more", len(lines)-mostListed))
}

// warn gives one warning for many objects of a bundle, and none for no lines.
func warn(in *scope.Scope, client *kube.Client, name Name, summary, introduction string, lines []string) {
	if len(lines) > 0 {
		warning := newWarning(in, client, name, summary, introduction, lines)
		in.Warn(warning.Summary, warning.Detail)
	}
}

func newWarning(in *scope.Scope, client *kube.Client, name Name, summary, introduction string, lines []string) run.Warning {
	detail := fmt.Sprintf("On cluster %q, %s\n\n  %s", client.Name(), introduction, strings.Join(lines, "\n  "))
	return in.Run.About(fmt.Sprintf("bundle %s, on cluster %q", name, client.Name()), run.Warning{Summary: summary, Detail: detail})
}
