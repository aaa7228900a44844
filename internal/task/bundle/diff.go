package bundle

import (
	"cmp"
	"reflect"
	"slices"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/immutable"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// diff is how an input differs from an inventory. It does not look at the live objects, so the plan that the CLI makes again
// during apply finds the same one.
type diff struct {
	*input
	// changed has the members that are new or have another manifest. unsettled adds those that must be written for another reason.
	changed, unsettled map[*item]bool
	// dropped are the inventory's objects that the input no longer has.
	dropped      []*member
	hooksChanged bool
}

// inputFor gives what the bundle should hold, or nil if that is not known yet. While the version stays, it is what was applied,
// so that a repair does not bring a chart's new random values.
func inputFor(spec Spec, inv *inventory) (*input, error) {
	isWhole := inv != nil && !slices.ContainsFunc(inv.sorted(), func(m *member) bool { return m.Recovered })
	switch {
	case spec.Partial:
		return nil, nil
	case isWhole && spec.Version != "" && spec.Version == inv.Version:
		return newInput(spec, inv.documents())
	case spec.Unknown:
		return nil, nil
	}
	return newInput(spec, spec.Documents)
}

func newDiff(spec Spec, wanted *input, inv *inventory) diff {
	d := diff{input: wanted, changed: map[*item]bool{}, unsettled: map[*item]bool{}}
	kept := map[*member]bool{}
	for _, it := range wanted.all() {
		kept[inv.memberFor(it)] = true
	}
	for _, it := range wanted.members {
		m := inv.memberFor(it)
		if m == nil || m.IsHook || !hasSameValues(m.State.Applied, it.manifest) {
			d.changed[it] = true
		}
		if d.changed[it] || m.needsWrite(spec, it) {
			d.unsettled[it] = true
		}
	}
	d.dropped = slices.DeleteFunc(inv.sorted(), func(m *member) bool { return kept[m] })
	d.hooksChanged = !slices.EqualFunc(inv.Hooks, wanted.hookManifests(), hasSameValues)
	return d
}

// hasSameValues compares two manifests of one object, apart from what the bundle has added to them.
func hasSameValues(a, b map[string]any) bool {
	withoutAdditions := func(manifest map[string]any) map[string]any {
		manifest = objectpath.Fields("metadata", "namespace").With(manifest, "")
		return annotationsPath.Field(redact.WholeAnnotation).With(manifest, "")
	}
	return reflect.DeepEqual(withoutAdditions(a), withoutAdditions(b))
}

// needsWrite is for a member whose values have not changed.
func (m *member) needsWrite(spec Spec, it *item) bool {
	isWritten := func(text string, path field.Path) bool { return text == path.String() }
	hasSameOptions := m.State.Manager == cmp.Or(spec.Manager, kube.DefaultFieldManager) &&
		slices.EqualFunc(m.State.Computed, spec.computedIn(it), isWritten) &&
		redact.IsWhole(m.State.Applied) == spec.Hidden
	return m.Pending || m.Failed || m.Key != it.key || !hasSameOptions
}

// isRelease reports whether the input is another than was applied. Only that runs hooks.
func (d diff) isRelease() bool {
	dropsMember := slices.ContainsFunc(d.dropped, func(m *member) bool { return !m.IsHook })
	return len(d.changed) > 0 || dropsMember || d.hooksChanged
}

func (d diff) isEmpty() bool { return len(d.unsettled) == 0 && len(d.dropped) == 0 && !d.hooksChanged }

// isSettled reports whether an apply has nothing to write, not even the inventory.
func (d diff) isSettled(spec Spec, inv *inventory) bool {
	return d.isEmpty() && !inv.Unfinished && !inv.isLost && inv.Version == spec.Version
}

// replacementCauses gives why the member may have to be deleted to become the item. That is so only for the immutable fields of
// built-in kinds: the deletion of a custom object may take a database with it.
func (m *member) replacementCauses(it *item) (paths []field.Path) {
	if apply.HoldsData(it.ref) || asksToStay(it.manifest) {
		return nil
	}
	for _, immutableField := range immutable.Of(groupKind(it.ref)) {
		isImmutable := !immutableField.OptIn || m.State.Applied["immutable"] == true
		path := immutableField.Path
		isEdited := !reflect.DeepEqual(path.Get(m.State.Applied), path.Get(it.manifest)) || slices.Contains(m.Replacing, path.String())
		if it.ref.IsSecret() && path[0] == "data" {
			isEdited = isEdited || !reflect.DeepEqual(m.State.Applied["stringData"], it.manifest["stringData"])
		}
		if isImmutable && isEdited {
			paths = append(paths, path)
		}
	}
	return paths
}
