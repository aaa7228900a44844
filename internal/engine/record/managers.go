package record

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// fieldManagers are the managedFields of one object, decoded once for all the claims on it.
type fieldManagers struct {
	object *objectpath.Reader
	// foreign are all but those under which patches and adoptions write.
	foreign []managedfields.Entry
	// creators are those that wrote the OwnerAnnotation.
	creators []managedfields.Entry
}

func (r record) managersOf(object map[string]any) fieldManagers {
	all := managedfields.Of(object)
	creators := managedfields.At(all, object, annotations.Field(OwnerAnnotation))
	foreign := slices.DeleteFunc(all, func(manager managedfields.Entry) bool {
		return slices.ContainsFunc(r, func(entry *Entry) bool { return entry.writesAs(manager) && !entry.NoUndo })
	})
	return fieldManagers{object: objectpath.NewReader(object), foreign: foreign, creators: creators}
}

func (entry *Entry) writesAs(manager managedfields.Entry) bool {
	return manager.Manager == entry.Manager && (manager.Operation == managedfields.Update || entry.Applies)
}

// at gives the foreign managers of path, each with only the fields that concern it.
func (m fieldManagers) at(path objectpath.Path) []managedfields.Entry {
	return managedfields.At(m.foreign, m.object.Object(), path)
}

// ClientSideAppliers write what a manifest says, as a server-side apply does, but by a plain update.
var ClientSideAppliers = []string{"helm", "kubectl-client-side-apply"}

// declarers picks the managers that apply a manifest, whose values are what a tool wants and no hand edit. A Farrier
// creator is left out: its apply repeats the patched values, and it updates the originals itself.
func (m fieldManagers) declarers(managers []managedfields.Entry) []managedfields.Entry {
	return slices.DeleteFunc(slices.Clone(managers), func(manager managedfields.Entry) bool {
		applies := manager.Operation == managedfields.Apply || slices.Contains(ClientSideAppliers, manager.Manager)
		return !applies || manager.Manager == HashiCorpManager || slices.ContainsFunc(m.creators, manager.SameManager)
	})
}

// AppliedOnlyBy reports whether path is owned by a server-side apply of the manager, and by nobody else.
func (l *Ledger) AppliedOnlyBy(manager string, path objectpath.Path) bool {
	managers := l.whole.managersOf(l.object).at(path)
	return len(managers) == 1 && managers[0].Manager == manager && managers[0].Operation == managedfields.Apply
}

// originalManagers gives the managers of path, and those from which other claims have already taken it, as a claim on
// the same atomic list does.
func (r record) originalManagers(current fieldManagers, path objectpath.Path) []managedfields.Entry {
	managers := current.at(path)
	for _, entry := range r {
		for _, c := range entry.Claims {
			managers = managedfields.Merge(managers, managedfields.At(c.Managers, current.object.Object(), path)...)
		}
	}
	return managers
}

// AppliedClaims gives a claim on each value of object that the manager has applied.
func AppliedClaims(object map[string]any, manager string) []Claim {
	var claims []Claim
	var walk func(path objectpath.Path, fields *fieldpath.Set)
	walk = func(path objectpath.Path, fields *fieldpath.Set) {
		before := len(claims)
		for step, below := range managedfields.Steps(fields) {
			if step.InList() || !path.EndsInKey(step.Name) {
				walk(path.Then(step), below)
			}
		}
		value, found := path.Get(object)
		if len(claims) > before || len(path) == 0 || !found {
			return
		}
		_, isMap := value.(map[string]any)
		if isMap && (objectpath.IsEmpty(value) || path.Last().Kind == objectpath.KeyStep) {
			claims = append(claims, Claim{Path: path, Op: Present})
		} else {
			claims = append(claims, Claim{Path: path, Value: value})
		}
	}
	for _, applied := range managedfields.OfManager(object, manager) {
		if applied.IsApplyBy(manager) {
			walk(nil, applied.Fields)
		}
	}
	return claims
}
