package transport

import (
	"context"
	"time"
)

// grace is how long an interrupt waits for the reply to a write.
const grace = 5 * time.Second

// WithGracePeriod gives a context for a write, which ends a little after ctx. A write that is cut off may take effect all
// the same, and then nothing knows of what it made. One that is heard out can be saved in the state, or revoked.
func WithGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(context.Cause(ctx)) })
	})
	return longer, func() { stop(); cancel(context.Canceled) }
}
