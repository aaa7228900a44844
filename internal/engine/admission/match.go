package admission

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// This file says which writes a policy is for.

func (p Patch) rule(operations ...any) map[string]any {
	rule := map[string]any{
		"apiGroups": []any{p.Resource.Group}, "apiVersions": []any{p.Resource.Version}, "resources": []any{p.Resource.Resource}, "operations": operations,
	}
	if p.Name != "" {
		rule["resourceNames"] = []any{p.Name}
	}
	return rule
}

// isTarget says that the write is one for the policy. An objectSelector would not do: it also matches the write that takes
// an object out of the selection.
func (p Patch) isTarget() expr {
	// An object that is being deleted must be able to lose its finalizers.
	conditions := []expr{cel("request.kind.kind == %s", literal(p.Resource.Kind)), "!has(object.metadata.deletionTimestamp)"}
	if p.Namespace != "" {
		conditions = append(conditions, cel("request.namespace == %s", literal(p.Namespace)))
	}
	if p.isOfCore("Secret") {
		conditions = append(conditions, cel("!%s", isBookkeeping()))
	}
	for _, requirement := range p.requirements() {
		conditions = append(conditions, selects(requirement))
	}
	return allOf(append(conditions, cel("oldObject == null || !%s", isFarriers()))...)
}

func (p Patch) isOfCore(kind string) bool { return p.Resource.Group == "" && p.Resource.Kind == kind }

// isBookkeeping is record.IsBookkeeping.
func isBookkeeping() expr {
	return anyOf(
		cel(`object.?type.orValue("").startsWith(%s)`, literal(record.BookkeepingTypePrefix)),
		cel(`object.metadata.?name.orValue("").startsWith(%s)`, literal(record.CompanionPrefix)),
	)
}

func (p Patch) requirements() labels.Requirements {
	if p.Selector == nil {
		return nil
	}
	requirements, _ := p.Selector.Requirements()
	return requirements
}

func selects(requirement labels.Requirement) expr {
	label := cel("object.metadata.?labels[?%s]", literal(requirement.Key()))
	values := slices.Sorted(slices.Values(requirement.ValuesUnsorted()))
	isListed := cel("(%[1]s.hasValue() && %[1]s.value() in %[2]s)", label, literal(values))
	isNumber := cel(`string(%s.orValue("")).matches("^[0-9]+$")`, label)
	number := cel("int(string(%s.value()))", label)
	limit := cel("int(%s[0])", literal(values))
	switch requirement.Operator() {
	case selection.Exists:
		return cel("%s.hasValue()", label)
	case selection.DoesNotExist:
		return cel("!%s.hasValue()", label)
	case selection.NotIn, selection.NotEquals:
		return cel("!%s", isListed)
	case selection.GreaterThan:
		return cel("%s && %s > %s", isNumber, number, limit)
	case selection.LessThan:
		return cel("%s && %s < %s", isNumber, number, limit)
	}
	return isListed
}

// isFarriers says that the update comes from a Farrier resource: under the default field manager, under one on record,
// or under the one that has applied the owner's mark.
func isFarriers() expr {
	isOnRecord := func(object expr) expr {
		return cel(`%s.metadata.?annotations[?%s].orValue("").findAll(%s).exists(entry, entry.endsWith(":" + strings.quote(%s)))`,
			object, literal(record.Annotation), literal(record.ManagerPattern), writer)
	}
	return anyOf(
		cel(`%[1]s == %[2]s || %[1]s.startsWith(%[2]s + "-")`, writer, literal(kube.DefaultFieldManager)),
		isOnRecord("object"), isOnRecord("oldObject"),
		cel(`%s.exists(m, m.manager == %s && m.operation == "Apply" && m.?fieldsV1[?"f:metadata"][?"f:annotations"][?%s].hasValue())`,
			managers, writer, literal("f:"+record.OwnerAnnotation)),
	)
}
