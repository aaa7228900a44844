package patch_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/engine/record"
)

func TestPatchesThatChangeTogetherNeedNoForce(t *testing.T) {
	for name, c := range map[string]struct {
		from, to []string
		want     string
	}{
		"a shared field": {
			from: []string{`{mode: a}`, `{mode: a}`, `{mode: a, own: c}`}, to: []string{`{mode: b}`, `{mode: b}`, `{mode: b, own: c}`},
			want: `{mode: b, own: c, theirs: x}`,
		},
		"swapped fields": {
			from: []string{`{mode: a}`, `{theirs: a}`}, to: []string{`{theirs: b}`, `{mode: b}`},
			want: `{mode: b, theirs: b}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, run := newTarget(t, configMap), &patch.Engine{ConflictWait: time.Hour}
			before := g.snapshot()
			var states []patch.State
			for _, data := range c.from {
				states = append(states, create(t, g.spec(`{data: `+data+`}`)))
			}
			client := connect()
			var group sync.WaitGroup
			for i, data := range c.to {
				group.Go(func() {
					result, err := run.Apply(t.Context(), client, states[i], g.spec(`{data: `+data+`}`))
					if states[i] = result.State; err != nil || len(result.Warnings) > 0 {
						t.Error(err, result.Warnings)
					}
				})
			}
			group.Wait()
			g.expect(c.want, "data")
			for i, data := range c.to {
				expectDrift(t, states[i], g.spec(`{data: `+data+`}`))
				revert(t, states[i])
			}
			g.expectAsBefore(before)
		})
	}
}

func TestPatchesThatChangeApartBothFail(t *testing.T) {
	g, run, client := newTarget(t, configMap), &patch.Engine{}, connect()
	sameSpecWarnings := g.spec(`{data: {mode: a}}`)
	for mode, state := range map[string]patch.State{"b": create(t, sameSpecWarnings), "c": create(t, sameSpecWarnings)} {
		_, err := run.Apply(t.Context(), client, state, g.spec(`{data: {mode: `+mode+`}}`))
		expectError(t, err, "data.mode")
	}
	g.expect(`a`, "data", "mode")
}

func TestAPatchThatRunsOutOfTimeNamesTheFieldThatItWaitedFor(t *testing.T) {
	g, run := newTarget(t, configMap), &patch.Engine{ConflictWait: time.Hour}
	create(t, g.spec(`{data: {mode: a}}`))
	// However slow the machine, some limit is long enough for the first attempt.
	for limit := 200 * time.Millisecond; ; limit *= 4 {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		_, err := run.Apply(ctx, connect(), patch.State{}, g.spec(`{data: {mode: b}}`))
		cancel()
		if _, named := errors.AsType[*record.ConflictError](err); named || limit > 10*time.Second {
			expectError(t, err, "cluster", "ConfigMap", "data.mode", "gave up")
			return
		}
	}
}
