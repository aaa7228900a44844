package patch

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// jsonCompiler runs a JSON patch on a copy of the unpatched object. Whatever it touches is claimed as it ends up.
//
// A position means another entry once the list has changed. So each is resolved to the entry's identity the first
// time, and that resolved index goes on record.
type jsonCompiler struct {
	*compiler
	object  map[string]any
	all     []operation
	touched []want
	lists   []objectpath.Path
}

func (c *compiler) operations(patch any) error {
	parsed, err := parseOperations(patch)
	if err != nil {
		return err
	}
	r := &jsonCompiler{compiler: c, object: runtime.DeepCopyJSON(c.base)}
	for _, op := range parsed {
		if c.spec.ref().IsSecret() {
			r.all = append(r.all, op.asData()...)
		} else {
			r.all = append(r.all, op)
		}
	}
	for _, op := range r.all {
		if err := r.run(op); err != nil {
			return fmt.Errorf("%s: %w", op, err)
		}
	}
	r.claimTouched()
	c.base = r.object
	return nil
}

func (r *jsonCompiler) run(op operation) error {
	switch op.op {
	case "add":
		return r.add(op, op.value)
	case "remove":
		_, err := r.remove(op, op.path)
		return err
	case "replace":
		return r.replace(op)
	case "test":
		return r.test(op)
	}
	path, _, err := r.find(op, op.from)
	if err != nil {
		return err
	}
	r.reads = append(r.reads, path)
	value, found := path.Get(r.object)
	if !found {
		return mismatch{errors.New("there is nothing at from")}
	}
	if op.op == "move" {
		if _, err := r.remove(op, op.from); err != nil {
			return err
		}
	}
	return r.add(op, value)
}

// test guards the first write only. After it, the patch's own changes could make it fail for ever.
func (r *jsonCompiler) test(op operation) error {
	key := r.indexKey(op, op.path, "test")
	if _, passed := r.priorIndexes[key]; !passed {
		path, err := r.resolve(op.path)
		if err != nil {
			return err
		}
		r.reads = append(r.reads, path)
		if value, _ := path.Get(r.object); !reflect.DeepEqual(value, op.value) {
			return mismatch{errors.New("the object has another value there")}
		}
	}
	r.indexes[key] = objectpath.Fields(op.path[0])
	return nil
}

func (r *jsonCompiler) add(op operation, value any) error {
	last := len(op.path) - 1
	parent, _, err := r.find(op, op.path[:last])
	if err != nil {
		return err
	}
	container, found := parent.Get(r.object)
	list, isList := container.([]any)
	token := op.path[last]
	// The server drops a list that has become empty, which should not stop an entry from being put in it.
	startsList := !found && (token == "-" || token == "0")
	if !isList && !startsList {
		return r.set(op, parent.Field(token), value)
	}
	at := len(list)
	if token != "-" {
		at, err = position(token, len(list)+1)
		if err != nil && r.priorIndexes == nil {
			return err
		} else if err != nil {
			at = len(list)
		}
	}
	return r.insert(op, parent, at, value)
}

func (r *jsonCompiler) set(op operation, path objectpath.Path, value any) error {
	r.touch(op, path)
	if value == nil {
		return path.Remove(r.object)
	}
	if err := path.Set(r.object, literal(value)); err != nil {
		return mismatch{err}
	}
	return nil
}

