package machineconfig

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

// content is the driver's fields as they are sent.
type content struct{ plain, writeOnly map[string]any }

// spelt gives the content that makes the live config, which is nil for a new one, what the spec says.
func (s Spec) spelt(live map[string]any) (content, error) {
	sent := content{plain: map[string]any{}, writeOnly: map[string]any{}}
	fields, err := s.plainFields(live)
	if err != nil {
		return sent, err
	}
	for name, value := range fields {
		sent.plain[name] = field{s.Kind, name}.spell(value, live)
	}
	for name, value := range s.WriteOnly {
		f := field{s.Kind, name}
		merged, err := f.mergeOver(fields[name], value)
		if err != nil {
			return sent, err
		}
		sent.writeOnly[name] = f.spell(merged, live)
		delete(sent.plain, name)
	}
	isNil := func(_ string, value any) bool { return value == nil }
	maps.DeleteFunc(sent.plain, isNil)
	maps.DeleteFunc(sent.writeOnly, isNil)
	return sent, nil
}

// contentFor is spelt for an existing config. It keeps each write-only value whose version has not changed, unless
// someone has changed the value.
func (s Spec) contentFor(state State, seen apply.ReadResult) (content, error) {
	sent, err := s.spelt(seen.Live.Object)
	for _, name := range state.writeOnlyFields() {
		isConfigured := s.WriteOnly[name] != nil || slices.Contains(s.Unknown, name)
		isIntact := !slices.Contains(seen.Drift, name) && seen.Live.Object[name] != nil
		if isConfigured && isIntact && s.keepsValue(name, state.Applied) {
			sent.writeOnly[name] = seen.Live.Object[name]
			delete(sent.plain, name)
		}
	}
	return sent, err
}

// engineSpec gives the config for the engine. The name is empty for a new one.
func (s Spec) engineSpec(name string, sent content) apply.Spec {
	// The configured fields are the resource's, so a conflict with another field manager does not stop a write.
	spec := apply.Spec{Object: s.manifest(name, sent.plain), Partial: s.Partial, NoBaseline: true, Force: true}
	for _, name := range s.notShown() {
		spec.Sensitive = kube.AppendScalars(spec.Sensitive, sent.plain[name])
	}
	if len(sent.writeOnly) > 0 {
		spec.WriteOnly = sent.writeOnly
	}
	return spec
}

// update is engineSpec for an existing config.
func (s Spec) update(state State, live *unstructured.Unstructured, sent content) apply.Spec {
	was, _ := state.Applied.spelt(live.Object) // It has no write-only value to merge.
	for _, name := range state.writeOnlyFields() {
		delete(was.plain, name)
	}
	spec := s.engineSpec(live.GetName(), sent)
	spec.Previous = state.Applied.manifest(live.GetName(), was.plain)
	return spec
}

// withContent gives a copy of live as the write would leave it, before the server fills in defaults.
func withContent(live *unstructured.Unstructured, dropped []string, sent content) *unstructured.Unstructured {
	next := live.DeepCopy()
	for _, name := range dropped {
		delete(next.Object, name)
	}
	maps.Copy(next.Object, sent.plain)
	maps.Copy(next.Object, sent.writeOnly)
	return next
}

// fieldsOf names the fields of a config that are not empty.
func fieldsOf(config *unstructured.Unstructured) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(config.Object)), func(name string) bool { return !isField(name) || isEmpty(config.Object[name]) })
}

// changedFields names the fields for which Rancher would replace machines.
func changedFields(before, after *unstructured.Unstructured) []string {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(fieldsOf(before), fieldsOf(after)))))
	return slices.DeleteFunc(names, func(name string) bool { return reflect.DeepEqual(before.Object[name], after.Object[name]) })
}
