package apply

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
)

// overlay works out what a server-side apply will make of an object's content, which is all but its metadata and
// status. A dry run cannot tell that once the server refuses the result, nor what would come of it without some fields.
type overlay struct {
	w *write
	// evicted are the fields to leave out, whoever owns them.
	evicted []objectpath.Path

	content map[string]any
	// emptied are the maps and lists that stay, but lose their last entry.
	emptied []objectpath.Path
	// remnants are the structures that the write removes, and in which others own fields.
	remnants []objectpath.Path
	// rivals are the fields and entries of others that stand right beside one that the write removes, changes or puts back.
	rivals []objectpath.Path
}

// position is where a walk over an object stands, with what is owned there by anyone, by us, and by others.
type position struct {
	path              objectpath.Path
	all, ours, theirs managedfields.Layout
	// held and shared say that we, and others, own the value here itself and not only parts of it.
	held, shared bool
}

func (p position) then(step objectpath.Step) position {
	element := managedfields.ElementOf(step)
	return position{
		path: p.path.Then(step), all: p.all.At(element), ours: p.ours.Owned(element), theirs: p.theirs.Owned(element),
		held: p.ours.Has(element), shared: p.theirs.Has(element),
	}
}

func (w *write) overlay(body, live *unstructured.Unstructured, evicted []objectpath.Path) *overlay {
	ours, theirs := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range managedfields.Of(live.Object) {
		if w.isApplier(entry) {
			ours = entry.Fields
		} else {
			theirs = theirs.Union(entry.Fields)
		}
	}
	o := &overlay{w: w, evicted: evicted}
	root := position{all: managedfields.Layout{Parts: ours.Union(theirs)}, ours: managedfields.Layout{Parts: ours}, theirs: managedfields.Layout{Parts: theirs}}
	o.content = o.mergeMap(contentOf(body), contentOf(live), w.prior.Applied, root)
	return o
}

func (w *write) isApplier(entry managedfields.Entry) bool {
	return entry.IsApplyBy(w.state.Manager)
}

func contentOf(object *unstructured.Unstructured) map[string]any {
	content := maps.Clone(object.Object)
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(content, name)
	}
	return content
}

// merge takes what the body, the live object and the last manifest have at one position.
func (o *overlay) merge(want, live, former any, at position) any {
	if at.all.Whole {
		return want
	}
	switch want := want.(type) {
	case map[string]any:
		found, _ := live.(map[string]any)
		before, _ := former.(map[string]any)
		return o.noteEmptied(o.mergeMap(want, found, before, at), live, at)
	case []any:
		found, _ := live.([]any)
		before, _ := former.([]any)
		return o.noteEmptied(o.mergeList(want, found, before, at), live, at)
	}
	return want
}

func (o *overlay) mergeMap(want, live, former map[string]any, at position) map[string]any {
	merged := make(map[string]any, len(want))
	var around neighbours
	for _, name := range slices.Sorted(maps.Keys(live)) {
		if _, wanted := want[name]; wanted {
			continue
		}
		child := at.then(objectpath.Step{Name: name})
		value, stays := o.remainder(live[name], child)
		if stays {
			merged[name] = value
			around.others = append(around.others, child.path)
		}
		if stays && o.isRemnant(live[name], former[name], child) {
			o.remnants = append(o.remnants, child.path)
		}
		around.rewritten = around.rewritten || former[name] != nil || child.ours.IsOwned()
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		child := at.then(objectpath.Step{Name: name})
		merged[name] = o.merge(want[name], live[name], former[name], child)
		around.rewritten = around.rewritten || o.rewrites(want[name], live[name], former[name], child)
	}
	o.noteRivals(around)
	return merged
}

