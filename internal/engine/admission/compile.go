// Package admission keeps a patch in force between applies. It compiles the patch's claims to a MutatingAdmissionPolicy,
// and owns that policy and its binding in the cluster.
//
// The policy does two things, each wholly or not at all:
//   - It patches a new object, and leaves a receipt (see package record) of what that displaced.
//   - In an update of an object that is patched, it keeps the claimed values as they are stored. It never patches an
//     object that exists, so it cannot change a field that is immutable.
//
// It leaves Farrier's own updates alone, since those go by the record.
package admission

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/openapi"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// Patch is a patch as it applies to any object of its kind.
type Patch struct {
	Owner    record.Owner
	Resource kube.Resource
	Schema   *openapi.Schema
	// Namespace is empty for all. Name is empty with a Selector.
	Namespace, Name string
	Selector        labels.Selector

	Claims []record.Claim
	// Strategic are the lists that are ordered as kubectl orders them. In the others a new entry goes last.
	Strategic []objectpath.Path
}

// Policy is a compiled patch.
type Policy struct {
	patch Patch
	spec  policySpec
	// fromNothing is what the patch makes of an empty object.
	fromNothing map[string]any
}

const (
	// writer is empty if the client has not named itself.
	writer   expr = `request.options.?fieldManager.orValue("")`
	managers expr = `object.metadata.?managedFields.orValue([])`
)

type compiler struct {
	Patch
	program
	root        *node
	fromNothing map[string]any
	header      expr
}

// Compile fails with a reason for a patch that no policy could enforce without blocking writes.
func Compile(patch Patch) (*Policy, error) {
	patch.Owner.Manager = cmp.Or(patch.Owner.Manager, kube.DefaultFieldManager)
	if err := patch.check(); err != nil {
		return nil, err
	}
	patch.Claims = patch.normalized()
	c := &compiler{Patch: patch, fromNothing: map[string]any{}}
	if err := record.Apply(c.fromNothing, patch.Claims); err != nil {
		return nil, err
	}
	mutation := c.mutation()
	spec := newSpec(patch.Owner.ID, []any{patch.rule("CREATE", "UPDATE")}, patch.isTarget(), c.variables, mutation)
	return &Policy{patch: patch, spec: spec, fromNothing: c.fromNothing}, nil
}

// mutation gives the policy's one JSON patch.
func (c *compiler) mutation() expr {
	c.root = &node{compiler: c, sent: "dyn(object)", stored: "dyn(oldObject)", pointer: literal("")}
	c.header = c.define("header", literal(record.ReceiptHeader(c.Owner, c.Resource.Kind, c.Claims)))
	var leaves []*node
	var held []expr
	for _, claim := range c.Claims {
		leaf := c.root.insert(claim)
		leaves = append(leaves, leaf)
		held = append(held, leaf.isHeld())
	}
	recorded := c.annotation(record.Annotation).stored
	received := c.annotation(record.ReceiptAnnotation(c.Owner.ID)).stored
	isOnRecord := anyOf(
		cel("%[1]s != null && %[1]s.contains(%[2]s)", recorded, literal(record.EntryText(c.Owner))),
		cel(`%[1]s != null && %[1]s.startsWith(%[2]s + "\n")`, received, c.header),
	)
	applies := c.define("applies", cel("oldObject == null || %s && %s", isOnRecord, allOf(held...)))
	fits := c.define("fits", allOf(append(c.root.agreements(), c.root.fits())...))

	receipt, isFaithful := c.receipt(leaves)
	bookkeeping, hasRoom := c.bookkeeping(receipt)
	isSafe := c.define("isSafe", allOf(isFaithful, hasRoom))
	operations := c.define("operations", concat(c.root.operations(), bookkeeping, c.disown(leaves)))
	return when(allOf(applies, fits, isSafe), operations)
}

type policySpec struct {
	fields map[string]any
	// answer is what the policy tells its probe, and differs from that of any other spec.
	answer string
}

// newSpec gives a policy that also answers its probe. It runs once for a write, so that nothing is appended twice.
func newSpec(ownerID string, rules []any, isTarget expr, variables []any, operations expr) policySpec {
	isProbe := cel(`request.dryRun && request.kind.kind == "ConfigMap" && object.metadata.?name.orValue("") == %s`, literal(Name(ownerID)))
	answer := record.Fingerprint([]any{rules, isTarget, variables, operations})
	reply := add(pointer("data"), literal(map[string]any{probeKey: answer}))
	probeRule := map[string]any{
		"apiGroups": []any{""}, "apiVersions": []any{"v1"}, "resources": []any{"configmaps"}, "operations": []any{"CREATE"}, "resourceNames": []any{Name(ownerID)},
	}
	return policySpec{answer: answer, fields: map[string]any{
		"failurePolicy":      "Ignore",
		"reinvocationPolicy": "Never",
		"matchConstraints":   map[string]any{"resourceRules": append(rules, probeRule)},
		"matchConditions":    []any{map[string]any{"name": "is-target", "expression": string(anyOf(isProbe, isTarget))}},
		"variables":          variables,
		"mutations": []any{map[string]any{
			"patchType": "JSONPatch",
			"jsonPatch": map[string]any{"expression": string(asJSONPatch(cel("(%s ? %s : %s)", isProbe, reply, operations)))},
		}},
	}}
}
