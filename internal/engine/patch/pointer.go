package patch

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// indexKey leaves out the operation's value and its place in the patch, so that a resolved index outlives changes to either.
func (r *jsonCompiler) indexKey(op operation, pointer []string, purpose string) string {
	repeats := 0
	for _, other := range r.all {
		if other.position < op.position && other.op == op.op && slices.Equal(other.path, op.path) {
			repeats++
		}
	}
	return record.Fingerprint([]any{r.writeOnly, op.op, op.path, repeats, pointer, purpose})[:8]
}

// find gives the path that a pointer meant when it was first resolved, and whether that was in an earlier run.
func (r *jsonCompiler) find(op operation, pointer []string) (path objectpath.Path, resolvedEarlier bool, err error) {
	if len(pointer) == 0 {
		return nil, false, nil
	}
	key := r.indexKey(op, pointer, "")
	path, resolvedEarlier = r.priorIndexes[key]
	resolvedEarlier = resolvedEarlier && len(path) == len(pointer)
	if resolvedEarlier && op.op != "remove" {
		// The entry that a value belongs in may be gone for good. What is to be removed may simply stay gone.
		through := path
		if op.op != "add" {
			through = path.Parent()
		}
		resolvedEarlier = objectpath.NewReader(r.object).MissingEntry(through) == nil
	}
	if !resolvedEarlier {
		path, err = r.resolve(pointer)
		if err != nil {
			return nil, false, err
		}
	}
	r.indexes[key] = path
	return path, resolvedEarlier, nil
}

func (r *jsonCompiler) resolve(pointer []string) (objectpath.Path, error) {
	var path objectpath.Path
	var value any = r.object
	for depth, token := range pointer {
		switch parent := value.(type) {
		case map[string]any:
			path, value = path.Field(token), parent[token]
		case []any:
			at, err := position(token, len(parent))
			if err != nil {
				return nil, err
			}
			step, err := r.identify(path, parent, at, r.changedFields(pointer[:depth+1], depth == len(pointer)-1))
			if err != nil {
				return nil, err
			}
			path, value = path.Then(step), parent[at]
		case nil:
			if _, err := strconv.Atoi(token); err == nil || token == "-" {
				return nil, mismatch{fmt.Errorf("there is no list at %s", path.Redacted())}
			}
			path = path.Field(token)
		default:
			return nil, mismatch{fmt.Errorf("%s is neither a map nor a list; to go into a document in a string, use a merge patch", path.Redacted())}
		}
	}
	return path, nil
}

// changedFields names the fields that the patch changes in the entry at a pointer. It is nil if the entry is meant
// as a whole.
func (r *jsonCompiler) changedFields(entry []string, last bool) map[string]bool {
	changed := map[string]bool{}
	for _, op := range r.all {
		for _, pointer := range [][]string{op.path, op.from} {
			if op.op != "test" && len(pointer) > len(entry) && slices.Equal(pointer[:len(entry)], entry) {
				changed[pointer[len(entry)]] = true
			}
		}
	}
	if last && len(changed) == 0 {
		return nil
	}
	return changed
}

func position(token string, limit int) (int, error) {
	at, err := strconv.Atoi(token)
	switch {
	case err != nil || at < 0:
		return 0, fmt.Errorf("%q is not a position in a list; count from 0", token)
	case at >= limit:
		return 0, mismatch{fmt.Errorf("the list has no position %d", at)}
	}
	return at, nil
}

// identify finds what tells an entry from the others without its position: the fields that merge_lists names, or the
// list's identity, or else all of the entry that the patch does not change.
func (r *jsonCompiler) identify(path objectpath.Path, list []any, at int, changed map[string]bool) (objectpath.Step, error) {
	list = slices.Clone(list)
	list[at] = runtime.DeepCopyJSONValue(list[at])
	entry, isMap := list[at].(map[string]any)
	if !isMap && len(changed) > 0 {
		return objectpath.Step{}, fmt.Errorf("the entries of %s are not maps, so a change inside one could not be found again; replace the entry", path.Redacted())
	} else if !isMap {
		return objectpath.Identity(nil).Step(list, at), nil
	}

	fields, named := r.spec.identity(path)
	if !named {
		known, err := r.schema()
		if err != nil {
			return objectpath.Step{}, err
		}
		fields = objectpath.IdentityOf(path.LastField(), list, known.At(path).ListKeys)
	}
	isChanged := func(name string) bool { return changed[name] }
	if changed != nil && (len(fields) == 0 || slices.ContainsFunc(fields, isChanged)) {
		fields = slices.DeleteFunc(slices.Collect(maps.Keys(entry)), isChanged)
		if len(fields) == 0 {
			// Nothing else is in it. A field that no entry has matches them all, which leaves the position.
			fields = []string{""}
		}
	}
	return objectpath.Identity(fields).Step(list, at), nil
}
