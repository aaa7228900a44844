package lease

import (
	"context"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

const (
	// The CLI kills a provider two seconds after telling it to stop.
	shutdownTimeout = 1800 * time.Millisecond
	// Nothing waits for a provider whose CLI has died.
	orphanTimeout = 15 * time.Second
	// After SIGTERM, the calls under way keep their credentials for this long. SIGKILL may follow within seconds.
	terminationGrace = time.Second
	parentPoll       = 200 * time.Millisecond
)

// RevokeOnExit runs serve, and calls revokeAll however the run ends. When it returns, the process should exit.
//
//   - After a normal run, a failed apply or an interrupt, serve returns.
//   - After SIGTERM to the process group, the CLI shuts down in order, so the provider keeps serving. It revokes early,
//     because SIGKILL may follow, and the providers and provisioners that used the credentials have died of the signal.
//   - After SIGHUP or SIGKILL, the CLI is gone at once and serve never returns, so the parent process is polled.
func RevokeOnExit(serve func() error, revokeAll func(context.Context) error) error {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	// A log line raises SIGPIPE once the CLI has died. Unlike signal.Ignore, this is not passed on to exec plugins.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, syscall.SIGPIPE)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(ignored, syscall.SIGHUP)
	}

	revoke := func(limit time.Duration) {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		if err := revokeAll(ctx); err != nil {
			log.Printf("[WARN] a credential was not revoked, and lasts until its ttl ends: %v", err)
		}
	}
	cli := os.Getppid()
	polls := time.Tick(parentPoll)
	if runtime.GOOS == "windows" {
		polls = nil // An orphan keeps its parent's id there.
	}
	served := make(chan error, 1)
	go func() { served <- serve() }()

	// A call that is still under way may log in again, so an early revocation is repeated.
	var early <-chan time.Time
	for {
		select {
		case err := <-served:
			revoke(shutdownTimeout)
			return err
		case <-terminated:
			terminated, early = nil, time.Tick(terminationGrace)
		case <-early:
			revoke(shutdownTimeout)
		case <-polls:
			if os.Getppid() != cli {
				revoke(orphanTimeout)
				return nil
			}
		}
	}
}
