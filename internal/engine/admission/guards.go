package admission

import (
	"maps"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// The server validates an object after the policy has changed it, and refuses the write if it is invalid then. No
// failurePolicy prevents that. So the policy first works out whether the patch fits, and otherwise changes nothing.

// fits says that the claims at and below the node can be made true of the write.
func (n *node) fits() expr {
	if n.isLeaf() {
		return always
	}
	var inside []expr
	for _, child := range n.claimed() {
		inside = append(inside, child.fits())
	}
	if n.isList() {
		inside = append(inside, cel("type(%s) == list", n.sent), n.lengthFits())
	} else {
		inside = append(inside, cel("type(%s) == map", n.sent))
	}
	canBeMissing := !n.isWanted() || n.isComplete(n.path, n.made())
	whenSent := cel("%s == null ? %s : %s", n.sent, literal(canBeMissing), allOf(inside...))
	return n.define("fits", whenSent)
}

// lengthFits says that the patched list is neither too long, nor empty if it is required.
func (n *node) lengthFits() expr {
	changes := []expr{cel("size(%s)", n.sent)}
	for _, entry := range n.claimed() {
		if entry.is(record.Absent) {
			changes = append(changes, cel("0 - size(%s)", entry.positions))
		} else if entry.isWanted() {
			changes = append(changes, cel("%s == null ? 1 : 0", entry.sent))
		}
	}
	length := chain("+", "0", changes)
	var limits []expr
	most := n.Schema.Definition(n.path).MaxItems
	if most != nil {
		limits = append(limits, cel("%s <= %s", length, literal(*most)))
	}
	if slices.Contains(n.Schema.Definition(n.path.Parent()).Required, n.step().Name) {
		limits = append(limits, cel("%s > 0", length))
	}
	return allOf(limits...)
}

// isComplete reports whether a value that the patch makes from nothing has all that is required of it. A patch of a
// container's environment must not make a container without an image.
func (c *compiler) isComplete(path objectpath.Path, value any) bool {
	switch value := value.(type) {
	case []any:
		entryPath := path.Then(objectpath.Step{Kind: objectpath.EntryStep})
		return !slices.ContainsFunc(value, func(entry any) bool { return !c.isComplete(entryPath, entry) })
	case map[string]any:
		known := c.Schema.Definition(path)
		for _, name := range known.Required {
			hasDefault := c.Schema.Custom && c.Schema.At(path.Field(name)).Default != nil
			if value[name] == nil && !hasDefault {
				return false
			}
		}
		choices := c.requiredChoices(path)
		if len(choices) > 0 && !slices.ContainsFunc(choices, func(name string) bool { return value[name] != nil }) {
			return false
		}
		return !slices.ContainsFunc(slices.Collect(maps.Keys(value)), func(name string) bool { return !c.isComplete(path.Field(name), value[name]) })
	}
	return true
}