func (o *overlay) mergeList(want, live, former []any, at position) []any {
	keys, byEntry := at.all.Keys()
	identity := objectpath.IdentityOf(at.path.LastField(), live, keys)
	if !byEntry && identity == nil {
		return want
	}
	positions, before := identity.Pair(want, live), entriesAt(former, identity.Pair(want, former))
	merged := make([]any, len(want))
	var around neighbours
	for i, found := range entriesAt(live, positions) {
		if found == nil {
			merged[i] = want[i]
			around.rewritten = around.rewritten || o.rewrites(want[i], nil, before[i], at.then(identity.Step(want, i)))
			continue
		}
		merged[i] = o.merge(want[i], found, before[i], at.then(identity.Step(live, positions[i])))
	}
	around.rewritten = around.rewritten || slices.Contains(identity.Pair(former, want), -1)
	for i := range live {
		if slices.Contains(positions, i) {
			continue
		}
		child := at.then(identity.Step(live, i))
		if value, stays := o.remainder(live[i], child); stays {
			merged = slices.Insert(merged, min(i, len(merged)), value)
			around.others = append(around.others, child.path)
		}
		around.rewritten = around.rewritten || child.ours.IsOwned()
	}
	o.noteRivals(around)
	return merged
}

// remainder gives what the server keeps of a live value that the body leaves out.
func (o *overlay) remainder(live any, at position) (value any, stays bool) {
	isEntry := at.path[len(at.path)-1].InList()
	switch {
	case slices.ContainsFunc(o.evicted, at.path.Equal):
		return nil, false
	case !at.ours.IsOwned():
		return live, true
	case !at.theirs.IsOwned(), isEntry && !at.shared:
		return nil, false
	case at.ours.Whole:
		return live, true
	}
	switch live := live.(type) {
	case map[string]any:
		return o.noteEmptied(o.mergeMap(nil, live, nil, at), live, at), true
	case []any:
		return o.noteEmptied(o.mergeList(nil, live, nil, at), live, at), true
	}
	return live, true
}

func (o *overlay) noteEmptied(merged, live any, at position) any {
	if objectpath.IsEmpty(merged) && !objectpath.IsEmpty(live) && at.ours.IsOwned() {
		o.emptied = append(o.emptied, at.path)
	}
	return merged
}

// collections are the maps of the built-in kinds in which each key stands for itself, and so outlives ours.
var collections = []string{
	"metadata", "labels", "annotations", "limits", "requests", "hard", "podFixed", "capacity", "volumeAttributes", "options",
}

// isRemnant reports whether a value that the body leaves out is a structure of ours, which goes whole.
func (o *overlay) isRemnant(live, former any, at position) bool {
	if _, isMap := live.(map[string]any); !isMap || len(at.path) == 1 || at.shared {
		return false
	}
	if isCustom(o.w.state.Ref) {
		// The server takes a map that we hold away whole, unless a schema names it. Whether a named one is a structure
		// or a collection is not known here, so what others have in it stays for as long as the server accepts that.
		return at.held
	}
	// A caller that keeps no manifest has only managedFields to tell what it sent.
	configured := former != nil || o.w.prior.Applied == nil
	return configured && at.ours.Parts != nil && !slices.Contains(collections, at.path.LastField())
}

// neighbours is what a walk finds in one map or list.
type neighbours struct {
	others    []objectpath.Path
	rewritten bool
}

func (o *overlay) noteRivals(around neighbours) {
	if around.rewritten {
		o.rivals = append(o.rivals, around.others...)
	}
}

// rewrites reports whether sending want puts a value back, or picks another alternative, as a strategy's type does.
// A new field gives no right over its neighbours unless conflicts are forced, and another number or a request never does.
func (o *overlay) rewrites(want, live, former any, at position) bool {
	if live == nil {
		_, writeOnly := at.path.Get(o.w.secrets)
		wasWriteOnly := writeOnly && o.w.prior.WriteOnly.covers(managedfields.PathOf(at.path))
		forced := o.w.spec.Force && !slices.Contains(collections, at.path.LastField())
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

// isCustom reports whether a CRD or an extension server defines the kind.
func isCustom(ref kube.Ref) bool { return !kube.IsBuiltInGroup(groupKind(ref).Group) }
