package patch_test

import (
	"testing"

	"terraform-provider-farrier/internal/engine/patch"
)

func TestEveryPatchOfAnObjectKeepsItsOriginalsWhenTheAnnotationIsStripped(t *testing.T) {
	g := newTarget(t, configMap)
	first, second := g.spec(`{data: {mode: fast}}`), g.spec(`{data: {theirs: ours}}`)
	firstState, secondState := create(t, first), create(t, second)
	g.edit(`{metadata: {annotations: null}}`)
	firstState = apply(t, expectDrift(t, firstState, first, "(record)").State, first)
	secondState = apply(t, expectDrift(t, secondState, second, "(record)").State, second)
	revert(t, firstState)
	revert(t, secondState)
	g.expect(`{mode: slow, theirs: x}`, "data")
}

func TestACompanionDoesNotHideThatTheAnnotationWasStripped(t *testing.T) {
	g := newTarget(t, configMap)
	spec := g.spec(`{data: {mode: fast}}`)
	spec.WriteOnly = parse(`{data: {pin: hidden}}`)
	state := create(t, spec)
	g.edit(`{metadata: {annotations: null}}`)
	neighbour := g.spec("")
	neighbour.WriteOnly = parse(`{data: {other: hidden}}`)
	neighbourState := create(t, neighbour)
	state = apply(t, expectDrift(t, state, spec, "(record)").State, spec)
	expectDrift(t, state, spec)

	g.edit(`{data: {mode: edited}}`)
	state = apply(t, expectDrift(t, state, spec, "data.mode").State, spec)
	// As with create_before_destroy, a replacement takes the record over, which is no loss to the old resource.
	replacement := must(new(patch.Engine).Apply(t.Context(), connect(), patch.State{}, spec)).State
	revert(t, state)
	expectDrift(t, replacement, spec)
	revert(t, replacement)
	revert(t, neighbourState)
	g.expect(`{mode: slow, theirs: x}`, "data")
}
