package record

import (
	"cmp"
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"

	"k8s.io/apimachinery/pkg/runtime"
)

// withOwner gives the record as it must be once the owner's claims have turned the object before into after.
func (r record) withOwner(owner Owner, claims []Claim, before, after map[string]any) (record, error) {
	old := r.findOrEmpty(owner.ID)
	write := newcomer{owner, indexClaims(withoutDigests(claims)), objectpath.NewReader(before), objectpath.NewReader(after)}
	// An owner that may be long gone yields first, so that what is there now becomes the original.
	r = r.yieldTo(write, func(other *Entry) bool { return other.Origin != "" })
	if err := r.conflict(write); err != nil {
		return nil, err
	}
	if owner.NoUndo {
		write.after = objectpath.NewReader(r.unpatched(after))
	}
	reverted, err := r.withoutClaims(before)
	if err != nil {
		return nil, err
	}
	unclaimed := without(reverted, owner.Inherited)
	secret := redact.Of(before, r.writeOnlyPaths().With(writeOnlyPaths(withoutDigests(claims))...))
	managers := r.managersOf(before)

	next, oldClaims := owner.newEntry(old), indexClaims(old.Claims)
	// The index points into the claims, so they must not move.
	next.Claims = slices.Grow(next.Claims, len(claims))
	nextClaims := indexClaims(next.Claims)
	for _, c := range claims {
		if c.WriteOnly && owner.KeepWriteOnly {
			continue
		}
		recorded := RecordedClaim{Path: c.Path, Op: c.Op, WriteOnly: c.WriteOnly, Sensitive: c.WriteOnly || redact.IsSecretContent(before, c.Path)}
		recorded.Digest = next.digestAt(recorded, write.after)
		if !owner.applies && next.holds(recorded, write.before) {
			recorded.CoOwned = recorded.isDeclaredBy(managers.declarers(managers.at(c.Path)), write.before)
		}

		displacesSecret := c.Op != Present && secret.Overlaps(c.Path)
		was := oldClaims.First(c.Path)
		original, found := unclaimed.Get(c.Path)
		switch {
		case was != nil && was.Op != Present:
			recorded.Original, recorded.Managers = was.Original, was.Managers
			displacesSecret = displacesSecret || was.inCompanion() && len(was.Original) > 0
		case owner.NoUndo:
		case found && c.Op == Present:
			recorded.Original, recorded.Managers = []any{nil}, r.originalManagers(managers, c.Path)
		case found:
			recorded.Original, recorded.Managers = []any{runtime.DeepCopyJSONValue(original)}, r.originalManagers(managers, c.Path)
		case len(owner.Inherited) == 0:
			recorded.Managers = r.originalManagers(managers, c.Path)
		}
		recorded.DisplacesSecret = displacesSecret && !recorded.Sensitive

		same := nextClaims.First(c.Path)
		if same == nil {
			next.Claims = append(next.Claims, recorded)
			nextClaims.Add(c.Path, &next.Claims[len(next.Claims)-1])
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
		next.Containers = r.containers(next, unclaimed, without(before, owner.Inherited), write.after)
	}
	return r.yieldTo(write, func(*Entry) bool { return owner.Force }).with(next), nil
}

// newEntry gives the owner's entry with only the claims that it keeps of old.
func (o Owner) newEntry(old *Entry) *Entry {
	next := &Entry{
		ID: o.ID, SpecDigest: o.SpecDigest, Manager: o.Manager, Subresource: o.Subresource, Enforced: o.Enforced,
		NoUndo: o.NoUndo, Applies: o.applies, ResolvedIndexes: o.ResolvedIndexes, Salt: cmp.Or(old.Salt, o.salt),
		allInCompanion: o.InSecret || o.Subresource != "", inNote: o.InSecret,
	}
	if o.KeepWriteOnly {
		next.WriteOnlyDigest, next.Version, next.Revision = old.WriteOnlyDigest, old.Version, old.Revision
		next.Claims = old.writeOnlyClaims()
	} else if o.WriteOnly != nil {
		next.WriteOnlyDigest, next.Version, next.Revision = digest(next.Salt, o.WriteOnly), o.Version, o.revision
	}
	return next
}

func without(object map[string]any, paths []objectpath.Path) *objectpath.Reader {
	if len(paths) > 0 {
		object = runtime.DeepCopyJSON(object)
	}
	for _, path := range paths {
		// Only a document that cannot be rewritten fails, and then the path counts as an original.
		_ = path.Remove(object)
	}
	return objectpath.NewReader(object)
}

// containers notes what a revert must know of each map, list and text that the entry's claims lead through. unclaimed is
// the object without any claims, and before tells what the entry adds from what others have put in the same container.
func (r record) containers(entry *Entry, unclaimed, before, after *objectpath.Reader) []container {
	var all []container
	var seen objectpath.Index[bool]
	known := r.knownContainers(entry.ID)
	// bare is after without the claimed values, which leaves what the server added.
	bare := objectpath.NewEditor(runtime.DeepCopyJSON(after.Object()))
	for _, c := range slices.Backward(entry.Claims) {
		if c.Op == Equal {
			_ = bare.Remove(c.Path)
		}
	}
	for _, c := range entry.Claims {
		for depth := 1; depth <= len(c.Path); depth++ {
			path := c.Path[:depth]
			inText := path.Last().InText()
			isValue := depth == len(c.Path) && (c.Op != Present || inText)
			if isValue || seen.First(path) {
				continue
			}
			note := *cmp.Or(known.First(path), &container{Path: path})
			original, found := unclaimed.Get(path)
			if !found && !inText && after.Exists(path) {
				note.Made = true
			}
			if depth < len(c.Path) && !note.Made {
				note.remember(c.Path[depth], original, after.Object())
			}
			all = append(all, note)
			seen.Add(path, true)
		}
	}

	var notes []container
	for _, note := range deepestFirst(all) {
		if note.Made {
			now, _ := bare.Get(note.Path)
			was, _ := before.Get(note.Path)
			if _, isMap := now.(map[string]any); isMap {
				theirs := leafDigests(was)
				added := slices.DeleteFunc(leafDigests(now), func(leaf string) bool { return slices.Contains(theirs, leaf) })
				identity := leafDigests(note.Path.Last().Minimal())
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

// knownContainers has what the owner has noted already, and after that what anyone has.
func (r record) knownContainers(id string) *objectpath.Index[*container] {
	known := slices.Clone(r.findOrEmpty(id).Containers)
	for _, entry := range r.without(id) {
		known = append(known, entry.Containers...)
	}
	return indexContainers(known)
}

// remember notes the original of a text, and the order of a list that is about to lose it. into is the step that
// claims take from the container.
func (c *container) remember(into objectpath.Step, original any, after map[string]any) {
	switch original := original.(type) {
	case string:
		if into.InText() && c.Text == nil {
			c.Text = &original
		}
	case []any:
		if into.InList() && c.Order == nil {
			list := c.Path.List(after)
			order := orderOf(original, slices.Sorted(maps.Keys(into.Key)))
			if !order.keptIn(list) || order.repeatedIn(list) {
				c.Order = order
			}
		}
	}
}
