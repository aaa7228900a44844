package transport

import (
	"context"
	"time"
)

// gracePeriod is how long an interrupt waits for the reply to a write.
const gracePeriod = 5 * time.Second

// WithGracePeriod returns a context for a write, which ends a little after ctx. A cancelled write may still take effect,
// and then nothing records what it made. With its reply, the result can be saved in the state, or revoked.
func WithGracePeriod(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(gracePeriod, func() { cancel(context.Cause(ctx)) })
	})
	return longer, func() { stop(); cancel(context.Canceled) }
}
