package apply

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/document"
)

// tracked is the part of the applied document in which drift is looked for by comparing with the baseline.
func (s State) tracked() map[string]any {
	applied := maps.Clone(s.Applied)
	metadata := maps.Clone(mapAt(applied, "metadata"))
	for _, name := range slices.Concat(serverMetadata, []string{"name", "generateName", "namespace"}) {
		delete(metadata, name)
	}
	applied["metadata"] = metadata
	delete(applied, "status")
	if s.Ref.IsSecret() {
		delete(applied, "data")
		delete(applied, "stringData")
	}
	if hasAggregatedRules(applied) {
		delete(applied, "rules")
	}
	return applied
}

// baseline gives what State.Baseline must be after a write that live is the reply to.
func (s State) baseline(live *unstructured.Unstructured) map[string]any {
	if s.NoBaseline {
		return nil
	}
	tracked := s.tracked()
	baseline := project(tracked, live.Object, s.root(live)).(map[string]any)
	if equal(baseline, tracked) {
		return nil
	}
	return baseline
}

// firstBaseline is for a state that never saw a reply. Only a write can tell normalisation from drift, so the manifest
// itself is the baseline: whatever differs shows once, and the write that repairs it learns the rest.
func (s State) firstBaseline(live *unstructured.Unstructured) map[string]any {
	if s.NoBaseline {
		return nil
	}
	tracked := s.tracked()
	return guessBaseline(tracked, project(tracked, live.Object, s.root(live))).(map[string]any)
}

// guessBaseline guesses the baseline of a document that someone else applied. It is the projection of the live object where
// that could be want after normalisation, and want itself where it could not.
func guessBaseline(want, projected any) any {
	switch want := want.(type) {
	case map[string]any:
		found, _ := projected.(map[string]any)
		if len(want) == 0 {
			return projected
		}
		guess := make(map[string]any, len(want))
		maps.Copy(guess, found)
		for key, child := range want {
			guess[key] = guessBaseline(child, found[key])
		}
		return guess
	case []any:
		found, _ := projected.([]any)
		if len(found) != len(want) {
			return want
		}
		guess := make([]any, len(want))
		for i := range want {
			guess[i] = guessBaseline(want[i], found[i])
		}
		return guess
	}
	if projected == nil && reflect.ValueOf(want).IsZero() || document.SameQuantity(want, projected) {
		return projected
	}
	return want
}

// project gives what was applied as the server normalised it: the parts of live that want sets, arranged as in want.
// Later states are compared with that, so defaults and normalised values are never drift.
func project(want, live any, at cursor) any {
	at, ok := at.open(want)
	if !ok {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		if found, ok := live.(map[string]any); ok && !at.whole() {
			projected := make(map[string]any, len(want))
			for key, child := range want {
				if value := project(child, found[key], at.field(key)); value != nil {
					projected[key] = value
				}
			}
			return projected
		}
	case []any:
		found, _ := live.([]any)
		if paired, cursors, ok := at.entries(want, found); ok {
			for i := range want {
				paired[i] = project(want[i], paired[i], cursors[i])
			}
			return paired
		}
	}
	if at.sensitive != nil || at.inSensitiveList && !equal(want, live) {
		return nil
	}
	return live
}
