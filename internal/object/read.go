package object

import (
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/field"
	"terraform-provider-farrier/internal/kube"
)

// Observation is how an object compares with what was applied.
type Observation struct {
	State State
	// Live is shared with other readers, and must not be changed.
	Live *unstructured.Unstructured
	// Current is State.Applied with each drifted plain field replaced by its live value.
	Current map[string]any
	// Drift lists all drifted paths, also those of a Secret's keys and of write-only values.
	Drift []string

	ledger *claim.Ledger
}

// Read compares an object with its state, for refresh and plan. The failure is Gone if the object is, or if someone
// else's has taken its name.
func (e *Engine) Read(ctx context.Context, client *kube.Client, state State) (Observation, error) {
	live, err := state.find(ctx, client, client.Observe)
	if err != nil {
		return Observation{}, err
	}
	seen := Observation{State: state.verified(live), Live: live, Current: state.Applied}
	if state.Unverified {
		seen.State.Baseline = seen.State.firstBaseline(live)
	}
	if live.GetAPIVersion() == state.Ref.APIVersion {
		seen.Current, seen.Drift = seen.State.compare(live)
	}
	scope := claim.AnnotationOnly
	if state.WriteOnly != nil {
		scope = claim.WithCompanion
	}
	if seen.ledger, err = state.store(client).Observe(ctx, live, scope); err != nil {
		return Observation{}, err
	}
	if state.WriteOnly != nil {
		drift := secretDrift(seen.ledger, seen.State)
		// A run may have died between writing the values and saving its state.
		if holding := seen.ledger.Holding(state.claimant()); holding != nil && holding.Revision != "" && len(drift) == 0 {
			seen.State.Revision = holding.Revision
		}
		seen.Drift = append(seen.Drift, drift...)
	}
	slices.Sort(seen.Drift)
	seen.Drift = slices.Compact(seen.Drift)
	return seen, nil
}

// find fetches the state's object, at another version of its kind if the cluster no longer serves the state's.
func (s State) find(ctx context.Context, client *kube.Client, get func(context.Context, kube.Ref) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	ref := s.Ref
	live, err := get(ctx, ref)
	if missing, ok := errors.AsType[*kube.NotServedError](err); ok && missing.ServedAs != "" {
		ref.APIVersion = missing.ServedAs
		live, err = get(ctx, ref)
	}
	if err == nil {
		err = checkMark(client, live)
	}
	if err != nil {
		return nil, err
	}
	if !s.is(live) {
		return nil, failure.New(failure.Gone, "cluster %q: %s was deleted, and another object has its name", client.Name(), ref)
	}
	return live, nil
}

// tracked is the part of the applied document in which drift is looked for by comparing with the baseline.
func (s State) tracked() map[string]any {
	document := maps.Clone(s.Applied)
	metadata := maps.Clone(mapAt(document, "metadata"))
	for _, name := range slices.Concat(serverFields, []string{"name", "generateName", "namespace"}) {
		delete(metadata, name)
	}
	document["metadata"] = metadata
	delete(document, "status")
	if s.Ref.IsSecret() {
		delete(document, "data")
		delete(document, "stringData")
	}
	if rules, _ := document["rules"].([]any); len(rules) == 0 && document["aggregationRule"] != nil {
		delete(document, "rules")
	}
	return document
}

// root starts a walk over live, in which nobody's write-only values are looked at.
func (s State) root(live *unstructured.Unstructured) place {
	mask := concealed(live).union(s.WriteOnly)
	mask = mask.union(Mask{"metadata": {"annotations": {OwnerAnnotation: {}, claim.Annotation: {}, lastApplied: {}}}})
	return place{layout: layoutOf(live), mask: mask}
}

// baseline gives what State.Baseline must be after a write that live is the reply to.
func (s State) baseline(live *unstructured.Unstructured) map[string]any {
	if s.NoBaseline {
		return nil
	}
	tracked := s.tracked()
	if baseline := project(tracked, live.Object, s.root(live)).(map[string]any); !equal(baseline, tracked) {
		return baseline
	}
	return nil
}

// firstBaseline is for a state that never saw a reply. Only a write can tell the server's spelling from drift, so the
// manifest itself is the baseline: whatever differs shows once, and the write that repairs it learns the rest.
func (s State) firstBaseline(live *unstructured.Unstructured) map[string]any {
	if s.NoBaseline {
		return nil
	}
	tracked := s.tracked()
	return assumed(tracked, project(tracked, live.Object, s.root(live))).(map[string]any)
}

func (s State) compare(live *unstructured.Unstructured) (current map[string]any, drift []string) {
	if s.NoBaseline {
		return s.Applied, nil
	}
	root := s.root(live)
	found := comparison{ignored: s.computed()}
	changed := s.drifted(&found, live, root)
	if s.Ref.IsSecret() {
		found.drift = append(found.drift, contentDrift(s.Applied, live.Object, s.WriteOnly, found.ignored)...)
	}
	if len(found.drift) == 0 {
		return s.Applied, nil
	}

	current, tracked := maps.Clone(s.Applied), s.tracked()
	current["metadata"] = maps.Clone(mapAt(current, "metadata"))
	for _, at := range [][]string{{"metadata"}, nil} {
		for key := range mapAt(tracked, at...) {
			if value := mapAt(changed, at...)[key]; value == nil {
				delete(mapAt(current, at...), key)
			} else if at != nil || key != "metadata" {
				mapAt(current, at...)[key] = value
			}
		}
	}
	return current, found.drift
}

func (s State) drifted(found *comparison, live *unstructured.Unstructured, root place) map[string]any {
	tracked, baseline := s.tracked(), s.Baseline
	if baseline == nil {
		baseline = tracked
	}
	changed, _ := found.current(tracked, baseline, live.Object, root).(map[string]any)
	return changed
}

// keepComputed puts the live value of each computed field into body, unless the manifest asks for a new one. It
// reports whether it put any.
func (s State) keepComputed(body map[string]any, spec Spec, live *unstructured.Unstructured) (kept bool) {
	if len(spec.Computed) == 0 || s.Applied == nil {
		return false
	}
	wanted, current := clone(spec.Object), s.drifted(&comparison{}, live, s.root(live))
	for _, path := range spec.Computed {
		if !equal(path.Get(wanted), path.Get(s.Applied)) {
			continue
		}
		if s.Ref.IsSecret() && isContent(path) {
			for key := range mapAt(body, "data") {
				if len(path) == 1 || path[1] == key {
					kept = replace(body, field.Path{"data", key}, mapAt(live.Object, "data")[key]) || kept
				}
			}
			continue
		}
		kept = replace(body, path, WithoutNulls(path.Get(current))) || kept
	}
	return kept
}

// replace changes a value that document has already.
func replace(document map[string]any, path field.Path, value any) bool {
	if value == nil || path.Get(document) == nil {
		return false
	}
	switch parent := path[:len(path)-1].Get(document).(type) {
	case map[string]any:
		parent[path[len(path)-1].(string)] = value
	case []any:
		parent[path[len(path)-1].(int)] = value
	}
	return true
}
