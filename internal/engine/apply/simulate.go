package apply

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// simulation works out what a server-side apply will make of an object's content, which is all but its metadata and
// status. A dry run cannot tell that once the server refuses the result, nor what would come of it without some fields.
type simulation struct {
	w *write
	// evicted are the fields to leave out, whoever owns them.
	evicted []objectpath.Path

	content map[string]any
	// emptied are the maps and lists that stay, but lose their last entry.
	emptied []objectpath.Path
	// leftovers are the structures that the write drops, and that would stay because others own fields in them.
	leftovers []objectpath.Path
	// siblings are the fields and entries of others that are next to one that the write removes, changes or puts back.
	// The server may refuse the two together.
	siblings []objectpath.Path
}

// position is where a walk over an object stands, with what is owned there by anyone, by us, and by others.
type position struct {
	path              objectpath.Path
	all, ours, theirs managedfields.Layout
	// ownedByUs and ownedByOthers say that we, and others, own the value here itself and not only parts of it.
	ownedByUs, ownedByOthers bool
}

func (p position) then(step objectpath.Step) position {
	element := managedfields.ElementOf(step)
	return position{
		path: p.path.Then(step), all: p.all.At(element), ours: p.ours.Owned(element), theirs: p.theirs.Owned(element),
		ownedByUs: p.ours.Has(element), ownedByOthers: p.theirs.Has(element),
	}
}

func (w *write) simulate(body, live *unstructured.Unstructured, evicted []objectpath.Path) *simulation {
	ours, theirs := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range managedfields.Of(live.Object) {
		if entry.IsApplyBy(w.state.Manager) {
			ours = entry.Fields
		} else {
			theirs = theirs.Union(entry.Fields)
		}
	}
	s := &simulation{w: w, evicted: evicted}
	root := position{all: managedfields.Layout{Parts: ours.Union(theirs)}, ours: managedfields.Layout{Parts: ours}, theirs: managedfields.Layout{Parts: theirs}}
	s.content = s.mergeMap(contentOf(body), contentOf(live), w.prior.Applied, root)
	return s
}

func contentOf(object *unstructured.Unstructured) map[string]any {
	content := maps.Clone(object.Object)
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, name)
	}
	return content
}

// merge takes what the body, the live object and the last manifest have at one position.
func (s *simulation) merge(want, live, former any, at position) any {
	if at.all.Whole {
		return want
	}
	switch want := want.(type) {
	case map[string]any:
		found, _ := live.(map[string]any)
		before, _ := former.(map[string]any)
		return s.noteEmptied(s.mergeMap(want, found, before, at), live, at)
	case []any:
		found, _ := live.([]any)
		before, _ := former.([]any)
		return s.noteEmptied(s.mergeList(want, found, before, at), live, at)
	}
	return want
}

func (s *simulation) mergeMap(want, live, former map[string]any, at position) map[string]any {
	merged := make(map[string]any, len(want))
	var others []objectpath.Path
	rewritten := false
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if _, wanted := want[name]; wanted {
			continue
		}
		child := at.then(objectpath.Step{Name: name})
		value, stays := s.remainder(live[name], child)
		if stays {
			merged[name] = value
			others = append(others, child.path)
		}
		if stays && s.isLeftover(live[name], former[name], child) {
			s.leftovers = append(s.leftovers, child.path)
		}
		rewritten = rewritten || former[name] != nil || child.ours.IsOwned()
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		child := at.then(objectpath.Step{Name: name})
		merged[name] = s.merge(want[name], live[name], former[name], child)
		rewritten = rewritten || s.rewrites(want[name], live[name], former[name], child)
	}
	if rewritten {
		s.siblings = append(s.siblings, others...)
	}
	return merged
}