func (r *jsonCompiler) insert(op operation, path objectpath.Path, at int, value any) error {
	value = literal(value)
	list := path.List(r.object)
	step, err := r.identify(path, append(slices.Clip(list), value), len(list), nil)
	if err != nil {
		return err
	}
	key := r.indexKey(op, op.path, "entry")
	_, isMap := value.(map[string]any)
	_, named := r.spec.identity(path)
	earlier := step
	earlier.Skip--
	was := r.priorIndexes[key].Last()
	equalsEarlier := func() bool { return isMap && reflect.DeepEqual(list[earlier.Index(list)], value) }
	switch {
	case was.InList() && was.Matches(value):
		step.Skip = min(step.Skip, was.Skip)
	case step.Skip == 0:
	case named, r.claimed(path.Then(earlier)), equalsEarlier():
		// It is there already. Equal scalars are another matter: in a command line, each means something.
		step = earlier
	}
	r.indexes[key] = path.Then(step)
	if step.Index(list) >= 0 {
		return r.set(op, path.Then(step), value)
	}
	r.touch(op, path.Then(step))
	r.lists = append(r.lists, path)
	return path.Set(r.object, slices.Insert(list, min(at, len(list)), value))
}

// remove gives the position of what it removed, if that is a list entry.
func (r *jsonCompiler) remove(op operation, pointer []string) (int, error) {
	path, resolvedEarlier, err := r.find(op, pointer)
	if err != nil {
		return 0, err
	}
	last := len(path) - 1
	step, list := path[last], path[:last].List(r.object)
	if !step.InList() {
		return 0, r.set(op, path, nil)
	}
	at, err := position(pointer[last], len(list))
	if err != nil || !step.Matches(list[at]) {
		at = step.Index(list)
	}
	if !resolvedEarlier {
		// Whichever of several equal entries goes, the claim is that there is one fewer.
		step.Skip = step.Count(list) - 1
		path = path[:last].Then(step)
		r.indexes[r.indexKey(op, pointer, "")] = path
	}
	r.touch(op, path)
	if step.Index(list) < 0 {
		return len(list), nil
	}
	r.lists = append(r.lists, path[:last])
	return at, path[:last].Set(r.object, slices.Delete(list, at, at+1))
}

func (r *jsonCompiler) replace(op operation) error {
	path, _, err := r.find(op, op.path)
	if err != nil {
		return err
	}
	if step := path.Last(); step.InList() && !step.Matches(literal(op.value)) {
		at, err := r.remove(op, op.path)
		if err != nil {
			return err
		}
		return r.insert(op, path.Parent(), at, op.value)
	}
	// Once written, a field that somebody has removed is drift to repair.
	wasWritten := r.priorIndexes[r.indexKey(op, op.path, "")] != nil
	if !path.Exists(r.object) && !wasWritten && !r.forAnyObject {
		return mismatch{errors.New("there is nothing to replace; use add")}
	}
	return r.set(op, path, op.value)
}

func (r *jsonCompiler) touch(op operation, path objectpath.Path) {
	source := []any{op.position}
	if op.op == "add" || op.op == "replace" {
		source = append(source, "value")
	}
	r.touched = slices.DeleteFunc(r.touched, func(w want) bool { return w.Path.Equal(path) })
	r.touched = append(r.touched, want{record.Claim{Path: path}, source})
}

// claimTouched claims what was touched, leaving out what lies within something else that was.
func (r *jsonCompiler) claimTouched() {
	within := func(path objectpath.Path, self bool) bool {
		return slices.ContainsFunc(r.touched, func(w want) bool { return w.Path.Contains(path) && (self || len(w.Path) < len(path)) })
	}
	for _, w := range r.touched {
		if within(w.Path, false) {
			continue
		}
		if value, found := w.Path.Get(r.object); found {
			r.want(w.Path, w.source, record.Equal, runtime.DeepCopyJSONValue(value))
		} else {
			r.want(w.Path, w.source, record.Absent, nil)
		}
	}
	for _, path := range r.lists {
		if within(path, true) {
			continue
		}
		unpatched, patched := path.List(r.base), runtime.DeepCopyJSONValue(path.List(r.object))
		r.arrangements = append(r.arrangements, arrangement{path, func(before, after []any) []any {
			// A list that needed no change keeps its order, wherever others' entries have pushed ours.
			if reflect.DeepEqual(before, after) && !reflect.DeepEqual(before, unpatched) {
				return after
			}
			list, _ := runtime.DeepCopyJSONValue(patched).([]any)
			return list
		}})
	}
}
