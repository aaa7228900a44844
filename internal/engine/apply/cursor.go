package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
)

// cursor is where a walk over an applied document stands.
type cursor struct {
	path   field.Path
	layout managedfields.Layout
	// sensitive leads to the write-only values below. Around them only the configured fields are looked at, even where the
	// server merges whole values, so that no write-only value is copied along with its neighbours.
	sensitive redact.Paths
	// inSensitiveList is set inside a list that has write-only values, but no paths to them. Its plain
	// fields are compared, but none of its live values is copied.
	inSensitiveList bool
}

func (at cursor) field(name string) cursor {
	return cursor{path: at.path.Child(name), layout: at.layout.Field(name), sensitive: at.sensitive.Below(name), inSensitiveList: at.inSensitiveList}
}

// open goes into a sensitive list whose entries have keys. It reports false for any other sensitive value.
func (at cursor) open(want any) (cursor, bool) {
	if !at.sensitive.IsWhole() {
		return at, true
	}
	list, _ := want.([]any)
	at.sensitive, at.inSensitiveList = nil, true
	return at, len(list) > 0 && at.identity(list) != nil
}

func (at cursor) identity(list []any) objectpath.Identity {
	var name string
	if len(at.path) > 0 {
		name, _ = at.path[len(at.path)-1].(string)
	}
	keys, _ := at.layout.Keys()
	return objectpath.IdentityOf(name, list, keys)
}

// maybeSensitive reports whether a live value here may be, or hold, a write-only one.
func (at cursor) maybeSensitive() bool { return at.sensitive != nil || at.inSensitiveList }

// whole reports whether the value here is compared as one value, because the server replaces it as one.
func (at cursor) whole() bool { return at.layout.Whole && !at.maybeSensitive() }

// entries pairs the wanted entries of a list with the live ones, unless the list counts as one value.
func (at cursor) entries(want, live []any) (paired []any, cursors []cursor, ok bool) {
	keys, merged := at.layout.Keys()
	if !merged && !at.maybeSensitive() {
		return nil, nil, false
	}
	paired = entriesAt(live, at.identity(want).Pair(want, live))
	for i, item := range want {
		entry := cursor{path: at.path.Child(i), sensitive: at.sensitive.Below(objectpath.NameOf(item)), inSensitiveList: at.inSensitiveList}
		if merged {
			entry.layout = at.layout.At(managedfields.ListElement(keys, paired[i]))
		}
		cursors = append(cursors, entry)
	}
	return paired, cursors, true
}

// root starts a walk over live, in which nobody's write-only values are looked at.
func (s State) root(live *unstructured.Unstructured) cursor {
	recorded, err := record.WriteOnlyPathsOf(live.Object)
	sensitive := slices.Concat(recorded.FoundIn(live.Object), s.writeOnlyPaths(), skippedAnnotations)
	if err != nil {
		sensitive = redact.Paths{nil} // With an unreadable record, any value may be write-only.
	}
	return cursor{layout: managedfields.LayoutOf(live.Object), sensitive: sensitive}
}

// skippedAnnotations are treated as sensitive, so that they are neither compared nor copied.
var skippedAnnotations = func() (paths redact.Paths) {
	for _, key := range append(slices.Clip(managedAnnotations), redact.LastApplied) {
		paths = append(paths, objectpath.Fields("metadata", "annotations", key))
	}
	return paths
}()
