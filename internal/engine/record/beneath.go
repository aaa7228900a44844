package record

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// Patches lie on top of the resource that owns an object. This file has that owner's side: it sees the object as it
// would be without them, and its writes change their originals and not their values. An adoption is the owner's equal.

// onTop gives the claims that cover what the owner wrote. One whose value someone has edited still does, since that
// drift is the patch's to repair.
func (h *Entry) onTop(object map[string]any) []RecordedClaim {
	if h.NoUndo || h.IsAdoption() || h.Origin == RolledBack {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h.Claims), func(c RecordedClaim) bool {
		_, found := c.Path.Get(object)
		edited := found && c.Op == Equal && h.Origin == ""
		return !edited && !h.holds(c, object)
	})
}

// IsPatched reports whether anything lies on top of what the object's owner wrote.
func (l *Ledger) IsPatched() bool {
	return slices.ContainsFunc(l.whole, func(h *Entry) bool { return len(h.onTop(l.object)) > 0 })
}

// unpatched gives object with the claims on top undone, field ownership included.
func (r record) unpatched(object map[string]any) map[string]any {
	undone := make(record, len(r))
	for i, h := range r {
		undone[i] = h.clone()
		undone[i].Claims = h.onTop(object)
	}
	undone = slices.DeleteFunc(undone, func(h *Entry) bool { return len(h.Claims) == 0 })
	beneath, err := undone.withoutClaims(object)
	if err != nil {
		return object // A document that can no longer be edited shows as the owner's drift.
	}
	for _, h := range undone {
		if len(managedFieldsOf(object)) > 0 {
			beneath = withManagers(beneath, returnFields(managedFieldsOf(beneath), h.Claims))
		}
	}
	return beneath
}

// seenBy gives the object in which a holder looks for what it wrote.
func (l *Ledger) seenBy(h *Entry) map[string]any {
	if h.NoUndo {
		return l.whole.unpatched(l.object)
	}
	return l.object
}

// Unpatched is Located for the object's owner, with what lies on top undone.
func (l *Ledger) Unpatched(live *unstructured.Unstructured) *unstructured.Unstructured {
	return l.WithWriteOnlyPaths(&unstructured.Unstructured{Object: l.whole.unpatched(annotated(live.Object, ""))})
}

// PatchedSecrets gives where patches have write-only values, beneath which the owner cannot look.
func (l *Ledger) PatchedSecrets() redact.Paths {
	return slices.DeleteFunc(slices.Clone(l.whole), func(h *Entry) bool { return h.NoUndo }).writeOnlyPaths()
}

// KeepPatches changes body, which the owner is about to apply with the given write-only claims, so that what lies on
// top stays. result is the object as the unchanged body would leave it. Its values become the originals, as the next
// write will record.
func (l *Ledger) KeepPatches(owner Owner, claims []Claim, body, result map[string]any) error {
	k := patchKeeper{
		live: l.object, result: result, body: objectpath.NewEditor(body), manager: owner.Manager,
		secret: l.WriteOnlyPaths().With(writeOnlyPaths(withoutDigests(claims))...),
	}
	whole := slices.Clone(l.whole)
	for i, h := range l.whole {
		whole[i] = h.clone()
		for _, c := range h.onTop(l.object) {
			at := slices.IndexFunc(h.Claims, func(other RecordedClaim) bool { return other.Path.Equal(c.Path) })
			if err := k.keep(whole[i], at, l.whole.foreignManagers(result, c.Path)); err != nil {
				return l.failed(err)
			}
		}
		k.noteContainers(whole[i])
	}
	if err := k.close(); err != nil {
		return l.failed(err)
	}
	l.whole = whole
	return nil
}

// patchKeeper is one KeepPatches.
type patchKeeper struct {
	live, result map[string]any
	body         *objectpath.Editor
	manager      string
	secret       redact.Paths
	// appended has the path of each entry that was put at the end of a list of body.
	appended []objectpath.Path
}

