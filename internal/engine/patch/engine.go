package patch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// objectsAtOnce is how many objects of one selector are worked on at a time.
const objectsAtOnce = 8

// Engine runs the patches of one process. The zero value is ready, and safe for concurrent use.
type Engine struct {
	// ConflictWait is how long Apply waits for another patch to let go of a field, as one that the same run destroys or
	// changes will. It starts anew with each write of the run, since the other may be queueing behind many.
	ConflictWait time.Duration

	schemas memo.Map[schemaKey, *schema]
	// planned holds the objects that Preview saw, by objectKey, for Apply's first attempt.
	planned sync.Map
	// wishes holds the wish of each patch that another stands in the way of, by wishKey.
	wishes sync.Map
	// written is when a patch was last written or undone.
	written atomic.Pointer[time.Time]
}

type objectKey struct {
	client *kube.Client
	ref    kube.Ref
}

// objectName is how State.Members names an object.
func objectName(object *unstructured.Unstructured) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

func (t Target) refOf(name string) kube.Ref {
	ref := t.ref()
	if namespace, rest, namespaced := strings.Cut(name, "/"); namespaced {
		ref.Namespace, name = namespace, rest
	}
	ref.Name = name
	return ref
}

// reader is the client's shared way to read, or its fresh one.
type reader struct {
	get  func(context.Context, kube.Ref) (*unstructured.Unstructured, error)
	list func(context.Context, kube.Query) ([]*unstructured.Unstructured, error)
}

func cached(client *kube.Client) reader { return reader{client.GetCached, client.ListCached} }
func fresh(client *kube.Client) reader  { return reader{client.Get, client.List} }

// atServedVersion also finds what was patched under a version that the cluster has stopped serving since.
func (r reader) atServedVersion() reader {
	return reader{
		get: func(ctx context.Context, ref kube.Ref) (*unstructured.Unstructured, error) {
			return kube.AtServedVersion(ref.APIVersion, func(apiVersion string) (*unstructured.Unstructured, error) {
				ref.APIVersion = apiVersion
				return r.get(ctx, ref)
			})
		},
		list: func(ctx context.Context, query kube.Query) ([]*unstructured.Unstructured, error) {
			return kube.AtServedVersion(query.APIVersion, func(apiVersion string) ([]*unstructured.Unstructured, error) {
				query.APIVersion = apiVersion
				return r.list(ctx, query)
			})
		},
	}
}

// isUnknownBuiltIn reports whether err is about a kind that no CRD can bring, because a CRD's group has a dot in it.
func (s Spec) isUnknownBuiltIn(err error) bool {
	skipped := s.WhenMissing == Skip && failure.Is(err, failure.Gone)
	return kube.IsNotServed(err) && !strings.Contains(s.APIVersion, ".") && !skipped
}

// objects gives what the target names now. The failure is Gone only if a name finds nothing.
func (r reader) objects(ctx context.Context, t Target, state State) ([]*unstructured.Unstructured, error) {
	if t.Selector == "" {
		object, err := r.get(ctx, t.ref())
		if err != nil {
			return nil, state.goneUnlessPatched(err)
		}
		return []*unstructured.Unstructured{object}, nil
	}
	listed, err := r.list(ctx, t.query())
	return slices.DeleteFunc(slices.Clone(listed), func(object *unstructured.Unstructured) bool {
		return object.Object["type"] == record.CompanionType
	}), failure.Unless(state.goneUnlessPatched(err), failure.Gone)
}

// goneUnlessPatched lets a kind that is not served count as missing, if the patch has changed none of its objects.
func (s State) goneUnlessPatched(err error) error {
	if stored, ok := errors.AsType[*kube.MaybeStoredError](err); ok && len(s.Patched) == 0 {
		return failure.New(failure.Gone, "cluster %q: %w", stored.Cluster, stored.NotServed)
	}
	return err
}

// deselected gives the state's members that still exist and are not among the objects.
func (r reader) deselected(ctx context.Context, state State, objects []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	staying := make(map[string]bool, len(objects))
	for _, object := range objects {
		staying[string(object.GetUID())] = true
	}
	var deselected []*unstructured.Unstructured
	for _, name := range slices.Sorted(maps.Keys(state.Patched)) {
		if staying[state.Patched[name]] {
			continue
		}
		object, err := r.atServedVersion().get(ctx, state.Target.refOf(name))
		if failure.Unless(err, failure.Gone) != nil {
			return nil, err
		}
		if err == nil && !staying[string(object.GetUID())] {
			deselected = append(deselected, object)
		}
	}
	return deselected, nil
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
		e.written.Store(new(time.Now()))
		return nil
	})
}
