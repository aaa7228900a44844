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

// describeOverwritten gives a line for each value of others that the write of an adopted object overwrites. It quotes
// no configured value: the plan's diff has those, and only the CLI knows which of them are marked sensitive.
func (w *write) describeOverwritten(ctx context.Context, live *unstructured.Unstructured) (lines []string) {
	paths := slices.DeleteFunc(w.overwritten(live), w.isClaimed)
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
		if !equal(old, shown) || w.isSecret(path, live) {
			lines = append(lines, path.Redacted()+" = (secret)")
			continue
		}
		lines = append(lines, fmt.Sprintf("%s = %s", path, w.quoteOld(path, old)))
	}
	return lines
}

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
	own := redact.Whole(w.spec.Object)
	for _, c := range w.writeOnlyClaims() {
		own = append(own, c.Path)
	}
	overlaps := func(secret objectpath.Path) bool { return secret.OverlapsIn(path, live.Object) }
	_, isWriteOnly := path.Get(w.spec.WriteOnly)
	return isWriteOnly || w.view.ledger.IsSensitive(path) || slices.ContainsFunc(redact.Of(live.Object, own), overlaps)
}

// overwritten gives the paths at which live has another value than the write sends, or one that is not known yet.
func (w *write) overwritten(live *unstructured.Unstructured) (paths []objectpath.Path) {
	layout := managedfields.LayoutOf(live.Object)
	eachValue(w.fullBody().Object, live.Object, nil, layout, func(path objectpath.Path, want, have any) {
		isSame := equal(want, have) || isQuantity(path) && document.SameQuantity(want, have)
		if !isSame {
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
	eachValue(withUnknown, live.Object, nil, layout, func(path objectpath.Path, want, _ any) {
		if want == nil && !slices.ContainsFunc(paths, path.Equal) {
			paths = append(paths, path)
		}
	})
	return paths
}

// eachValue visits the values of live that want sets, going no deeper than the server merges.
func eachValue(want, live any, path objectpath.Path, layout managedfields.Layout, visit func(path objectpath.Path, want, have any)) {
	if live == nil || objectpath.IsEmpty(live) {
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
				if at >= 0 {
					eachValue(want[i], entries[at], path.Then(identity.Step(entries, at)), layout.At(managedfields.ListElement(keys, entries[at])), visit)
				}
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