func (s *simulation) mergeList(want, live, former []any, at position) []any {
	keys, byEntry := at.all.Keys()
	identity := objectpath.IdentityOf(at.path.LastField(), live, keys)
	if !byEntry && identity == nil {
		return want
	}
	positions, before := identity.Pair(want, live), entriesAt(former, identity.Pair(want, former))
	merged := make([]any, len(want))
	var others []objectpath.Path
	rewritten := false
	for i, found := range entriesAt(live, positions) {
		if found == nil {
			merged[i] = want[i]
			rewritten = rewritten || s.rewrites(want[i], nil, before[i], at.then(identity.Step(want, i)))
			continue
		}
		merged[i] = s.merge(want[i], found, before[i], at.then(identity.Step(live, positions[i])))
	}
	rewritten = rewritten || slices.Contains(identity.Pair(former, want), -1)
	for i := range live {
		if slices.Contains(positions, i) {
			continue
		}
		child := at.then(identity.Step(live, i))
		value, stays := s.remainder(live[i], child)
		if stays {
			merged = slices.Insert(merged, min(i, len(merged)), value)
			others = append(others, child.path)
		}
		rewritten = rewritten || child.ours.IsOwned()
	}
	if rewritten {
		s.siblings = append(s.siblings, others...)
	}
	return merged
}

// remainder gives what the server keeps of a live value that the body leaves out.
func (s *simulation) remainder(live any, at position) (value any, stays bool) {
	isEntry := at.path[len(at.path)-1].InList()
	switch {
	case slices.ContainsFunc(s.evicted, at.path.Equal):
		return nil, false
	case !at.ours.IsOwned():
		return live, true
	case !at.theirs.IsOwned(), isEntry && !at.ownedByOthers:
		return nil, false
	case at.ours.Whole:
		return live, true
	}
	switch live := live.(type) {
	case map[string]any:
		return s.noteEmptied(s.mergeMap(nil, live, nil, at), live, at), true
	case []any:
		return s.noteEmptied(s.mergeList(nil, live, nil, at), live, at), true
	}
	return live, true
}

func (s *simulation) noteEmptied(merged, live any, at position) any {
	if objectpath.IsEmpty(merged) && !objectpath.IsEmpty(live) && at.ours.IsOwned() {
		s.emptied = append(s.emptied, at.path)
	}
	return merged
}

// collections are the maps of the built-in kinds whose keys are independent, so that others' keys outlive ours.
var collections = []string{
	"metadata", "labels", "annotations", "limits", "requests", "hard", "podFixed", "capacity", "volumeAttributes", "options",
}

// isLeftover reports whether a value that the body leaves out is a structure of ours, such as a probe. That must go
// whole, with what others own in it.
func (s *simulation) isLeftover(live, former any, at position) bool {
	_, isMap := live.(map[string]any)
	if !isMap || len(at.path) == 1 || at.ownedByOthers {
		return false
	}
	if isCustom(s.w.state.Ref) {
		// The server takes a map that we own away whole, unless a schema names it. Whether a named one is a structure
		// or a collection is not known here, so what others have in it stays for as long as the server accepts that.
		return at.ownedByUs
	}
	// A caller that keeps no manifest has only managedFields to tell what it sent.
	configured := former != nil || s.w.prior.Applied == nil
	return configured && at.ours.Parts != nil && !slices.Contains(collections, at.path.LastField())
}

// rewrites reports whether sending want may justify evicting its siblings: it repairs drift, or it changes a string,
// which may pick another alternative as a strategy's type does. A new field counts only if conflicts are forced and it
// is in no collection. A new number or boolean never counts.
func (s *simulation) rewrites(want, live, former any, at position) bool {
	if live == nil {
		_, writeOnly := at.path.Get(s.w.writeOnly)
		wasWriteOnly := writeOnly && s.w.prior.hasWriteOnlyAt(managedfields.PathOf(at.path))
		forced := s.w.spec.Force && !slices.Contains(collections, at.path.LastField())
		return former != nil || wasWriteOnly || forced
	}
	switch want.(type) {
	case map[string]any, []any:
		return false
	case string:
		return !equal(want, live)
	}
	return !equal(want, live) && equal(want, former)
}

// needsDirectWrite reports whether an apply would leave a null for an emptied map or list. The server does so for every
// kind, but only a custom resource stores or refuses that null.
func (s *simulation) needsDirectWrite() bool { return len(s.emptied) > 0 && isCustom(s.w.state.Ref) }

// needsMoreThanApply reports whether the result would be wrong even if the server accepted it.
func (s *simulation) needsMoreThanApply() bool { return len(s.leftovers) > 0 || s.needsDirectWrite() }
