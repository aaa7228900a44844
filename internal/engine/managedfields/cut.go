package managedfields

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	objectpath "terraform-provider-farrier/internal/engine/path"
)

// At gives those of the entries that own something at a path of object, each with only that part of its fields.
func At(entries []Entry, object map[string]any, path objectpath.Path) []Entry {
	var managers []Entry
	for _, e := range entries {
		inside, _ := Cut(e.Fields, object, path)
		if !inside.Empty() {
			managers = append(managers, Entry{Manager: e.Manager, Operation: e.Operation, APIVersion: e.APIVersion, Subresource: e.Subresource, Fields: inside})
		}
	}
	return managers
}

// Cut divides fields, which describe value, into those that concern path and the rest. inside has all below the path,
// or the atomic value that it leads into. A map or list entry on the way is in both, unless nothing else of it is left.
func Cut(fields *fieldpath.Set, value any, path objectpath.Path) (inside, rest *fieldpath.Set) {
	if len(path) == 0 || fields.Empty() {
		return fields, fieldpath.NewSet()
	}
	child, found := path[0].Get(value)
	if !found && path[0].InList() {
		child = path[0].Minimal()
	}
	element, step, owned := find(fields, path[0], child)
	if !owned {
		return fieldpath.NewSet(), fields
	}
	below := path[1:]
	if len(below) == 1 && step.Key[below[0].Name] != nil {
		// To the server, an entry whose key changes is another entry.
		below = nil
	}
	branch := fields.WithPrefix(element)
	branchInside, branchRest := Cut(branch, child, below)
	if branchInside.Empty() && !branch.Empty() {
		return fieldpath.NewSet(), fields
	}

	graft := func(onto, branch *fieldpath.Set) {
		if fields.Members.Has(element) {
			onto.Members.Insert(element)
		}
		if !branch.Empty() {
			*onto.Children.Descend(element) = *branch
		}
	}
	inside, rest = fieldpath.NewSet(), fields.RecursiveDifference(fieldpath.NewSet(fieldpath.Path{element}))
	graft(inside, branchInside)
	if !branchRest.Empty() {
		graft(rest, branchRest)
	}
	return inside, rest
}

// find gives the name under which fields has the child that step leads to. For a list entry, the server may use other
// keys than step does.
func find(fields *fieldpath.Set, step objectpath.Step, child any) (element fieldpath.PathElement, servers objectpath.Step, found bool) {
	if step.Kind == objectpath.FieldStep {
		element = ElementOf(step)
		return element, step, Layout{Parts: fields}.Owned(element).IsOwned()
	}
	for _, element := range elementsOf(fields) {
		if servers, ok := stepOf(element); ok && servers.InList() && servers.Matches(child) {
			return element, servers, true
		}
	}
	return element, servers, false
}

// Depth is the length of the longest path in fields. For what Cut found inside a path, it is less than that path's
// length if the path leads into an atomic list or a string.
func Depth(fields *fieldpath.Set) (depth int) {
	fields.Iterate(func(path fieldpath.Path) { depth = max(depth, len(path)) })
	return depth
}

// ReachesBelow reports whether deep has a field inside one at which shallow ends.
func ReachesBelow(deep, shallow *fieldpath.Set) bool {
	for element := range deep.Children.All() {
		outer := Layout{Parts: shallow}.Owned(element)
		if outer.Whole || outer.Parts != nil && ReachesBelow(deep.WithPrefix(element), outer.Parts) {
			return true
		}
	}
	return false
}
