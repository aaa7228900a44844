package admission

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/engine/managedfields"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// The server gives a field to whoever edits it, before the policy runs. The next apply of the object's own tool would
// then meet a conflict over an edit that never happened. So the policy takes an overruled field from its editor.

// ownedField is a place in the fieldsV1 of managedFields.
type ownedField struct {
	key      string
	children []*ownedField
	// overruled has a condition for each claim that the field stands for.
	overruled []expr
}

func (f *ownedField) child(key string) *ownedField {
	at := slices.IndexFunc(f.children, func(child *ownedField) bool { return child.key == key })
	if at < 0 {
		at = len(f.children)
		f.children = append(f.children, &ownedField{key: key})
	}
	return f.children[at]
}

// disown gives the operations on the editor's entry of managedFields.
func (c *compiler) disown(leaves []*node) expr {
	root := &ownedField{}
	var ownsOverruled []expr
	for _, leaf := range leaves {
		if leaf.is(record.Present) {
			continue
		}
		field, owned := root, expr("m.?fieldsV1")
		for _, key := range c.managedKeys(leaf.path) {
			field = field.child(key)
			owned = cel("%s[?%s]", owned, literal(key))
		}
		isOverruled := c.define("isOverruled", leaf.isOverruled())
		field.overruled = append(field.overruled, isOverruled)
		ownsOverruled = append(ownsOverruled, cel("%s && %s.hasValue()", isOverruled, owned))
	}
	isEditor := cel(`m.operation == "Update" && !(m.manager in %s) && %s`, literal(record.ClientSideAppliers), anyOf(ownsOverruled...))
	editors := c.define("editors", cel("%s.transformList(i, m, %s, i)", managers, isEditor))
	entry := cel(`"/metadata/managedFields/" + string(%s[0])`, editors)
	owned := c.define("owned", cel("%s[%s[0]].fieldsV1", managers, editors))
	isEmptied, operations := c.release(root, owned, cel(`%s + "/fieldsV1"`, entry))
	return when(cel("oldObject != null && size(%s) > 0", editors), cel("(%s ? %s : %s)", isEmptied, remove(entry), operations))
}

// release says whether nothing is left of a field that the editor owns, and otherwise gives the operations inside it. An
// empty map must not stay behind, since it would own the map or list entry that it stands for.
func (c *compiler) release(field *ownedField, owned, at expr) (isEmptied, operations expr) {
	if len(field.overruled) > 0 {
		return anyOf(field.overruled...), nothing
	}
	var goes, parts []expr
	for _, child := range field.children {
		childOwned := c.define("owned", fieldOf(owned, child.key))
		childAt := cel("%s + %s", at, pointer(child.key))
		childGoes, inside := c.release(child, childOwned, childAt)
		goes = append(goes, cel("key == %s && %s", literal(child.key), childGoes))
		parts = append(parts, when(cel("%s != null", childOwned), cel("(%s ? %s : %s)", childGoes, remove(childAt), inside)))
	}
	return c.define("isEmptied", cel("size(%[1]s) > 0 && %[1]s.all(key, %[2]s)", owned, anyOf(goes...))), c.define("operations", concat(parts...))
}

// managedKeys gives the keys under which managedFields list path, or the list around it if that is owned as a whole.
func (c *compiler) managedKeys(path objectpath.Path) (keys []string) {
	for i, step := range path {
		list := c.Schema.At(path[:i])
		var element fieldpath.PathElement
		switch {
		case step.Kind == objectpath.KeyStep && list.ListType == "map":
			element = managedfields.ListElement(list.ListKeys, c.Schema.Key(path[:i], step.Minimal(), list.ListKeys))
		case step.InList() && list.ListType != "set":
			return keys
		default:
			element = managedfields.ElementOf(step)
		}
		key, _ := fieldpath.SerializePathElement(element) // Plain values always encode.
		keys = append(keys, key)
	}
	return keys
}
