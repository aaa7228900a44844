// Package retry repeats what failed for a passing reason, for as long as the context allows. The retry budget is how
// long one request is repeated after transient failures.
package retry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"terraform-provider-farrier/internal/base/failure"
)

// DefaultBudget is the retry budget unless the context says otherwise. It is short because a plan should report a dead
// cluster and not wait for it.
const DefaultBudget = 4 * time.Second

// throttleBudget is the least budget for a busy server that says when to come back. It is up, so nothing is gained by
// failing soon.
const throttleBudget = time.Minute

type budgetKey struct{}

// WithBudget sets the retry budget. With more than DefaultBudget, a cluster that is known to be starting is waited for
// until the context ends.
func WithBudget(ctx context.Context, budget time.Duration) context.Context {
	return context.WithValue(ctx, budgetKey{}, budget)
}

func Budget(ctx context.Context) time.Duration {
	if budget, ok := ctx.Value(budgetKey{}).(time.Duration); ok {
		return budget
	}
	return DefaultBudget
}

// Do calls attempt until it succeeds, fails for good, or has failed for longer than the context's retry budget.
// It gives the last failure, which says more than that time ran out.
func Do(ctx context.Context, attempt func() error) error {
	start, budget, pauses := time.Now(), Budget(ctx), backoff()
	var last error
	for {
		err := attempt()
		if err != nil && last != nil && ctx.Err() != nil {
			return fmt.Errorf("%w (gave up: %w)", last, context.Cause(ctx))
		}
		if err == nil || !failure.Of(err).Transient {
			return err
		}
		last = err
		classified := failure.Of(err)
		pause := max(pauses.Step(), classified.After)
		waitOut := classified.Starting && budget > DefaultBudget
		limit := budget
		isThrottled := classified.After > 0 && !classified.Outage
		if isThrottled && budget > 0 {
			limit = max(budget, throttleBudget)
		}
		if !waitOut && time.Since(start)+pause > limit {
			return err
		}
		if cause := sleep(ctx, pause); cause != nil {
			return fmt.Errorf("%w (gave up: %w)", err, cause)
		}
	}
}

type notYet struct{ error }

// Later marks a failure that waiting may cure, such as a lost race, for OnLater.
func Later(reason error) error { return notYet{reason} }

func (e notYet) Unwrap() error { return e.error }

// OnLater repeats an attempt for as long as it fails with Later. When the context ends first, it gives the last reason.
// That is then a refusal whatever its kind was: a thing that never appeared is not gone.
func OnLater(ctx context.Context, attempt func() error) error {
	var last error
	err := Until(ctx, func() (bool, error) {
		err := attempt()
		if early, ok := errors.AsType[notYet](err); ok {
			last = early.error
			return false, nil
		}
		return true, err
	})
	if err != nil && last != nil && ctx.Err() != nil {
		return failure.New(failure.Refused, "%w (gave up: %w)", last, context.Cause(ctx))
	}
	return err
}

// Until polls until done says so or fails. When the context ends first, it gives only the context's cause, and the
// caller must add what it was waiting for.
func Until(ctx context.Context, done func() (bool, error)) error {
	pauses := backoff()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if cause := sleep(ctx, pauses.Step()); cause != nil {
			return cause
		}
	}
}

func backoff() wait.Backoff {
	return wait.Backoff{Duration: 100 * time.Millisecond, Factor: 1.6, Jitter: 0.2, Steps: 100, Cap: 2 * time.Second}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}
