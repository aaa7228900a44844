package admission

import (
	"maps"
	"reflect"
	"slices"

	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// node is a place in the object: one that is claimed, one on the way there, or one that a guard looks at.
type node struct {
	*compiler
	path     objectpath.Path
	parent   *node
	children []*node
	claim    *record.Claim
	// claims are those at the node and below it.
	claims []record.Claim

	// sent is the value in the write, and stored the one in the object that it updates.
	sent, stored expr
	// positions lists where the parent list has the node's entry. It is empty for a field.
	positions expr
	// pointer leads to the value in the write, if that has one.
	pointer expr
}

func (n *node) step() objectpath.Step { return n.path.Last() }

// child finds or adds the node one step down.
func (n *node) child(step objectpath.Step) *node {
	path := n.path.Then(step)
	for _, known := range n.children {
		if known.path.Equal(path) {
			return known
		}
	}
	child := &node{compiler: n.compiler, path: path, parent: n}
	if step.InList() {
		isMatch := matches("entry", step)
		child.positions = n.define("positions", cel("type(%[1]s) == list ? %[1]s.transformList(i, entry, %[2]s, i) : []", n.sent, isMatch))
		child.sent = n.define("sent", cel("size(%[1]s) > 0 ? %[2]s[%[1]s[0]] : dyn(null)", child.positions, n.sent))
		child.stored = n.define("stored", cel("type(%[1]s) == list ? %[1]s.filter(entry, %[2]s)[?0].orValue(dyn(null)) : dyn(null)", n.stored, isMatch))
		child.pointer = cel(`%s + "/" + string(%s[0])`, n.pointer, child.positions)
	} else {
		child.sent = n.define("sent", fieldOf(n.sent, step.Name))
		child.stored = n.define("stored", fieldOf(n.stored, step.Name))
		child.pointer = cel("%s + %s", n.pointer, pointer(step.Name))
	}
	n.children = append(n.children, child)
	return child
}

func (n *node) field(names ...string) *node {
	for _, name := range names {
		n = n.child(objectpath.Step{Name: name})
	}
	return n
}

// matches is Step.Matches.
func matches(entry expr, step objectpath.Step) expr {
	if step.Kind == objectpath.EntryStep {
		return cel("%s == dyn(%s)", entry, literal(step.Entry))
	}
	conditions := []expr{cel("type(%s) == map", entry)}
	for _, name := range slices.Sorted(maps.Keys(step.Key)) {
		unset := objectpath.KeyValue(nil, name)
		conditions = append(conditions, cel("%s[?%s].orValue(dyn(%s)) == dyn(%s)", entry, literal(name), literal(unset), literal(objectpath.KeyValue(step.Key, name))))
	}
	return allOf(conditions...)
}

// insert adds a claim to the tree under n, and gives its node.
func (n *node) insert(c record.Claim) *node {
	n.claims = append(n.claims, c)
	if len(n.path) == len(c.Path) {
		n.claim = &c
		return n
	}
	return n.child(c.Path[len(n.path)]).insert(c)
}

// claimed gives the children that the patch has a claim at or below.
func (n *node) claimed() []*node {
	return slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return len(child.claims) == 0 })
}

func (n *node) is(op record.Op) bool { return n.claim != nil && n.claim.Op == op }

// isLeaf reports whether a claim decides the whole value.
func (n *node) isLeaf() bool { return n.is(record.Equal) || n.is(record.Absent) }

func (n *node) isList() bool { return len(n.children) > 0 && n.children[0].step().InList() }

// isWanted reports whether the patched object has something here, whatever the write had.
func (n *node) isWanted() bool {
	return slices.ContainsFunc(n.claims, func(c record.Claim) bool { return c.Op != record.Absent })
}

// made gives the value that the patch puts here in an object that has none.
func (n *node) made() any {
	value, _ := n.path.Get(n.fromNothing)
	return value
}

// after gives the value in the patched object, or for a map or list on the way to a claim, one that is there if that is.
func (n *node) after() expr {
	switch {
	case n.is(record.Absent):
		return "dyn(null)"
	case n.isWanted():
		return cel("dyn(%s)", literal(n.made()))
	}
	for outer := n.parent; outer != nil; outer = outer.parent {
		if outer.isLeaf() {
			return cel("dyn(%s)", literal(n.made()))
		}
	}
	return n.sent
}

// isOverruled says that the write does not have what the claim wants. An update is compared with the stored value, which
// has the server's defaults in it.
func (n *node) isOverruled() expr {
	switch {
	case n.is(record.Absent):
		return cel("%s != null", n.sent)
	case n.is(record.Present), n.step().InList():
		return cel("%s == null", n.sent)
	}
	return cel("%s != (oldObject == null ? dyn(%s) : %s)", n.sent, literal(n.claim.Value), n.stored)
}

// isHeld says that the stored object has what the claim wants.
func (n *node) isHeld() expr {
	switch {
	case n.is(record.Absent):
		return cel("%s == null", n.stored)
	case n.step().InList():
		return cel("%s != null", n.stored)
	case n.is(record.Present):
		return always // The server drops an empty map.
	}
	return n.isStoredAs(n.claim.Value, n.stored)
}

// isStoredAs says that stored is value, but for the defaults that the server adds and the zeros that it leaves out.
func (c *compiler) isStoredAs(value any, stored expr) expr {
	var conditions []expr
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			conditions = append(conditions, c.isStoredAs(value[name], c.define("stored", fieldOf(stored, name))))
		}
		return allOf(conditions...)
	case []any:
		if len(value) == 0 {
			return cel("%[1]s == null || %[1]s == []", stored)
		}
		conditions = append(conditions, cel("type(%[1]s) == list && size(%[1]s) == %[2]s", stored, literal(len(value))))
		for i, entry := range value {
			conditions = append(conditions, c.isStoredAs(entry, cel("%s[%s]", stored, literal(i))))
		}
		return allOf(conditions...)
	}
	isEqual := cel("%s == dyn(%s)", stored, literal(value))
	if value != nil && reflect.ValueOf(value).IsZero() && !c.Schema.Custom {
		return anyOf(cel("%s == null", stored), isEqual)
	}
	return isEqual
}
