package record

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// OwnerAnnotation marks an object that a Farrier resource owns.
const OwnerAnnotation = "farrier.io/owner"

// HashiCorpManager is the field manager of hashicorp/kubernetes' resources, unless one names another. After a move, it
// goes on owning what a patch has taken over.
const HashiCorpManager = "Terraform"

// withCurrentOriginals gives the record with each original brought up to what the tool that manages the object wants
// now. A revert must not take an image back to before that tool's last upgrade.
func (r record) withCurrentOriginals(object map[string]any) record {
	secret, managers, current := r.writeOnlyPaths(), r.managersOf(object), slices.Clone(r)
	for i, entry := range r {
		if entry.NoUndo {
			continue
		}
		current[i] = entry.clone()
		for j := range entry.Claims {
			current[i].updateOriginal(&current[i].Claims[j], managers, secret)
		}
	}
	return current
}

func (entry *Entry) clone() *Entry {
	cloned := *entry
	cloned.Claims, cloned.Containers = slices.Clone(entry.Claims), slices.Clone(entry.Containers)
	return &cloned
}

func (entry *Entry) updateOriginal(c *RecordedClaim, all fieldManagers, secret redact.Paths) {
	object := all.object
	if c.Op == Present {
		return
	}
	managers := innermost(all.at(c.Path))
	declarers := all.declarers(managers)
	stillOurs := entry.holdsOrHeld(*c, object)
	switch {
	case stillOurs && entry.leftUnowned(*c) && c.isDeclaredBy(declarers, object):
		// The tool that manages the object has come to want our value too.
		entry.replaceOriginal(c, object, managers, secret)
	case stillOurs && len(managers) > 0:
		c.Managers = withDisplacedFields(c.Managers, managers)
	case stillOurs:
	case entry.Origin == "" && len(declarers) == 0 && !c.isUpdatedBy(managers):
		// A hand edit is only drift, and the original stays. A field that it has removed has no manager any more.
		if len(managers) == 0 && len(c.Original) == 0 {
			c.Managers = c.managersAround(object.Object())
		}
	default:
		entry.replaceOriginal(c, object, managers, secret)
	}
}

// managersAround gives those of the claim's managers that own an atomic list or a string around it which object still has.
func (c RecordedClaim) managersAround(object map[string]any) []managedfields.Entry {
	return slices.DeleteFunc(slices.Clone(c.Managers), func(manager managedfields.Entry) bool {
		owned := c.Path[:min(managedfields.Depth(manager.Fields), len(c.Path))]
		return !owned.Exists(object)
	})
}

// leftUnowned reports whether no manager had the claim's field after the owner's last write, so that one which has it
// now has written it since. That does not hold after a restore, whose manager gets every field. Nor does it
// under a policy, which leaves our value with the manager that asked for another.
func (entry *Entry) leftUnowned(c RecordedClaim) bool {
	return !entry.Applies && !entry.Enforced && !c.CoOwned && entry.Origin == ""
}

// isDeclaredBy reports whether one of declarers applies the very value at the claim's path, and not just a part of it
// or something around it.
func (c RecordedClaim) isDeclaredBy(declarers []managedfields.Entry, object *objectpath.Reader) bool {
	value, found := object.Get(c.Path)
	if _, isMap := value.(map[string]any); isMap || !found {
		return false
	}
	return slices.ContainsFunc(declarers, func(manager managedfields.Entry) bool { return managedfields.Depth(manager.Fields) == len(c.Path) })
}

// withDisplacedFields gives the present managers of a claim's path, each with the fields that the claim took from it.
// An atomic list has a new manager after every write.
func withDisplacedFields(displaced, now []managedfields.Entry) []managedfields.Entry {
	for i, manager := range now {
		at := slices.IndexFunc(displaced, manager.SameManager)
		if at >= 0 {
			now[i].Fields = displaced[at].Fields.Union(manager.Fields)
		}
	}
	return now
}

// innermost leaves out whoever owns only a map around the field. That looks like owning an atomic map, until another
// manager owns a field inside it.
func innermost(managers []managedfields.Entry) []managedfields.Entry {
	return slices.DeleteFunc(slices.Clone(managers), func(manager managedfields.Entry) bool {
		return slices.ContainsFunc(managers, func(other managedfields.Entry) bool { return managedfields.ReachesBelow(other.Fields, manager.Fields) })
	})
}

// isUpdatedBy reports whether one of writers is the manager that set the original, so that its plain write is an upgrade
// and no hand edit. What we added has no such manager.
func (c RecordedClaim) isUpdatedBy(writers []managedfields.Entry) bool {
	if len(c.Original) == 0 {
		return false
	}
	for _, was := range c.Managers {
		// kubectl has a manager for each command, and "set" is how it upgrades what it made.
		upgrades := func(manager managedfields.Entry) bool {
			return manager.SameManager(was) || manager.Manager == "kubectl-set" && strings.HasPrefix(was.Manager, "kubectl")
		}
		if slices.ContainsFunc(writers, upgrades) {
			return true
		}
	}
	return false
}

// replaceOriginal makes what object has at a claim's path the claim's original.
func (entry *Entry) replaceOriginal(c *RecordedClaim, object *objectpath.Reader, managers []managedfields.Entry, secret redact.Paths) {
	value, found := object.Get(c.Path)
	c.Original, c.Managers = nil, managers
	if found {
		c.Original = []any{runtime.DeepCopyJSONValue(value)}
	}
	c.DisplacesSecret = !c.Sensitive && secret.Overlaps(c.Path)
	entry.noteBaseWrite(c.Path, found)
}

// noteBaseWrite corrects the containers on the way to path, after the tool that manages the object has written there.
// found says that it left a value.
func (entry *Entry) noteBaseWrite(path objectpath.Path, found bool) {
	for i, outer := range entry.Containers {
		if !outer.Path.Contains(path) {
			continue
		}
		entry.Containers[i].Text = nil // The next write notes the new text.
		if found {
			entry.Containers[i].Made, entry.Containers[i].Defaults = false, nil
		}
	}
}
