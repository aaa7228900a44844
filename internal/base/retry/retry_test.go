package retry_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

// The clock in a synctest bubble is simulated, so these durations do not depend on the machine.
func TestHowLongAFailureIsBorne(t *testing.T) {
	down := errors.New("down")
	busy := func(after time.Duration) error {
		return &failure.Error{Err: down, Transient: true, ServerUp: true, After: after}
	}
	for name, given := range map[string]struct {
		err         error
		budget      time.Duration
		least, most time.Duration
	}{
		"a refusal not at all":                      {down, time.Minute, 0, 0},
		"an outage for the budget":                  {failure.Outage(down), time.Minute, 55 * time.Second, time.Minute},
		"a start to the end of the context":         {&failure.Error{Err: down, Transient: true, Starting: true}, time.Minute, time.Hour, time.Hour},
		"a start only briefly in a plan":            {&failure.Error{Err: down, Transient: true, Starting: true}, retry.DefaultBudget, time.Second, retry.DefaultBudget},
		"a busy server's pause in a plan":           {busy(5 * time.Second), retry.DefaultBudget, 55 * time.Second, time.Minute},
		"and that of its own 503":                   {&failure.Error{Err: down, Transient: true, After: 5 * time.Second}, retry.DefaultBudget, 55 * time.Second, time.Minute},
		"but not a gateway's":                       {&failure.Error{Err: down, Transient: true, Outage: true, After: 5 * time.Second}, retry.DefaultBudget, 0, 0},
		"but not one of a day":                      {busy(24 * time.Hour), retry.DefaultBudget, 0, 0},
		"and none for a caller that retries itself": {busy(5 * time.Second), 0, 0, 0},
		"a pause as long as the server asks":        {&failure.Error{Err: down, Transient: true, After: 40 * time.Second}, time.Minute, 40 * time.Second, 40 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(retry.WithBudget(t.Context(), given.budget), time.Hour)
				defer cancel()
				start := time.Now()
				err := retry.Do(ctx, func() error { return given.err })
				if took := time.Since(start); !errors.Is(err, down) || took < given.least || took > given.most {
					t.Errorf("gave %v after %s", err, took)
				}
			})
		})
	}
}

func TestPersistenceThatRunsOutOfTimeTellsWhatWasInTheWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late, absent := errors.New("late"), failure.New(failure.Gone, "absent")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, late)
		defer cancel()
		err := retry.OnLater(ctx, func() error { return retry.Later(absent) })
		if !errors.Is(err, late) || !errors.Is(err, absent) || !failure.Is(err, failure.Refused) {
			t.Errorf("gave %v", err)
		}
	})
}
