package patch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// objectName is how State.Patched names an object.
func objectName(object *unstructured.Unstructured) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// refOf is the reverse of objectName.
func (t Target) refOf(name string) kube.Ref {
	ref := t.ref()
	if namespace, rest, namespaced := strings.Cut(name, "/"); namespaced {
		ref.Namespace, name = namespace, rest
	}
	ref.Name = name
	return ref
}

// reader reads through the client's cache, or past it.
type reader struct {
	get  func(context.Context, kube.Ref) (*unstructured.Unstructured, error)
	list func(context.Context, kube.Query) ([]*unstructured.Unstructured, error)
}

func cached(client *kube.Client) reader { return reader{client.GetCached, client.ListCached} }
func fresh(client *kube.Client) reader  { return reader{client.Get, client.List} }

// objectsAtServedVersion also finds what was patched under a version that the cluster has stopped serving since.
func (r reader) objectsAtServedVersion(ctx context.Context, t Target, state State) ([]*unstructured.Unstructured, error) {
	return kube.AtServedVersion(t.APIVersion, func(apiVersion string) ([]*unstructured.Unstructured, error) {
		t.APIVersion = apiVersion
		return r.objects(ctx, t, state)
	})
}

// isUnknownBuiltIn reports whether err is about a kind that no CRD can bring: one that is misspelt, or turned off.
func (s Spec) isUnknownBuiltIn(err error) bool {
	skipped := s.WhenMissing == Skip && failure.Is(err, failure.Gone)
	return kube.IsNeverServed(err) && !skipped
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
	listed, err := r.list(ctx, kube.Query{APIVersion: t.APIVersion, Kind: t.Kind, Namespace: t.Namespace, LabelSelector: t.Selector})
	return slices.DeleteFunc(slices.Clone(listed), record.IsBookkeeping), failure.Unless(state.goneUnlessPatched(err), failure.Gone)
}

// goneUnlessPatched lets a kind that is not served count as missing, if the patch has changed none of its objects.
func (s State) goneUnlessPatched(err error) error {
	if stored, ok := errors.AsType[*kube.MaybeStoredError](err); ok && len(s.Patched) == 0 {
		return failure.New(failure.Gone, "cluster %q: %w", stored.Cluster, stored.NotServed)
	}
	return err
}

// deselected gives the patched objects that still exist and are not among those that the target names now.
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
		ref := state.Target.refOf(name)
		object, err := kube.AtServedVersion(ref.APIVersion, func(apiVersion string) (*unstructured.Unstructured, error) {
			ref.APIVersion = apiVersion
			return r.get(ctx, ref)
		})
		if failure.Unless(err, failure.Gone) != nil {
			return nil, err
		}
		if err == nil && !staying[string(object.GetUID())] {
			deselected = append(deselected, object)
		}
	}
	return deselected, nil
}
