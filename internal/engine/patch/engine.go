package patch

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// objectsAtOnce is how many objects of one selector are worked on at a time.
const objectsAtOnce = 8

// Engine runs the patches of one process. The zero value is ready, and safe for concurrent use.
type Engine struct {
	// ConflictWait is how long Apply waits for another patch to give up a field, as one that the same run destroys or
	// changes will. It starts anew with each write of the run, since the CLI may have queued the other behind many.
	ConflictWait time.Duration

	// planned holds the objects that Plan read, by objectKey. They save Apply a read.
	planned sync.Map
	// pending holds a pendingWrite for each patch that is waiting for a conflict to end, by pendingKey.
	pending sync.Map
	// lastWrite is when a patch was last written or reverted, in any cluster.
	lastWrite atomic.Pointer[time.Time]
}

type objectKey struct {
	cluster kube.Key
	ref     kube.Ref
}

// each works on every object, even after one has failed, and gives the first failure.
func each(objects []*unstructured.Unstructured, work func(i int, object *unstructured.Unstructured) error) error {
	if len(objects) == 1 {
		return work(0, objects[0])
	}
	var group errgroup.Group
	group.SetLimit(objectsAtOnce)
	for i, object := range objects {
		group.Go(func() error { return work(i, object) })
	}
	return group.Wait()
}

// edit is run.Edit for an attempt that is given the object. The first attempt gets the known copy, if there is one.
func (e *Engine) edit(ctx context.Context, client *kube.Client, ref kube.Ref, known *unstructured.Unstructured, attempt func(*unstructured.Unstructured) error) error {
	return run.Edit(ctx, client, ref, func(outdated bool) (err error) {
		object := known
		if outdated || object == nil {
			object, err = client.Get(ctx, ref)
			if err != nil {
				return err
			}
		}
		if err := attempt(object); err != nil {
			return err
		}
		e.lastWrite.Store(new(time.Now()))
		return nil
	})
}
