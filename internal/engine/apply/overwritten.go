package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
	"terraform-provider-farrier/internal/engine/redact/redactor"
)

// dryRunOver gives the content that the first write over another's object will leave, with the server's defaults. It is nil if
// that cannot be told, or if the write only adds to the object.
func (w *write) dryRunOver(ctx context.Context, live *unstructured.Unstructured) *unstructured.Unstructured {
	onlyAdds := w.state.Adopted && len(w.overwritten(live)) == 0
	if w.spec.Partial || onlyAdds || w.view.ledger == nil {
		return nil
	}
	taken := w.withFieldsTaken(live, w.prior.takesOver(w.state.Manager, live), w.prior.importedSecretKeys())
	result, err := w.writeDirectly(ctx, w.simulate(w.fullBody(), taken, nil), live, true)
	if err != nil {
		return nil // The plan has warned if it may make no dry run.
	}
	return result
}

// describeOverwritten gives a line for each value of others that the write of an adopted object overwrites. It quotes
// no configured value: the plan's diff has those, and only the CLI knows which of them are marked sensitive.
//
// result is that of dryRunOver. Without one, a default inside an atomic value counts as overwritten, and no removal is seen.
func (w *write) describeOverwritten(ctx context.Context, live, result *unstructured.Unstructured) (lines []string) {
	paths := slices.DeleteFunc(w.overwritten(live), w.isClaimed)
	var removed []objectpath.Path
	if result != nil {
		paths, removed = compareResult(paths, live, result)
	}
	paths = append(paths, removed...)
	if len(paths) == 0 {
		return nil
	}
	var visible map[string]any
	if w.view.ledger != nil {
		redacted, err := (&redactor.Redactor{Client: w.client}).Opened(ctx, w.view.ledger.Object(), w.view.ledger)
		if err == nil {
			visible = redacted
		}
	}
	for _, path := range paths {
		old, _ := path.Get(live.Object)
		shown, _ := path.Get(visible)
		var note string
		if slices.ContainsFunc(removed, path.Equal) {
			note = " (removed)"
		}
		if !equal(old, shown) || w.isSecret(path, live) {
			lines = append(lines, path.Redacted()+note+" = (secret)")
			continue
		}
		lines = append(lines, fmt.Sprintf("%s%s = %s", path, note, w.quoteOld(path, old)))
	}
	return lines
}

// compareResult gives those of the paths that really change, and the other values of live that go or return to their defaults.
func compareResult(paths []objectpath.Path, live, result *unstructured.Unstructured) (changed, removed []objectpath.Path) {
	for _, path := range paths {
		before, _ := path.Get(live.Object)
		after, _ := path.Get(result.Object)
		// The dry run has left the metadata alone.
		if path[0].Name == "metadata" || !equal(before, after) {
			changed = append(changed, path)
		}
	}
	eachValue(contentOf(live), result.Object, nil, managedfields.LayoutOf(live.Object), func(path objectpath.Path, before, after any) {
		isListed := slices.ContainsFunc(changed, func(listed objectpath.Path) bool { return listed.OverlapsIn(path, live.Object) })
		if !isAbsent(before) && !equal(before, after) && !isListed {
			removed = append(removed, path)
		}
	})
	return changed, removed
}

func isAbsent(value any) bool { return value == nil || objectpath.IsEmpty(value) }

// quoteOld leaves out of an old value the entries and lines that the configured one has too, or may turn out to have.
func (w *write) quoteOld(path objectpath.Path, old any) string {
	configured, _ := path.Get(w.spec.Object)
	if w.spec.Partial && hasUnknown(configured) {
		return "(not shown, since the new value is not known yet and may be the same)"
	}
	kept := sets.New[string]()
	for _, value := range kube.AppendScalars(nil, configured) {
		kept.Insert(strings.Split(value, "\n")...)
	}
	text, _ := document.EncodeJSON(withoutLines(old, kept)) // What the server has sent always encodes.
	return strings.TrimSpace(text)
}

// hasUnknown is for a partial manifest, which has a null for each unknown value.
func hasUnknown(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasUnknown)
	case []any:
		return slices.ContainsFunc(value, hasUnknown)
	}
	return value == nil
}