// keep takes the owners that the claim's path has in the result.
func (k *patchKeeper) keep(h *Entry, i int, managers []owner) error {
	c := h.Claims[i]
	isOwner := func(o owner) bool { return o.Manager == k.manager && o.Operation == applyOperation }
	value, found := c.Path.Get(k.live)
	next, remains := c.Path.Get(k.result)
	overwritten := found != remains || c.Op != Present && !reflect.DeepEqual(value, next)
	declared := slices.ContainsFunc(managers, isOwner)
	switch {
	case c.Op == Present && remains && declared:
		h.noteBaseWrite(c.Path, true)
	case c.Op == Present:
	case overwritten || declared:
		h.replaceOriginal(i, k.result, managers, k.secret)
	case slices.ContainsFunc(c.Managers, isOwner):
		// The owner no longer sets the field, and the result has only the patch's value.
		h.replaceOriginal(i, nil, nil, k.secret)
	}
	// The patch of a restored claim may be gone, and nothing else would ever let the owner's change through.
	givesWay := h.Origin == Restored && c.Op != Present && !c.isOriginal(next, remains)
	if !overwritten || givesWay {
		return nil
	}
	path := c.Path
	for depth, step := range c.Path {
		_, inResult := c.Path[:depth+1].Get(k.result)
		if inResult || step.Kind == objectpath.FieldStep || depth == len(c.Path)-1 {
			continue
		}
		if made := h.container(c.Path[:depth+1]); made == nil || !made.Made {
			return nil // The owner is removing the entry or the document that the claim is in.
		}
		path = c.Path[:depth+1]
		break
	}
	return k.copyLive(path)
}

// noteContainers notes the owner's text and order, for which no later write of the patch need come.
func (k *patchKeeper) noteContainers(h *Entry) {
	if h.NoUndo {
		return
	}
	var done []objectpath.Path
	for _, c := range h.Claims {
		for depth := 1; depth < len(c.Path); depth++ {
			path := c.Path[:depth]
			if slices.ContainsFunc(done, path.Equal) || !isText(c.Path[depth]) && !c.Path[depth].InList() {
				continue
			}
			done = append(done, path)
			original, _ := path.Get(k.result)
			live, _ := path.Get(k.live)
			if reflect.DeepEqual(original, live) {
				continue // It has the patch in it.
			}
			note := cmp.Or(h.container(path), &container{Path: path})
			note.remember(c.Path[depth], original, k.live)
			if h.container(path) == nil && (note.Text != nil || note.Order != nil) {
				h.Containers = append(h.Containers, *note)
			}
		}
	}
}

func isText(step objectpath.Step) bool { return step.Kind == objectpath.TextStep }

func (k *patchKeeper) copyLive(path objectpath.Path) error {
	for depth, step := range path {
		if !step.InList() {
			continue
		}
		if err := k.normalizeEntry(path[:depth], step); err != nil {
			return err
		}
		_, inBody := k.body.Get(path[:depth+1])
		if _, isLive := path[:depth+1].Get(k.live); isLive && !inBody {
			k.appended = append(k.appended, path[:depth+1])
		}
	}
	return k.body.Copy(path, k.live)
}

// normalizeEntry gives body an entry as the server spells it, if it can be found only so, as a port by its default protocol.
func (k *patchKeeper) normalizeEntry(list objectpath.Path, step objectpath.Step) error {
	if slices.ContainsFunc(list, isText) {
		return nil // The server leaves a document as it is.
	}
	sent, stored := k.bodyList(list), listIn(k.result, list)
	at := step.Index(stored)
	if at < 0 || step.Index(sent) >= 0 || len(sent) != len(stored) {
		return nil
	}
	sent = slices.Clone(sent)
	sent[at] = stored[at]
	return k.body.Set(list, sent)
}

// close puts the appended entries back where they are now, since in a command line order is meaning.
func (k *patchKeeper) close() error {
	for len(k.appended) > 0 {
		list := k.appended[0][:len(k.appended[0])-1]
		var steps []objectpath.Step
		k.appended = slices.DeleteFunc(k.appended, func(entry objectpath.Path) bool {
			inList := list.Equal(entry[:len(entry)-1])
			if inList {
				steps = append(steps, entry[len(list)])
			}
			return inList
		})
		if err := k.body.Set(list, reorder(k.bodyList(list), listIn(k.live, list), steps)); err != nil {
			return err
		}
	}
	return k.body.Close()
}

// reorder moves the entries of steps, which are the last of list, each behind the one that it follows in live. If they
// are the last there too, they stay behind whatever is new.
func reorder(list, live []any, steps []objectpath.Step) []any {
	count, wanted := min(len(steps), len(list)), orderOf(live, slices.Sorted(maps.Keys(steps[0].Key)))
	if slices.ContainsFunc(steps, func(step objectpath.Step) bool { return step.Index(live) < len(live)-count }) {
		return wanted.restore(list, count)
	}
	own := len(list) - count
	return slices.Concat(list[:own], wanted.restore(list[own:], count))
}

func (k *patchKeeper) bodyList(path objectpath.Path) []any {
	value, _ := k.body.Get(path)
	list, _ := value.([]any)
	return list
}

func listIn(object map[string]any, path objectpath.Path) []any {
	value, _ := path.Get(object)
	list, _ := value.([]any)
	return list
}
