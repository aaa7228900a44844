package record

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// This file turns receipts into what Farrier would have put on record, had it made the policy's writes itself.

// IsEnforcedOn reports whether the object says that the owner has, or may have, an admission policy.
func IsEnforcedOn(object *unstructured.Unstructured, ownerID string) bool {
	stored, _ := readFrom(object.Object) // Whoever opens the record reports that it cannot be read.
	return stored.Entries.findOrEmpty(ownerID).Enforced || annotations.Field(ReceiptAnnotation(ownerID)).Exists(object.Object)
}

// withReceipts gives the record with what the receipts on live add to it.
func (r record) withReceipts(live *unstructured.Unstructured) (record, error) {
	receipts, err := receiptsOf(live.Object)
	receipts = slices.DeleteFunc(receipts, func(found receipt) bool { return !found.isOf(live) })
	if len(receipts) == 0 {
		return r, err
	}
	managers := r.managersOf(annotated(live.Object, ""))
	for _, found := range receipts {
		// What a policy writes has no field manager. A backup or a rollback brings a receipt under its own.
		isRestored := len(managers.at(annotations.Field(ReceiptAnnotation(found.ownerID)))) > 0
		recorded := r.find(found.ownerID)
		switch {
		case recorded != nil && !isRestored:
			r = r.with(found.update(recorded, managers))
		case recorded == nil && !slices.Contains(found.findings, nil):
			entry := found.beneath(receipts).entry(managers)
			if isRestored {
				entry.Origin = Restored
			}
			r = r.with(entry)
		}
	}
	return r, nil
}

// isOf is false for a receipt that came along with a copy, as a ReplicaSet gets its Deployment's annotations.
func (r receipt) isOf(live *unstructured.Unstructured) bool {
	return r.Kind == live.GetKind() && (r.name == "" || r.name == live.GetName())
}

// beneath gives the receipt with the findings of the first policy that ran, since a later one has found the work of those before it.
func (r receipt) beneath(all []receipt) receipt {
	r.findings = slices.Clone(r.findings)
	for i, c := range r.Claims {
		for _, other := range all {
			for j, theirs := range other.findings {
				if theirs != nil && other.ownerID != r.ownerID {
					r.findings[i] = c.earlier(r.findings[i], other.Claims[j], theirs)
				}
			}
		}
	}
	return r
}

func (c receiptClaim) earlier(ours *finding, other receiptClaim, theirs *finding) *finding {
	if c.Path.Equal(other.Path) && c.Op == other.Op && c.isMetBy(ours) {
		return theirs
	}
	madeByOther := other.Op != Absent && theirs.depth < len(other.Path) && other.Path[:theirs.depth+1].Contains(c.Path)
	if madeByOther && theirs.depth < ours.depth {
		return &finding{depth: theirs.depth}
	}
	return ours
}

// isMetBy reports whether the policy had nothing to change.
func (c receiptClaim) isMetBy(found *finding) bool {
	exists := found.depth == len(c.Path)
	if c.Op == Equal && exists && !c.Path.Last().InList() {
		return isStoredAs(c.Value, found.value)
	}
	return exists != (c.Op == Absent)
}

// isStoredAs reports whether the server may have made stored of value, by its defaults and its way to write a quantity.
func isStoredAs(value, stored any) bool {
	switch value := value.(type) {
	case map[string]any:
		fields, _ := stored.(map[string]any)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(value)), func(name string) bool { return !isStoredAs(value[name], fields[name]) })
	case []any:
		entries, _ := stored.([]any)
		return slices.EqualFunc(value, entries, isStoredAs)
	}
	if stored == nil {
		return value == nil || reflect.ValueOf(value).IsZero()
	}
	return value == stored || document.SameQuantity(value, stored)
}

// entry gives the record of an object that was born patched.
func (r receipt) entry(managers fieldManagers) *Entry {
	entry := &Entry{ID: r.ownerID, SpecDigest: r.SpecDigest, Manager: r.Manager, Enforced: true}
	object := managers.object
	for i, c := range r.Claims {
		found := r.findings[i]
		for _, recorded := range c.recorded(found) {
			recorded.Digest = c.digestIn(entry, object)
			recorded.Managers = managers.at(recorded.Path)
			entry.Claims = append(entry.Claims, recorded)
		}
		entry.noteOrder(c, found, object.Object())
	}
	for i, c := range r.Claims {
		entry.noteMade(c, r.findings[i], managers)
	}
	return entry
}