// withoutLines copies a value with a placeholder for each line of its strings that is in hidden.
func withoutLines(value any, hidden sets.Set[string]) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for name, child := range value {
			fields[name] = withoutLines(child, hidden)
		}
		return fields
	case []any:
		entries := make([]any, len(value))
		for i, entry := range value {
			entries[i] = withoutLines(entry, hidden)
		}
		return entries
	case string:
		lines := strings.Split(value, "\n")
		for i, line := range lines {
			if line != "" && hidden.Has(line) {
				lines[i] = "(as configured)"
			}
		}
		return strings.Join(lines, "\n")
	}
	return value
}

// isClaimed reports whether the resource has set the value before, so that the plan's diff has the old one too.
func (w *write) isClaimed(path objectpath.Path) bool {
	if w.view.ledger == nil {
		return false
	}
	entry := w.view.ledger.Entry(w.state.entryID())
	return entry != nil && slices.ContainsFunc(entry.Claims, func(c record.RecordedClaim) bool {
		return c.Op == record.Equal && c.Path.OverlapsIn(path, w.view.ledger.Object())
	})
}

// isSecret also counts what a write-only value displaces.
func (w *write) isSecret(path objectpath.Path, live *unstructured.Unstructured) bool {
	var own redact.Paths
	for _, c := range w.writeOnlyClaims() {
		own = append(own, c.Path)
	}
	overlaps := func(secret objectpath.Path) bool { return secret.OverlapsIn(path, live.Object) }
	_, isWriteOnly := path.Get(w.spec.WriteOnly)
	if isWriteOnly || redact.IsWhole(w.spec.Object) {
		return true
	}
	return w.view.ledger.IsSensitive(path) || slices.ContainsFunc(redact.Of(live.Object, own), overlaps)
}

// overwritten gives the paths at which live has another value than the write sends, or one that is not known yet.
func (w *write) overwritten(live *unstructured.Unstructured) (paths []objectpath.Path) {
	layout := managedfields.LayoutOf(live.Object)
	eachValue(w.fullBody().Object, live.Object, nil, layout, func(path objectpath.Path, want, have any) {
		isSame := equal(want, have) || isQuantity(path) && document.SameQuantity(want, have)
		if !isSame && !isAbsent(have) {
			paths = append(paths, path)
		}
	})
	if !w.spec.Partial {
		return paths
	}

	withUnknown := merge(w.spec.Object, w.spec.WriteOnly)
	if w.state.Ref.IsSecret() {
		withUnknown["data"] = merge(mapAt(withUnknown, "data"), mapAt(withUnknown, "stringData"))
	}
	eachValue(withUnknown, live.Object, nil, layout, func(path objectpath.Path, want, have any) {
		if want == nil && !isAbsent(have) && !slices.ContainsFunc(paths, path.Equal) {
			paths = append(paths, path)
		}
	})
	return paths
}

// eachValue visits the values that want sets, with those of live, going no deeper than live does and the server merges.
func eachValue(want, live any, path objectpath.Path, layout managedfields.Layout, visit func(path objectpath.Path, want, have any)) {
	if isAbsent(live) {
		visit(path, want, live)
		return
	}
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := live.(map[string]any)
		if isMap && !layout.Whole {
			for _, name := range slices.Sorted(maps.Keys(want)) {
				eachValue(want[name], fields[name], path.Field(name), layout.Field(name), visit)
			}
			return
		}
	case []any:
		entries, _ := live.([]any)
		keys, isMerged := layout.Keys()
		identity := objectpath.IdentityOf(path.LastField(), entries, keys)
		if isMerged || identity != nil && !layout.Whole {
			for i, at := range identity.Pair(want, entries) {
				if at < 0 {
					visit(path.Then(identity.Step(want, i)), want[i], nil)
					continue
				}
				eachValue(want[i], entries[at], path.Then(identity.Step(entries, at)), layout.At(managedfields.ListElement(keys, entries[at])), visit)
			}
			return
		}
	}
	visit(path, want, live)
}

// isQuantity reports whether path leads into one of the maps in which the built-in kinds keep amounts of resources.
func isQuantity(path objectpath.Path) bool {
	return slices.Contains([]string{"limits", "requests", "hard", "capacity"}, path.Parent().LastField())
}
