package record

import (
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// Whoever wrote a field last owns it, and another tool's server-side apply of another value then meets a conflict. So a
// patch owns nothing but the record. An adoption, which stands in for the object's owner, owns what it still claims.

// settleOwnership gives the object with its managedFields as they must be after the edit.
func (e *Edit) settleOwnership(object map[string]any, next record) map[string]any {
	entries := managedFieldsOf(object)
	if len(entries) == 0 {
		return object
	}
	old, returning := e.was.find(e.owner.ID), e.returning()
	switch {
	case e.owner.NoUndo || old != nil && old.NoUndo:
		return object
	case e.owner.applies || old != nil && old.Applies:
		if !e.ownershipMoves() {
			return object
		}
		return withManagers(object, returnFields(old.disown(object, returning, e.leaving()), returning))
	}
	writer := &Entry{Manager: e.owner.Manager}
	entries = returnFields(writer.disownAll(e.ledger.live.Object), append(next.unclaimed(returning, object), writer.sharedClaims(next, object)...))
	if len(entries) == 0 && !e.leaving() {
		// With no entry left the server would stop tracking managers, and undo could not give the owner's back.
		placeholder := fieldSet{"f:metadata": fieldSet{"f:annotations": fieldSet{"f:" + Annotation: fieldSet{}}}}
		entries = writer.changeOwnEntries(object, func(owner) fieldSet { return placeholder })
	}
	return withManagers(object, entries)
}

// returning are the restored claims that no new claim replaces.
func (e *Edit) returning() []RecordedClaim {
	return slices.DeleteFunc(slices.Clone(e.restored), func(c RecordedClaim) bool {
		return slices.ContainsFunc(e.claims, func(next Claim) bool { return next.Op != Present && next.Path.Contains(c.Path) })
	})
}

// ownershipMoves reports whether the edit gives fields back to a manager, or takes the holder's own entry away.
func (e *Edit) ownershipMoves() bool {
	old := e.was.find(e.owner.ID)
	if e.leaving() && old != nil && old.IsAdoption() && !e.keepsValues {
		return true // Even if another adopter keeps every value in place.
	}
	return slices.ContainsFunc(e.returning(), func(c RecordedClaim) bool { return old.Applies || len(c.Original) > 0 || len(c.Managers) > 0 })
}

// sharedClaims gives the claims inside an atomic list or a string that h's writes have taken. Most of that is still
// its owner's, whose apply must be able to remove it. A field that is wholly ours is left to nobody, which shows when
// the owner applies it again.
func (h *Entry) sharedClaims(r record, object map[string]any) (shared []RecordedClaim) {
	for _, entry := range r {
		for _, c := range entry.Claims {
			inside := func(o owner) bool { return h.writesAs(o) && depthOf(o.Fields) < len(c.Path) }
			if len(c.Managers) > 0 && slices.ContainsFunc(record{}.foreignManagers(object, c.Path), inside) && !r.claimsAround(c.Path) {
				shared = append(shared, c)
			}
		}
	}
	return shared
}

// unclaimed gives the returning claims without their owners' fields that a patch still holds inside them.
func (r record) unclaimed(returning []RecordedClaim, object map[string]any) []RecordedClaim {
	for i, outer := range returning {
		managers := slices.Clone(outer.Managers)
		for _, h := range r {
			for _, c := range h.Claims {
				if h.NoUndo || c.Op != Equal || !outer.Path.Contains(c.Path) {
					continue
				}
				for j, o := range managers {
					if inside, rest := cut(o.Fields, object, c.Path); depthOf(inside) >= len(c.Path) {
						managers[j].Fields = rest
					}
				}
			}
		}
		returning[i].Managers = slices.DeleteFunc(managers, func(o owner) bool { return o.Fields == nil })
	}
	return returning
}

// claimsAround reports whether a claim is on the whole of something that path leads into.
func (r record) claimsAround(path objectpath.Path) bool {
	return slices.ContainsFunc(r, func(h *Entry) bool {
		return !h.NoUndo && slices.ContainsFunc(h.Claims, func(c RecordedClaim) bool { return c.Op != Present && len(c.Path) < len(path) && c.Path.Contains(path) })
	})
}

// disownAll gives object's managedFields with nothing but the record's annotation left to h's writes.
func (h *Entry) disownAll(object map[string]any) []any {
	return h.changeOwnEntries(object, func(o owner) fieldSet {
		annotation, _ := cut(o.Fields, object, annotationPath)
		if _, isAnnotated := annotationPath.Get(object); !isAnnotated {
			return nil
		}
		return annotation
	})
}

// disown gives object's managedFields with the paths of the claims taken from h's writes.
func (h *Entry) disown(object map[string]any, claims []RecordedClaim, leaving bool) []any {
	return h.changeOwnEntries(object, func(o owner) fieldSet {
		if leaving && o.Operation == applyOperation {
			return nil
		}
		for _, c := range claims {
			if o.Fields != nil && c.Op != Present {
				_, o.Fields = cut(o.Fields, object, c.Path)
			}
		}
		return o.Fields
	})
}

// changeOwnEntries drops an entry for which change gives nil.
func (h *Entry) changeOwnEntries(object map[string]any, change func(owner) fieldSet) (entries []any) {
	for _, entry := range managedFieldsOf(object) {
		o := ownerOf(entry)
		if !h.writesAs(o) {
			entries = append(entries, entry)
		} else if fields := change(o); fields != nil {
			entries = append(entries, withFields(entry, fields))
		}
	}
	return entries
}

// returnFields gives entries with the paths of the claims back in the hands of those they were taken from.
func returnFields(entries []any, claims []RecordedClaim) []any {
	entries = slices.Clone(entries)
	for _, c := range claims {
		for _, o := range c.Managers {
			if i := slices.IndexFunc(entries, func(entry any) bool { return o.same(ownerOf(entry)) }); i >= 0 {
				entries[i] = withFields(entries[i], unite(ownerOf(entries[i]).Fields, o.Fields))
			} else {
				entries = append(entries, o.entry())
			}
		}
	}
	return entries
}

// entry is the reverse of ownerOf.
func (o owner) entry() map[string]any {
	entry := map[string]any{"manager": o.Manager, "operation": o.Operation, "apiVersion": o.APIVersion, "fieldsType": "FieldsV1", "fieldsV1": o.Fields}
	if o.Subresource != "" {
		entry["subresource"] = o.Subresource
	}
	return entry
}

func withFields(entry any, set fieldSet) map[string]any {
	fields, _ := entry.(map[string]any)
	fields = maps.Clone(fields)
	fields["fieldsV1"] = set
	return fields
}

func withManagers(object map[string]any, entries []any) map[string]any {
	if len(entries) == 0 {
		// The server takes an empty list for "no change", and this for "none".
		entries = []any{map[string]any{}}
	}
	return withMetadata(object, "managedFields", entries)
}
