package admission

import (
	"k8s.io/apimachinery/pkg/api/validation"

	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
)

// This file has what the policy writes beside the patch, so that a revert can give everything back.

// depth counts the steps of the node's path that the write has.
func (n *node) depth() expr {
	if n.parent == nil {
		return "0"
	}
	return cel("%s != null ? %s : (%s)", n.sent, literal(len(n.path)), n.parent.depth())
}

// displaced is the value that a receipt keeps for the node's claim, or null.
func (n *node) displaced() expr {
	isEntry := n.step().InList()
	switch {
	case n.is(record.Absent) && isEntry:
		return cel("(%s != null ? %s : dyn(null))", n.sent, n.parent.sent)
	case n.is(record.Present), isEntry:
		return "dyn(null)"
	}
	return n.sent
}

// finding gives the claim's line of a receipt. Inside a list, format quotes strings, and rounds fractions.
func (n *node) finding() expr {
	depth := n.define("depth", n.depth())
	value := n.define("displaced", n.displaced())
	return n.define("finding", cel(`type(%[2]s) == double ? "[" + string(%[1]s) + "," + string(%[2]s) + "]" : "%%s".format([[%[1]s, %[2]s]])`, depth, value))
}

// roundedNumber finds a number that format has cut to six decimals.
const roundedNumber = `[ :\[]-?[0-9]+\.[0-9]{6}[,\]}]`

// receipt gives the text that the write's receipt must have, which is null for none, and whether it is true to the write.
// A new object gets a whole one. An update by the tool that manages the object adds what that tool wants now.
func (c *compiler) receipt(leaves []*node) (text, isFaithful expr) {
	own := c.annotation(record.ReceiptAnnotation(c.Owner.ID))
	start := c.define("start", cel(`%s + "\n" + object.metadata.?name.orValue("") + "\n"`, c.header))
	earlier := c.define("earlier", cel("oldObject != null ? %s : %s", own.stored, own.sent))
	isCurrent := c.define("isCurrent", cel(`%[1]s != null && %[1]s.startsWith(oldObject != null ? %[2]s + "\n" : %[3]s)`, earlier, c.header, start))
	earlierLines := c.define("earlierLines", cel(`%s ? %s.split("\n") : []`, isCurrent, earlier))

	var lines, changes, displaced []expr
	for i, leaf := range leaves {
		isOverruled := c.define("isOverruled", leaf.isOverruled())
		before := cel(`%s[?%s].orValue("")`, earlierLines, literal(record.ReceiptLinesBeforeClaims+i))
		if leaf.is(record.Present) {
			isOverruled = never // It has no original that an update could change.
		}
		lines = append(lines, cel("string(oldObject == null || %s ? %s : %s)", isOverruled, leaf.finding(), before))
		changes = append(changes, isOverruled)
		displaced = append(displaced, cel("%s != null", leaf.displaced()))
	}
	findings := c.define("findings", cel(`[%s].join("\n")`, commas(lines)))
	mayAdd := allOf(anyOf(changes...), c.isDeclared(), cel("%s || %s == null", isCurrent, earlier))
	isWritten := c.define("isWritten", cel("oldObject == null ? !%s : %s", isCurrent, mayAdd))

	mayDisplaceSecret := allOf("oldObject == null", c.hasWriteOnly(), anyOf(displaced...))
	isFaithful = cel("!%s || !%s.matches(%s) && !(%s)", isWritten, findings, literal(roundedNumber), mayDisplaceSecret)
	return c.define("receipt", cel("%s ? dyn(%s + %s) : %s", isWritten, start, findings, earlier)), isFaithful
}

// hasWriteOnly says that the write has values that may be kept only in a Secret.
func (c *compiler) hasWriteOnly() expr {
	return anyOf(
		cel("%[1]s != null && %[1]s.contains(%[2]s)", c.annotation(record.Annotation).sent, literal(record.WriteOnlyText)),
		cel("%s != null", c.annotation(redact.WholeAnnotation).sent),
	)
}

func (c *compiler) annotation(key string) *node { return c.root.field("metadata", "annotations", key) }

// isDeclared says that the write is that of a tool which applies a manifest, and no edit by hand.
func (c *compiler) isDeclared() expr {
	return cel(`(%[1]s in %[2]s || %[3]s.exists(m, m.manager == %[1]s && m.operation == "Apply"))`, writer, literal(record.ClientSideAppliers), managers)
}

// bookkeeping gives the operations that put the receipt on the object and the record back, if an update has dropped it.
// It also says whether the annotations then stay within the server's limit.
func (c *compiler) bookkeeping(receipt expr) (operations, hasRoom expr) {
	all := c.root.field("metadata", "annotations")
	own := c.annotation(record.ReceiptAnnotation(c.Owner.ID))
	recorded := c.annotation(record.Annotation)
	writes := c.define("writes", concat(
		when(cel("%[1]s != null && %[1]s != %[2]s", receipt, own.sent), add(own.pointer, receipt)),
		when(cel("%s == null && %s != null", recorded.sent, recorded.stored), add(recorded.pointer, recorded.stored)),
	))
	operations = writes
	if !all.isWanted() {
		operations = concat(when(cel("%s == null && size(%s) > 0", all.sent, writes), add(all.pointer, "{}")), writes)
	}
	// The header has the patch's own annotations in it, and is longer than the two keys.
	theirs := cel("(%[1]s == null ? 0 : %[1]s.map(key, size(key) + size(bytes(%[1]s[key]))).sum())", all.sent)
	ours := cel("%s.map(o, size(bytes(o.value))).sum() + size(bytes(%s))", writes, c.header)
	return operations, cel("%s + %s <= %s", theirs, ours, literal(validation.TotalAnnotationSizeLimitB))
}
