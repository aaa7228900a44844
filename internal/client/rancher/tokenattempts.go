package rancher

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
)

// tokenAttempts tracks the requests for one token. Rancher names tokens itself, so one whose reply was lost can be found
// only by its unique description.
type tokenAttempts struct {
	description string
	lost        atomic.Bool
}

func uniqueDescription(purpose string) string {
	return fmt.Sprintf("Terraform provider Farrier: %s (%s)", purpose, strings.ToLower(rand.Text()[:12]))
}

func (a *tokenAttempts) markLost() { a.lost.Store(true) }

// deleteOrphans deletes the tokens that lost attempts have made, except the named one. If none was lost, it sends nothing.
func (a *tokenAttempts) deleteOrphans(ctx context.Context, api tokenAPI, except string) error {
	if !a.lost.Load() {
		return nil
	}
	descriptions, err := api.list(ctx)
	for name, description := range descriptions {
		if description == a.description && name != except {
			err = errors.Join(err, api.delete(ctx, name))
		}
	}
	return err
}
