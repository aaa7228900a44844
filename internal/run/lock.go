package run

import (
	"context"
	"fmt"
	"sync"

	"terraform-provider-farrier/internal/client/kube"
)

// lockKey has a client for its cluster, which a URL does not tell: every RKE2 behind SSH has the same one.
type lockKey struct {
	cluster *kube.Client
	object  string
}

func keyOf(cluster *kube.Client, ref kube.Ref) lockKey { return lockKey{cluster, ref.Qualified()} }

// locks holds a channel for each lockKey, which is full while the lock is held.
var locks sync.Map

// Lock makes the resources of this run, of whatever type, take turns at an object. It is not reentrant. The ref must
// have the namespace that the server uses. waited says that another has had the object meanwhile.
func Lock(ctx context.Context, cluster *kube.Client, ref kube.Ref) (unlock func(), waited bool, err error) {
	stored, _ := locks.LoadOrStore(keyOf(cluster, ref), make(chan struct{}, 1))
	held := stored.(chan struct{})
	unlock = func() { <-held }
	select {
	case held <- struct{}{}:
		return unlock, false, nil
	default:
	}
	select {
	case held <- struct{}{}:
		return unlock, true, nil
	case <-ctx.Done():
		return nil, true, fmt.Errorf("cluster %q: another resource is still working on %s: %w", cluster.Name(), ref, context.Cause(ctx))
	}
}
