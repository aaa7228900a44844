package claim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/objectpath"

	"k8s.io/apimachinery/pkg/runtime"
)

// ConflictError says that other holders want something else of some paths.
type ConflictError struct {
	// Paths are safe to show.
	Paths []string
	// Holders gives the same paths by the id of who holds them.
	Holders map[string][]objectpath.Path
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("another Farrier resource wants something else of %s; make the two agree, take it out of one, "+
		"or set force_conflicts to take it over", strings.Join(e.Paths, ", "))
}

// hold gives the record as it must be once the holder's claims have turned the object before into after.
func (r record) hold(holder Holder, claims []Claim, before, after map[string]any) (record, error) {
	old := r.find(holder.ID)
	next := &Holding{
		ID: holder.ID, Intent: holder.Intent, Manager: holder.Manager, Subresource: holder.Subresource,
		NoUndo: holder.NoUndo, Applies: holder.applies, Pins: holder.Pins, apart: holder.InSecret || holder.Subresource != "",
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
	// unadded is for telling what the holder brings from what others have put in the same container.
	unadded := before
	if len(holder.Added) > 0 {
		pristine, unadded = without(pristine, holder.Added), without(before, holder.Added)
	}
	for _, c := range claims {
		if c.Secret && holder.KeepSecrets {
			continue
		}
		held := Held{Path: c.Path, Op: c.Op, Secret: c.Secret, Hidden: c.Secret || Confidential(before, c.Path)}
		held.Written = next.sign(held, after)
		if was := old.claim(c.Path); was != nil && was.Op != Present {
			held.Original, held.Owners = was.Original, was.Owners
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
	if !holder.InSecret {
		next.Conceals = concealed(next.Claims, before)
	}
	if !holder.NoUndo {
		next.Containers = r.containers(next, pristine, unadded, after)
	}

	others, err := r.without(holder.ID).yieldTo(next, holder.Force, before, after)
	if err != nil {
		return nil, err
	}
	return others.with(next), nil
}

func without(object map[string]any, paths []objectpath.Path) map[string]any {
	object = runtime.DeepCopyJSON(object)
	for _, path := range paths {
		// Only a document that cannot be rewritten fails, and then the path counts as an original.
		_ = path.Remove(object)
	}
	return object
}

// yieldTo finds the claims that the newcomer's write would break, and with force drops them.
func (r record) yieldTo(newcomer *Holding, force bool, before, after map[string]any) (record, error) {
	var paths []string
	holders := map[string][]objectpath.Path{}
	for _, other := range r {
		kept := *other
		kept.Claims = slices.DeleteFunc(slices.Clone(other.Claims), func(theirs Held) bool {
			if other.holds(theirs, after) {
				return false
			}
			contested := slices.ContainsFunc(newcomer.Claims, func(ours Held) bool {
				return ours.Op != Present && ours.Path.Contains(theirs.Path)
			})
			if !contested && !other.holds(theirs, before) {
				return false
			}
			paths, holders[other.ID] = append(paths, theirs.String()), append(holders[other.ID], theirs.Path)
			return true
		})
		if len(kept.Claims) < len(other.Claims) {
			kept.Intent = ""
			kept.Containers = slices.DeleteFunc(slices.Clone(kept.Containers), func(c container) bool {
				return !slices.ContainsFunc(kept.Claims, func(held Held) bool { return c.Path.Contains(held.Path) })
			})
			if r = r.with(&kept); len(kept.Claims) == 0 {
				r = r.without(kept.ID)
			}
		}
	}
	if len(paths) > 0 && !force {
		slices.Sort(paths)
		return nil, &ConflictError{Paths: slices.Compact(paths), Holders: holders}
	}
	return r, nil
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
