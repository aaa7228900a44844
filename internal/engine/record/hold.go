package record

import (
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"

	"k8s.io/apimachinery/pkg/runtime"
)

// withOwner gives the record as it must be once the holder's claims have turned the object before into after.
func (r record) withOwner(owner Owner, claims []Claim, before, after map[string]any) (record, error) {
	old := r.find(owner.ID)
	next := &Entry{
		ID: owner.ID, SpecDigest: owner.SpecDigest, Manager: owner.Manager, Subresource: owner.Subresource,
		NoUndo: owner.NoUndo, Applies: owner.applies, ResolvedIndexes: owner.ResolvedIndexes, allInCompanion: owner.InSecret || owner.Subresource != "",
		inNote: owner.InSecret,
	}
	// A holder that may be long gone yields first, so that what is there now becomes the original.
	r = r.yieldTo(owner, claims, before, after, func(other *Entry) bool { return other.Origin != "" })
	if err := r.conflict(owner, claims, before, after); err != nil {
		return nil, err
	}
	if owner.NoUndo {
		after = r.unpatched(after)
	}
	if next.Salt = owner.salt; old != nil && old.Salt != "" {
		next.Salt = old.Salt
	}
	if owner.KeepWriteOnly && old != nil {
		next.WriteOnlyDigest, next.Version, next.Revision = old.WriteOnlyDigest, old.Version, old.Revision
		next.Claims = slices.DeleteFunc(slices.Clone(old.Claims), func(c RecordedClaim) bool { return !c.WriteOnly })
	} else if owner.WriteOnly != nil && !owner.KeepWriteOnly {
		next.WriteOnlyDigest, next.Version, next.Revision = digest(next.Salt, owner.WriteOnly), owner.Version, owner.revision
	}

	withoutClaims, err := r.withoutClaims(before)
	if err != nil {
		return nil, err
	}
	secret := redact.Of(before, r.writeOnlyPaths().With(writeOnlyPaths(withoutDigests(claims))...))
	// unadded is for telling what the holder brings from what others have put in the same container.
	unadded := before
	if len(owner.Inherited) > 0 {
		withoutClaims, unadded = without(withoutClaims, owner.Inherited), without(before, owner.Inherited)
	}
	for _, c := range claims {
		if c.WriteOnly && owner.KeepWriteOnly {
			continue
		}
		recorded := RecordedClaim{Path: c.Path, Op: c.Op, WriteOnly: c.WriteOnly, Sensitive: c.WriteOnly || redact.IsSecretContent(before, c.Path)}
		recorded.DisplacesSecret = !recorded.Sensitive && c.Op != Present && secret.Overlaps(c.Path)
		recorded.Digest = next.digestAt(recorded, after)
		recorded.CoOwned = !owner.applies && next.holds(recorded, before) && recorded.isDeclaredBy(declarersAmong(r.foreignManagers(before, c.Path), before), before)
		if was := old.claim(c.Path); was != nil && was.Op != Present {
			recorded.Original, recorded.Managers = was.Original, was.Managers
			recorded.DisplacesSecret = recorded.DisplacesSecret || !recorded.Sensitive && was.inCompanion() && len(was.Original) > 0
		} else if value, found := c.Path.Get(withoutClaims); found && !owner.NoUndo {
			if c.Op == Present {
				value = nil
			}
			recorded.Original, recorded.Managers = []any{runtime.DeepCopyJSONValue(value)}, r.originalManagers(before, c.Path)
		} else if !owner.NoUndo && len(owner.Inherited) == 0 {
			recorded.Managers = r.originalManagers(before, c.Path)
		}
		if same := next.claim(c.Path); same == nil {
			next.Claims = append(next.Claims, recorded)
		} else if !same.WriteOnly {
			*same = recorded
		}
	}
	if next.WriteOnlyDigest == "" && !slices.ContainsFunc(next.Claims, func(c RecordedClaim) bool { return c.Sensitive }) {
		next.Salt = ""
	}
	if !owner.Unannounced {
		next.Announced = writeOnlyPaths(next.Claims)
	}
	if !owner.NoUndo {
		next.Containers = r.containers(next, withoutClaims, unadded, after)
	}

	return r.yieldTo(owner, claims, before, after, func(*Entry) bool { return owner.Force }).with(next), nil
}

func without(object map[string]any, paths []objectpath.Path) map[string]any {
	object = runtime.DeepCopyJSON(object)
	for _, path := range paths {
		// Only a document that cannot be rewritten fails, and then the path counts as an original.
		_ = path.Remove(object)
	}
	return object
}

// containers notes what undo must know of everything that the holding's claims lead through.
func (r record) containers(h *Entry, withoutClaims, before, after map[string]any) []container {
	var inNote Entry
	// bare is after without the claimed values, which leaves what the server added.
	bare := objectpath.NewEditor(runtime.DeepCopyJSON(after))
	for _, c := range slices.Backward(h.Claims) {
		if c.Op == Equal {
			_ = bare.Remove(c.Path)
		}
	}
	for _, c := range h.Claims {
		for depth := 1; depth <= len(c.Path); depth++ {
			path := c.Path[:depth]
			if depth == len(c.Path) && c.Op != Present || path[depth-1].Kind == objectpath.TextStep && depth == len(c.Path) || inNote.container(path) != nil {
				continue
			}
			note := r.inherited(h.ID, path)
			original, found := path.Get(withoutClaims)
			if _, exists := path.Get(after); exists && !found && path[depth-1].Kind != objectpath.TextStep {
				note.Made = true
			}
			if depth < len(c.Path) && !note.Made {
				note.remember(c.Path[depth], original, after)
			}
			inNote.Containers = append(inNote.Containers, note)
		}
	}

	var notes []container
	for _, note := range deepestFirst(inNote.Containers) {
		if note.Made {
			now, _ := bare.Get(note.Path)
			was, _ := note.Path.Get(before)
			if _, isMap := now.(map[string]any); isMap {
				theirs := leafDigests(was)
				added := slices.DeleteFunc(leafDigests(now), func(leaf string) bool { return slices.Contains(theirs, leaf) })
				identity := leafDigests(note.Path[len(note.Path)-1].Minimal())
				note.Defaults = slices.Compact(slices.Sorted(slices.Values(slices.Concat(note.Defaults, added, identity))))
			}
			_ = bare.Remove(note.Path)
		}
		if note.Made || note.Order != nil || note.Text != nil {
			notes = append(notes, note)
		}
	}
	return notes
}

// inherited is what the holder, or else anyone, has noted of path already.
func (r record) inherited(id string, path objectpath.Path) container {
	for _, h := range append(record{r.find(id)}, r...) {
		if note := h.container(path); note != nil {
			return *note
		}
	}
	return container{Path: path}
}

// remember notes the original of a text, and the order of a list that is about to lose it. into is the step that
// claims take from the container.
func (c *container) remember(into objectpath.Step, original any, after map[string]any) {
	switch original := original.(type) {
	case string:
		if into.Kind == objectpath.TextStep && c.Text == nil {
			c.Text = &original
		}
	case []any:
		if into.InList() && c.Order == nil {
			value, _ := c.Path.Get(after)
			list, _ := value.([]any)
			if order := orderOf(original, slices.Sorted(maps.Keys(into.Key))); !order.keptIn(list) || order.repeatedIn(list) {
				c.Order = order
			}
		}
	}
}
