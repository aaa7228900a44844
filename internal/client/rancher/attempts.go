package rancher

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
)

// attempts are the requests for one token. Rancher names tokens itself, so one whose reply was lost can be found
// only by its description.
type attempts struct {
	description string
	lost        atomic.Bool
}

func describe(purpose string) string {
	return fmt.Sprintf("Terraform provider Farrier: %s (%s)", purpose, strings.ToLower(rand.Text()[:12]))
}

func (a *attempts) lose() { a.lost.Store(true) }

// sweep deletes what lost attempts have made, except the token of that name. It costs nothing if none was lost.
func (a *attempts) sweep(ctx context.Context, api tokenAPI, except string) error {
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
