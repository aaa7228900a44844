package record

import (
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"

	"k8s.io/apimachinery/pkg/runtime"
)

// hold gives the record as it must be once the holder's claims have turned the object before into after.
func (r record) hold(holder Holder, claims []Claim, before, after map[string]any) (record, error) {
	old := r.find(holder.ID)
	next := &Holding{
		ID: holder.ID, Intent: holder.Intent, Manager: holder.Manager, Subresource: holder.Subresource,
		NoUndo: holder.NoUndo, Applies: holder.applies, Pins: holder.Pins, apart: holder.InSecret || holder.Subresource != "",
		noted: holder.InSecret,
	}
	// A holder that may be long gone yields first, so that what is there now becomes the original.
	r = r.yieldTo(holder, claims, before, after, func(other *Holding) bool { return other.Origin != "" })
	if err := r.conflict(holder, claims, before, after); err != nil {
		return nil, err
	}
	if holder.NoUndo {
		after = r.unpatched(after)
	}
	if next.Salt = holder.salt; old != nil && old.Salt != "" {
		next.Salt = old.Salt
	}
	if holder.KeepSecrets && old != nil {
		next.WriteOnly, next.Version, next.Revision = old.WriteOnly, old.Version, old.Revision
		next.Claims = slices.DeleteFunc(slices.Clone(old.Claims), func(c Held) bool { return !c.Secret })
	} else if holder.WriteOnly != nil && !holder.KeepSecrets {
		next.WriteOnly, next.Version, next.Revision = digest(next.Salt, holder.WriteOnly), holder.Version, holder.revision
	}

	pristine, err := r.pristine(before)
	if err != nil {
		return nil, err
	}
	secret := redact.Of(before, r.writeOnlyPaths().With(writeOnlyPaths(unsigned(claims))...))
	// unadded is for telling what the holder brings from what others have put in the same container.
	unadded := before
	if len(holder.Added) > 0 {
		pristine, unadded = without(pristine, holder.Added), without(before, holder.Added)
	}
	for _, c := range claims {
		if c.Secret && holder.KeepSecrets {
			continue
		}
		held := Held{Path: c.Path, Op: c.Op, Secret: c.Secret, Hidden: c.Secret || redact.IsSecretContent(before, c.Path)}
		held.Displaces = !held.Hidden && c.Op != Present && secret.Overlaps(c.Path)
		held.Written = next.sign(held, after)
		held.CoOwned = !holder.applies && next.holds(held, before) && held.isDeclaredBy(declarersAmong(r.foreignOwners(before, c.Path), before), before)
		if was := old.claim(c.Path); was != nil && was.Op != Present {
			held.Original, held.Owners = was.Original, was.Owners
			held.Displaces = held.Displaces || !held.Hidden && was.inCompanion() && len(was.Original) > 0
		} else if value, found := c.Path.Get(pristine); found && !holder.NoUndo {
			if c.Op == Present {
				value = nil
			}
			held.Original, held.Owners = []any{runtime.DeepCopyJSONValue(value)}, r.originalOwners(before, c.Path)
		} else if !holder.NoUndo && len(holder.Added) == 0 {
			held.Owners = r.originalOwners(before, c.Path)
		}
		if same := next.claim(c.Path); same == nil {
			next.Claims = append(next.Claims, held)
		} else if !same.Secret {
			*same = held
		}
	}
	if next.WriteOnly == "" && !slices.ContainsFunc(next.Claims, func(c Held) bool { return c.Hidden }) {
		next.Salt = ""
	}
	if !holder.Unannounced {
		next.Conceals = writeOnlyPaths(next.Claims)
	}
	if !holder.NoUndo {
		next.Containers = r.containers(next, pristine, unadded, after)
	}

	return r.yieldTo(holder, claims, before, after, func(*Holding) bool { return holder.Force }).with(next), nil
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
func (r record) containers(h *Holding, pristine, before, after map[string]any) []container {
	var noted Holding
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
			if depth == len(c.Path) && c.Op != Present || path[depth-1].Kind == objectpath.TextStep && depth == len(c.Path) || noted.container(path) != nil {
				continue
			}
			note := r.inherited(h.ID, path)
			original, found := path.Get(pristine)
			if _, exists := path.Get(after); exists && !found && path[depth-1].Kind != objectpath.TextStep {
				note.Made = true
			}
			if depth < len(c.Path) && !note.Made {
				note.remember(c.Path[depth], original, after)
			}
			noted.Containers = append(noted.Containers, note)
		}
	}

	var notes []container
	for _, note := range deepestFirst(noted.Containers) {
		if note.Made {
			now, _ := bare.Get(note.Path)
			was, _ := note.Path.Get(before)
			if _, isMap := now.(map[string]any); isMap {
				theirs := filler(was)
				added := slices.DeleteFunc(filler(now), func(leaf string) bool { return slices.Contains(theirs, leaf) })
				identity := filler(note.Path[len(note.Path)-1].Blank())
				note.Filler = slices.Compact(slices.Sorted(slices.Values(slices.Concat(note.Filler, added, identity))))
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
