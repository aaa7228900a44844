package apply

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// ReadResult is how an object compares with what was applied.
type ReadResult struct {
	State State
	// Live is shared with other readers, and must not be changed.
	Live *unstructured.Unstructured
	// Current is State.Applied with each drifted plain field replaced by its live value.
	Current map[string]any
	// Drift lists all drifted paths, also those of a Secret's keys and of write-only values.
	Drift []string
	View  View
}

// Read compares an object with its state, for refresh and plan. The failure is Gone if the object is, or if someone
// else's has taken its name.
func Read(ctx context.Context, client *kube.Client, state State) (ReadResult, error) {
	live, err := state.find(ctx, client, client.GetCached)
	if err != nil {
		return ReadResult{}, err
	}
	scope := record.AnnotationOnly
	if state.WriteOnly != nil {
		scope = record.WithCompanion
	}
	ledger, err := state.store(client).OpenCached(ctx, live, scope)
	if err != nil {
		return ReadResult{}, err
	}
	seen := ReadResult{State: state.resolved(live), Live: live, Current: state.Applied}
	seen.View = View{ledger: ledger, adopted: seen.State.Adopted}
	if state.NeedsRead {
		seen.State.Baseline = seen.State.firstBaseline(seen.View.object(live))
	}
	if live.GetAPIVersion() == state.Ref.APIVersion {
		if err := seen.compare(ctx); err != nil {
			return ReadResult{}, err
		}
	}
	if state.WriteOnly != nil {
		drift := writeOnlyDrift(ledger, seen.State)
		// A run may have died between writing the values and saving its state.
		entry := ledger.Entry(state.entryID())
		if entry != nil && entry.Revision != "" && len(drift) == 0 {
			seen.State.Revision = entry.Revision
		}
		seen.Drift = append(seen.Drift, drift...)
	}
	slices.Sort(seen.Drift)
	seen.Drift = slices.Compact(seen.Drift)
	return seen, nil
}

// compare finds the drift of plain fields.
func (r *ReadResult) compare(ctx context.Context) error {
	r.Current, r.Drift = r.State.compare(r.View.object(r.Live))
	if len(r.Drift) > 0 {
		// The companion may show that it is a patch's work, or a write-only value.
		if err := r.View.ReadCompanion(ctx); err != nil {
			return err
		}
		r.Current, r.Drift = r.State.compare(r.View.object(r.Live))
	}
	r.Drift = append(r.Drift, r.keptWriteOnlyDrift()...)
	return nil
}

// find fetches the state's object, at another version of its kind if the cluster no longer serves the state's.
func (s State) find(ctx context.Context, client *kube.Client, get func(context.Context, kube.Ref) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	ref := s.Ref
	live, err := kube.AtServedVersion(ref.APIVersion, func(apiVersion string) (*unstructured.Unstructured, error) {
		ref.APIVersion = apiVersion
		if ref.Name == "" && s.NeedsRead {
			return s.search(ctx, client, ref)
		}
		return get(ctx, ref)
	})
	if err == nil {
		err = checkMark(client, live)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case s.canUpdate(live):
		return live, nil
	case s.UID == live.GetUID():
		return nil, &failure.Error{Kind: failure.Gone, Err: &DisownedError{Cluster: client.Name(), Ref: ref}}
	}
	return nil, failure.New(failure.Gone, "cluster %q: %s was deleted, and another object has its name", client.Name(), ref)
}

// search finds an object whose generated name was lost with the private state.
func (s State) search(ctx context.Context, client *kube.Client, ref kube.Ref) (*unstructured.Unstructured, error) {
	all, err := client.List(ctx, kube.Query{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, "default")})
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(all, s.canUpdate)
	if at >= 0 {
		return all[at], nil
	}
	return nil, failure.New(failure.Gone, "cluster %q: no %s is this resource's", client.Name(), ref)
}
