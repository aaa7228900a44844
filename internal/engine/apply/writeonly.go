package apply

import (
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// secretPaths gives the places of the write-only values that a write sends: the configured ones if it writes them anew,
// and otherwise those on record.
func (w *write) secretPaths(ledger *record.Ledger, rewrite bool) []objectpath.Path {
	var paths []objectpath.Path
	if rewrite {
		for _, leaf := range record.Leaves(w.secrets, true) {
			paths = append(paths, leaf.Path)
		}
		return paths
	}
	for _, held := range heldSecrets(ledger, w.state) {
		paths = append(paths, held.Path)
	}
	return paths
}

// adoptionClaims claims all that the write's manager owns in object. What holds a write-only value is secret as a
// whole, and so is an entry that has nothing but its write-only keys.
func (w *write) adoptionClaims(object map[string]any, secrets []objectpath.Path) []record.Claim {
	claims := record.AppliedClaims(object, w.state.Manager)
	for i, c := range claims {
		_, isPlain := c.Path.Get(w.state.Applied)
		hasOwnKeys := c.Op == record.Present && !isPlain && !identityAt(c.Path).ByName()
		meets := func(secret objectpath.Path) bool { return secret.OverlapsIn(c.Path, object) }
		claims[i].WriteOnly = (c.Op == record.Equal || hasOwnKeys) && slices.ContainsFunc(secrets, meets)
	}
	return claims
}

// identityAt gives the keys by which a path knows the entry at its end.
func identityAt(path objectpath.Path) objectpath.Identity {
	return slices.Sorted(maps.Keys(path[len(path)-1].Key))
}

// sharesSecrets reports whether the manifest has changed a list from which the record cannot pick the write-only values
// alone. To carry those over would undo the change, so they can only be written anew.
func (w *write) sharesSecrets(ledger *record.Ledger) bool {
	return slices.ContainsFunc(heldSecrets(ledger, w.state), func(held record.RecordedClaim) bool {
		path := w.sharedList(held.Path)
		was, _ := path.Get(w.prior.Applied)
		now, _ := path.Get(w.state.Applied)
		return path != nil && !equal(was, now)
	})
}

// sharedList gives the list on a recorded path that is merged with the manifest's, and that the record holds whole or
// knows by other keys than the write does. It gives nil if there is none.
func (w *write) sharedList(path objectpath.Path) objectpath.Path {
	for depth := 1; depth <= len(path); depth++ {
		at := path[:depth]
		value, _ := at.Get(w.secrets)
		list, isList := value.([]any)
		identity := objectpath.IdentityOf(at.LastField(), list, nil)
		if !isList || identity == nil && !allNamed(list) {
			continue
		}
		// An adoption records the server's own keys, which cannot be mistaken.
		if depth == len(path) || !w.state.Adopted && !slices.Equal(identity, identityAt(path[:depth+1])) {
			return at
		}
	}
	return nil
}
