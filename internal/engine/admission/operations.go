package admission

import (
	"slices"

	"terraform-provider-farrier/internal/engine/record"
)

// operations gives the JSON patch for all below a node that the write has.
func (n *node) operations() expr {
	var parts []expr
	for _, child := range n.claimed() {
		parts = append(parts, child.operationsInParent())
	}
	if n.isList() {
		// These come last, since they move the entries that the others point at.
		parts = append(parts, n.listOperations())
	}
	return n.define("operations", concat(parts...))
}

// operationsInParent leaves it to the list to add and remove its entries.
func (n *node) operationsInParent() expr {
	isEntry := n.step().InList()
	switch {
	case n.isLeaf() && isEntry:
		return nothing
	case n.is(record.Absent):
		return when(n.isOverruled(), remove(n.pointer))
	case n.is(record.Equal):
		return when(n.isOverruled(), add(n.pointer, n.wanted()))
	case isEntry || !n.isWanted():
		return when(cel("%s != null", n.sent), n.operations())
	}
	return cel("(%s != null ? %s : %s)", n.sent, n.operations(), add(n.pointer, literal(n.made())))
}

// wanted is what an overruled write gets at a claimed field. A custom object keeps what is stored, with whatever its
// webhook has added. Kubernetes 1.37 cannot put a stored list or struct of a built-in kind into a JSON patch, and would
// skip the whole policy, so that gets the patch's own value, to which the server adds its defaults again.
func (n *node) wanted() expr {
	value := cel("dyn(%s)", literal(n.claim.Value))
	if !n.Schema.Custom {
		return value
	}
	return cel("%[1]s != null ? %[1]s : %[2]s", n.stored, value)
}

// listOperations appends the missing entries, and then rebuilds the list in its final order by copies. No entry passes
// through CEL, which would turn a large number into a string.
func (n *node) listOperations() expr {
	var appended, removed, ours []expr
	length := cel("size(%s)", n.sent)
	for _, entry := range n.claimed() {
		switch {
		case entry.is(record.Absent):
			removed = append(removed, entry.positions)
		case entry.isWanted():
			isMissing := cel("%s == null", entry.sent)
			appended = append(appended, when(isMissing, add(cel(`%s + "/-"`, n.pointer), literal(entry.made()))))
			ours = append(ours, n.define("position", cel("%s ? %s : %s[0]", isMissing, length, entry.positions)))
			length = n.define("length", cel("%s + (%s ? 1 : 0)", length, isMissing))
		}
	}
	additions := n.define("additions", concat(appended...))
	all := n.define("all", cel("(%s + %s).transformList(i, entry, i)", n.sent, additions))
	removals := n.define("removals", concat(removed...))
	order := n.define("order", cel("%s.filter(i, !(i in %s))", all, removals))
	if slices.ContainsFunc(n.Strategic, n.path.Equal) {
		// An update that has only moved entries is no drift.
		order = n.define("order", cel("oldObject != null && size(%s) == 0 ? %s : %s", additions, order, n.strategicOrder(order, ours)))
	}
	copies := cel(`%s.map(i, %s[0])`, order, operation("copy", cel(`%s + "/-"`, n.pointer), cel(`%s + "/" + string(i)`, n.pointer)))
	leftovers := cel(`%s.map(i, %s[0])`, all, remove(cel(`%s + "/0"`, n.pointer)))
	return concat(additions, when(cel("%s != %s", order, all), concat(copies, leftovers)))
}

// strategicOrder orders positions as a strategic patch does. Ours come in the patch's order, and each of the others
// before the first of ours that it used to precede.
func (n *node) strategicOrder(positions expr, ours []expr) expr {
	others := n.define("others", cel("%s.filter(i, !(i in [%s]))", positions, commas(ours)))
	var parts []expr
	done := literal(-1)
	for _, position := range ours {
		reach := n.define("reach", cel("%[1]s < size(%[2]s) && %[1]s > %[3]s ? %[1]s : dyn(%[3]s)", position, n.sent, done))
		parts = append(parts, cel("%s.filter(i, i > %s && i < %s) + [%s]", others, done, reach, position))
		done = reach
	}
	return concat(append(parts, cel("%s.filter(i, i > %s)", others, done))...)
}