// recorded gives the claim with its original. A removal is one claim for each list entry that it has taken.
func (c receiptClaim) recorded(found *finding) (claims []RecordedClaim) {
	claim, step := RecordedClaim{Path: c.Path, Op: c.Op}, c.Path.Last()
	switch {
	case found.depth < len(c.Path):
	case c.Op == Present:
		claim.Original = []any{nil}
	case !step.InList():
		claim.Original = []any{found.value}
	case c.Op == Equal:
		claim.Original = []any{c.Value}
	default:
		list, _ := found.value.([]any)
		for step.Skip = step.Count(list) - 1; step.Skip >= 0; step.Skip-- {
			claims = append(claims, RecordedClaim{Path: c.Path.Parent().Then(step), Op: Absent, Original: []any{list[step.Index(list)]}})
		}
		return claims
	}
	return []RecordedClaim{claim}
}

// digestIn gives the digest of what the policy wrote. The object has that as the server stored it, unless it has drifted.
func (c receiptClaim) digestIn(entry *Entry, object *objectpath.Reader) string {
	live, _ := object.Get(c.Path)
	switch {
	case c.Op == Absent:
		return ""
	case c.Op == Present && c.Path.Last().InList():
		return string(Present)
	case c.Op == Equal && !isStoredAs(c.Value, live):
		return Fingerprint(c.Value)
	}
	return entry.digestAt(RecordedClaim{Path: c.Path, Op: c.Op}, object)
}

// noteOrder remembers the order of a list from which the claim has removed an entry.
func (entry *Entry) noteOrder(c receiptClaim, found *finding, object map[string]any) {
	isRemoval := c.Op == Absent && c.Path.Last().InList() && found.value != nil
	if isRemoval && entry.container(c.Path.Parent()) == nil {
		list := container{Path: c.Path.Parent()}
		list.remember(c.Path.Last(), found.value, object)
		entry.Containers = append(entry.Containers, list)
	}
}

// noteMade remembers the maps, lists and entries that the policy has made on the way to the claim.
func (entry *Entry) noteMade(c receiptClaim, found *finding, managers fieldManagers) {
	deepest := len(c.Path) - 1
	if c.Op == Present {
		deepest++
	}
	for depth := found.depth + 1; depth <= deepest && c.Op != Absent; depth++ {
		path := c.Path[:depth]
		if entry.container(path) == nil {
			defaults := append(leafDigests(path.Last().Minimal()), leafDigests(managers.defaultsAt(path, found.depth))...)
			entry.Containers = append(entry.Containers, container{Path: path, Made: true, Defaults: slices.Compact(slices.Sorted(slices.Values(defaults)))})
		}
	}
}

// defaultsAt gives what the server has added to a map that a policy made: what is in it and has no manager. Metadata gets
// no defaults, so there that is the work of a webhook. existing is how many steps of path were there before, whose
// managers say nothing of it.
func (m fieldManagers) defaultsAt(path objectpath.Path, existing int) map[string]any {
	if slices.ContainsFunc(path, func(step objectpath.Step) bool { return step.Name == "metadata" }) {
		return nil
	}
	defaults := map[string]any{}
	for name, value := range m.object.Map(path) {
		isOwned := func(manager managedfields.Entry) bool { return managedfields.Depth(manager.Fields) > existing }
		_, isMap := value.(map[string]any)
		if isMap {
			defaults[name] = m.defaultsAt(path.Field(name), existing)
		} else if !slices.ContainsFunc(m.at(path.Field(name)), isOwned) {
			defaults[name] = value
		}
	}
	return defaults
}

// update gives the entry with new originals where the policy has overruled the tool that manages the object.
func (r receipt) update(entry *Entry, managers fieldManagers) *Entry {
	entry = entry.clone()
	for i, c := range r.Claims {
		found, claim := r.findings[i], entry.claim(c.Path)
		isOverruled := found != nil && c.Op != Present && !c.isMetBy(found)
		if claim == nil || !isOverruled {
			continue
		}
		for _, recorded := range c.recorded(found) {
			claim.Original, claim.Managers = recorded.Original, managers.at(c.Path)
		}
		entry.noteBaseWrite(c.Path, len(claim.Original) > 0)
	}
	return entry
}
