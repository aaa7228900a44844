package apply_test

import (
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/engine/apply"
)

func TestAReadersPlanDoesNotReplaceForWhatAnImmutabilityRuleFindsEqual(t *testing.T) {
	r, reader := newResource(t), newReader(t)
	cluster.Apply(t, r.expand(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NS.example.com},
		spec: {group: NS.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-validations: [{rule: self == oldSelf}], properties: {
			region: {type: string},
			zones: {type: array, x-kubernetes-list-type: set, items: {type: string}},
			keep: {type: string, format: duration}}}}}}}]}}`))
	sandbox.Eventually(t, "the schema to be published", func() bool {
		plan, err := r.as(reader).plan(r.spec(widget, ""))
		return err == nil && plan.Unchecked.Cause == apply.NotAllowed && !plan.Unchecked.NoSchema
	})
	r.apply(r.spec(widget, "region: north, zones: [a, b], keep: 1h"))

	for fields, want := range map[string]change.Kind{
		"region: north, zones: [b, a], keep: 1h":  change.Update,
		"region: north, zones: [a, b], keep: 60m": change.Update,
		"region: south, zones: [a, b], keep: 1h":  change.Replace,
	} {
		byDryRun, err := r.plan(r.spec(widget, fields))
		r.must(err)
		byReader, err := r.as(reader).plan(r.spec(widget, fields))
		r.must(err)
		r.expect("the changes for "+fields, []any{byDryRun.Change, byReader.Change}, []any{want, want})
	}
}
