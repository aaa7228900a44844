package scope

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/cluster"
)

const (
	// DefaultTimeout limits a step unless the type or the user says otherwise.
	DefaultTimeout = 10 * time.Minute
	// A cluster that gives no sign of starting is more often mistyped than late, so it gets less than the whole default.
	defaultRetryBudget = time.Minute
	// A cluster that the user allows to be away must not hold up the others.
	skipRetryBudget = 10 * time.Second
)

// Timeout limits one step of a resource.
type Timeout struct {
	// Step is its argument in the timeouts block, such as "create".
	Step string
	// Given is the user's timeout, or zero.
	Given time.Duration
	// Default is DefaultTimeout unless set.
	Default time.Duration
}

// Start gives the context of a step that has no Scope, such as an ephemeral resource's wait.
func (t Timeout) Start(ctx context.Context) (context.Context, context.CancelFunc) {
	return t.start(ctx, cluster.Fail)
}

func (t Timeout) start(ctx context.Context, policy cluster.Policy) (context.Context, context.CancelFunc) {
	limit := cmp.Or(t.Given, t.Default, DefaultTimeout)
	budget := cmp.Or(t.Given, defaultRetryBudget)
	if policy.Skips() {
		budget = min(budget, skipRetryBudget)
	}
	return context.WithTimeoutCause(retry.WithBudget(ctx, budget), limit, timedOut{t.Step, limit})
}

// startDelete does not wait for a cluster to start if the user is ready to do without it.
func (t Timeout) startDelete(ctx context.Context, policy cluster.Policy) (context.Context, context.CancelFunc) {
	ctx, cancel := t.start(ctx, policy)
	if policy.Skips() {
		ctx = retry.WithBudget(ctx, retry.DefaultBudget)
	}
	return ctx, cancel
}

type timedOut struct {
	step  string
	limit time.Duration
}

func (e timedOut) Error() string {
	return fmt.Sprintf("timed out after %s; timeouts.%s allows more", e.limit, e.step)
}

func (timedOut) Unwrap() error { return context.DeadlineExceeded }
