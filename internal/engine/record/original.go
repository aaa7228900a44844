package record

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// OwnerAnnotation marks an object that a Farrier resource owns.
const OwnerAnnotation = "farrier.io/owner"

// HashiCorpManager is the field manager of hashicorp/kubernetes' resources, unless one names another. After a move, it
// goes on owning what a patch has taken over.
const HashiCorpManager = "Terraform"

// withCurrentOriginals gives the record with what the object's owner wants now in place of what it wanted when each
// claim was first made. Undo must not take an image back to before the owner's last upgrade.
func (r record) withCurrentOriginals(object map[string]any) record {
	secret, current := r.writeOnlyPaths(), slices.Clone(r)
	for i, h := range r {
		if h.NoUndo {
			continue
		}
		current[i] = h.clone()
		for j := range h.Claims {
			r.updateOriginal(current[i], j, object, secret)
		}
	}
	return current
}

func (h *Entry) clone() *Entry {
	cloned := *h
	cloned.Claims, cloned.Containers = slices.Clone(h.Claims), slices.Clone(h.Containers)
	return &cloned
}

func (r record) updateOriginal(h *Entry, i int, object map[string]any, secret redact.Paths) {
	c := h.Claims[i]
	if c.Op == Present {
		return
	}
	managers := innermost(r.foreignManagers(object, c.Path))
	declarers := declarersAmong(managers, object)
	stillOurs := h.holds(c, object) || slices.Contains(c.PreviousDigests, h.digestAt(c, object))
	switch {
	case stillOurs && h.leftUnowned(c) && c.isDeclaredBy(declarers, object):
		// The owner has caught up with our value.
	case stillOurs && len(managers) > 0:
		h.Claims[i].Managers = succeed(c.Managers, managers)
		return
	case stillOurs:
		return
	case h.Origin == "" && len(declarers) == 0 && !c.isUpdatedBy(managers):
		// A hand edit is only drift. What it has removed is nobody's any more.
		if len(managers) == 0 && len(c.Original) == 0 {
			h.Claims[i].Managers = c.managersAround(object)
		}
		return
	}
	h.replaceOriginal(i, object, managers, secret)
}

// managersAround gives those of the claim's owners who own an atomic list or a string around it that object still has.
func (c RecordedClaim) managersAround(object map[string]any) []owner {
	var around []owner
	for _, o := range c.Managers {
		if _, found := c.Path[:min(depthOf(o.Fields), len(c.Path))].Get(object); found {
			around = append(around, o)
		}
	}
	return around
}

// leftUnowned reports whether no manager had the claim's field after the holder's last write. Whoever restores an
// object owns all of it.
func (h *Entry) leftUnowned(c RecordedClaim) bool { return !h.Applies && !c.CoOwned && h.Origin == "" }

// clientSideAppliers write what a manifest says, as a server-side apply does, but by a plain update.
var clientSideAppliers = []string{"helm", "kubectl-client-side-apply"}

// declarersAmong picks the applies, which say what a tool wants. It leaves out that of a Farrier owner, which repeats
// the patched values, and tells the record itself.
func declarersAmong(managers []owner, object map[string]any) []owner {
	return slices.DeleteFunc(slices.Clone(managers), func(o owner) bool {
		applies := o.Operation == applyOperation || slices.Contains(clientSideAppliers, o.Manager)
		if !applies || o.Manager == HashiCorpManager {
			return true
		}
		return slices.ContainsFunc(record{}.foreignManagers(object, annotations.Field(OwnerAnnotation)), o.same)
	})
}

// isDeclaredBy reports whether one of declarers applies the very value at the claim's path, and not just a part of it
// or something around it.
func (c RecordedClaim) isDeclaredBy(declarers []owner, object map[string]any) bool {
	value, found := c.Path.Get(object)
	if _, isMap := value.(map[string]any); isMap || !found {
		return false
	}
	return slices.ContainsFunc(declarers, func(o owner) bool { return depthOf(o.Fields) == len(c.Path) })
}

// succeed gives those who own a claim's path now, as whoever last wrote an atomic list does, each with what the claim
// took from it.
func succeed(displaced, now []owner) []owner {
	for i, o := range now {
		if at := slices.IndexFunc(displaced, o.same); at >= 0 {
			now[i].Fields = unite(displaced[at].Fields, o.Fields)
		}
	}
	return now
}

// innermost leaves out whoever owns only a map around the field. That looks like owning an atomic map, until another
// manager owns a field inside it.
func innermost(managers []owner) []owner {
	return slices.DeleteFunc(slices.Clone(managers), func(o owner) bool {
		return slices.ContainsFunc(managers, func(other owner) bool { return reachesBelow(other.Fields, o.Fields) })
	})
}

// reachesBelow reports whether deep has a field inside one at which shallow ends.
func reachesBelow(deep, shallow map[string]any) bool {
	for name, child := range deep {
		inner, _ := child.(map[string]any)
		outer, shared := shallow[name].(map[string]any)
		if shared && len(inner) > 0 && (len(outer) == 0 || reachesBelow(inner, outer)) {
			return true
		}
	}
	return false
}

// isUpdatedBy reports whether a plain write by one of writers is the owner's and no hand edit: it comes from the manager
// that set the original. What we added has no such manager.
func (c RecordedClaim) isUpdatedBy(writers []owner) bool {
	if len(c.Original) == 0 {
		return false
	}
	for _, was := range c.Managers {
		// kubectl has a manager for each command, and "set" is how it upgrades what it made.
		upgrades := func(o owner) bool {
			return o.same(was) || o.Manager == "kubectl-set" && strings.HasPrefix(was.Manager, "kubectl")
		}
		if slices.ContainsFunc(writers, upgrades) {
			return true
		}
	}
	return false
}

// replaceOriginal makes what object has at a claim's path the claim's original.
func (h *Entry) replaceOriginal(i int, object map[string]any, managers []owner, secret redact.Paths) {
	c := &h.Claims[i]
	value, found := c.Path.Get(object)
	c.Original, c.Managers = nil, managers
	if found {
		c.Original = []any{runtime.DeepCopyJSONValue(value)}
	}
	c.DisplacesSecret = !c.Sensitive && secret.Overlaps(c.Path)
	h.noteBaseWrite(c.Path, found)
}

// noteBaseWrite corrects the containers on the way to path, at which the owner now has a value or not.
func (h *Entry) noteBaseWrite(path objectpath.Path, found bool) {
	for i, outer := range h.Containers {
		if !outer.Path.Contains(path) {
			continue
		}
		h.Containers[i].Text = nil // The next write notes the owner's new one.
		if found {
			h.Containers[i].Made, h.Containers[i].Defaults = false, nil
		}
	}
}

// depthOf a set that has been cut to a path is less than the path's length if that leads into an atomic value.
func depthOf(set fieldSet) (depth int) {
	for name, member := range set {
		if branch, _ := member.(fieldSet); name != "." {
			depth = max(depth, 1+depthOf(branch))
		}
	}
	return depth
}
