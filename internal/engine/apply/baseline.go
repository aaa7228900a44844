package apply

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/engine/managedfields"
	"terraform-provider-farrier/internal/engine/redact"
)

// tracked is the part of the applied document in which drift is looked for by comparing with the baseline.
func (s State) tracked() map[string]any {
	applied := maps.Clone(s.Applied)
	metadata := maps.Clone(mapAt(applied, "metadata"))
	for _, name := range slices.Concat(serverFields, []string{"name", "generateName", "namespace"}) {
		delete(metadata, name)
	}
	applied["metadata"] = metadata
	delete(applied, "status")
	if s.Ref.IsSecret() {
		delete(applied, "data")
		delete(applied, "stringData")
	}
	if rules, _ := applied["rules"].([]any); len(rules) == 0 && applied["aggregationRule"] != nil {
		delete(applied, "rules")
	}
	return applied
}

// root starts a walk over live, in which nobody's write-only values are looked at.
func (s State) root(live *unstructured.Unstructured) place {
	annotations := Mask{redact.LastApplied: {}}
	for _, key := range keptUp {
		annotations[key] = Mask{}
	}
	return place{layout: managedfields.LayoutOf(live.Object), mask: concealed(live).union(s.WriteOnly).union(Mask{"metadata": {"annotations": annotations}})}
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

// assumed guesses the baseline of a document that someone else applied. It is the projection of the live object where
// that could be the server's spelling of want, and want itself where it could not.
func assumed(want, projected any) any {
	switch want := want.(type) {
	case map[string]any:
		found, _ := projected.(map[string]any)
		if len(want) == 0 {
			return projected
		}
		guess := make(map[string]any, len(want))
		maps.Copy(guess, found)
		for key, child := range want {
			guess[key] = assumed(child, found[key])
		}
		return guess
	case []any:
		found, _ := projected.([]any)
		if len(found) != len(want) {
			return want
		}
		guess := make([]any, len(want))
		for i := range want {
			guess[i] = assumed(want[i], found[i])
		}
		return guess
	}
	if projected == nil && reflect.ValueOf(want).IsZero() || sameQuantity(want, projected) {
		return projected
	}
	return want
}

func sameQuantity(a, b any) bool {
	first, errFirst := document.ParseQuantity(fmt.Sprint(a))
	second, errSecond := document.ParseQuantity(fmt.Sprint(b))
	return errFirst == nil && errSecond == nil && first.Equal(second)
}
