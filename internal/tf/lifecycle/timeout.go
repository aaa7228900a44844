package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

const (
	// DefaultTimeout limits a step unless the type or the user says otherwise.
	DefaultTimeout = 10 * time.Minute
	// A cluster that gives no sign of starting is more often mistyped than late, so it gets less than the whole default.
	defaultPatience = time.Minute
	// A cluster that the user allows to be away must not hold up the others.
	skipPatience = 10 * time.Second

	timeoutsBlock = "timeouts"
)

// Timeout limits one step of a resource.
type Timeout struct {
	// Step is "create", "update", "delete" or "read".
	Step string
	// Given is the user's timeout, or zero. A framework resource gets it from timeouts.Value with a default of zero.
	Given time.Duration
	// Default is DefaultTimeout unless set.
	Default time.Duration
}

// Start gives the context of a step that is not run by a Site, such as an ephemeral resource's wait.
func (t Timeout) Start(ctx context.Context) (context.Context, context.CancelFunc) {
	return t.start(ctx, cluster.Fail)
}

func (t Timeout) start(ctx context.Context, policy cluster.Policy) (context.Context, context.CancelFunc) {
	limit, patience := cmp.Or(t.Given, t.Default, DefaultTimeout), cmp.Or(t.Given, defaultPatience)
	if policy.Skips() {
		patience = min(patience, skipPatience)
	}
	return context.WithTimeoutCause(retry.WithBudget(ctx, patience), limit, timedOut{t.Step, limit})
}

// startCleanUp does not wait for a cluster to start if the user is ready to do without it.
func (t Timeout) startCleanUp(ctx context.Context, policy cluster.Policy) (context.Context, context.CancelFunc) {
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

// RawTimeouts is the timeouts block of a raw type, with the given steps.
func RawTimeouts(steps ...string) *tfprotov6.SchemaNestedBlock {
	attributes := make([]*tfprotov6.SchemaAttribute, len(steps))
	for i, step := range steps {
		attributes[i] = server.Optional(step, tftypes.String, "A duration such as `30s` or `15m`.")
	}
	return server.SingleBlock(timeoutsBlock, "Time limits, waits and retries included.", attributes...)
}

// TimeoutOf reads one step of a raw type's timeouts block, which ValidateTimeouts has checked.
func TimeoutOf(values *server.Values, step string) Timeout {
	given, _ := time.ParseDuration(tfvalue.String(tfvalue.Block(values.Get(timeoutsBlock))[step]))
	return Timeout{Step: step, Given: given}
}

// ValidateTimeouts checks a raw type's timeouts block.
func ValidateTimeouts(config *server.Values, diagnostics *diag.Diagnostics) {
	for step, value := range tfvalue.Block(config.Get(timeoutsBlock)) {
		if given, err := time.ParseDuration(tfvalue.String(value)); tfvalue.IsSet(value) && (err != nil || given <= 0) {
			diagnostics.AddAttributeError(path.Root(timeoutsBlock).AtName(step), "Invalid timeout",
				fmt.Sprintf("timeouts.%s must be a positive duration, such as \"30s\" or \"15m\".", step))
		}
	}
}
