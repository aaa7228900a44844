package server

import (
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

var envLayout = newLayout(Schema("", []*tfprotov6.SchemaAttribute{RevisionAttribute()}, &tfprotov6.SchemaNestedBlock{
	TypeName: "outer", Nesting: tfprotov6.SchemaNestedBlockNestingModeSingle,
	Block: &tfprotov6.SchemaBlock{BlockTypes: []*tfprotov6.SchemaNestedBlock{{
		TypeName: "env", Nesting: tfprotov6.SchemaNestedBlockNestingModeList,
		Block: &tfprotov6.SchemaBlock{Attributes: []*tfprotov6.SchemaAttribute{Optional("name", tftypes.String, ""), WriteOnly("value_wo", tftypes.String, "")}},
	}}},
}))

// variable is an entry of outer.env. A nil one is unknown.
type variable []any

func withEnv(call *Call, variables ...variable) *Values {
	outer := envLayout.types["outer"].(tftypes.Object)
	list := outer.AttributeTypes["env"].(tftypes.List)
	entries := []tftypes.Value{}
	for _, v := range variables {
		entry := tftypes.NewValue(list.ElementType, tftypes.UnknownValue)
		if v != nil {
			entry = tftypes.NewValue(list.ElementType, map[string]tftypes.Value{
				"name": tftypes.NewValue(tftypes.String, v[0]), "value_wo": tftypes.NewValue(tftypes.String, v[1]),
			})
		}
		entries = append(entries, entry)
	}
	values := call.empty(envLayout)
	values.Set("outer", tftypes.NewValue(outer, map[string]tftypes.Value{"env": tftypes.NewValue(list, entries)}))
	return values
}

func TestAResponseHasNoWriteOnlyValueInsideItsBlocks(t *testing.T) {
	call := &Call{}
	sent := call.decode(envLayout, call.encode(withEnv(call, variable{"a", "secret"}, nil, variable{"b", tftypes.UnknownValue})))
	want := withEnv(call, variable{"a", nil}, nil, variable{"b", nil})
	if got := sent.Get("outer"); !got.Equal(want.Get("outer")) || call.problem != nil {
		t.Errorf("the response has %v (%v)", got, call.problem)
	}
}

func TestAnApplyGetsThePlannedBlocksWithTheConfiguredWriteOnlyValues(t *testing.T) {
	call := &Call{}
	call.Config, call.Planned = withEnv(call, variable{"ignored", "secret"}), withEnv(call, variable{"planned", nil})
	if got := call.Arguments(); !got.Same(withEnv(call, variable{"planned", "secret"})) {
		t.Errorf("the arguments are %v", got.Get("outer"))
	}
	if given := call.Config.givenWriteOnly(); !slices.Equal(given, []string{"outer.env.value_wo"}) {
		t.Errorf("given: %v", given)
	}
}

func TestAnUpdateIsRefusedIfIgnoreChangesHasKeptOtherEntries(t *testing.T) {
	call := &Call{}
	call.Config, call.Planned = withEnv(call, variable{"new", "secret"}, variable{"old", nil}), withEnv(call, variable{"old", nil})
	call.Planned.SetUnknown(Revision)
	call.refuseIgnoredWriteOnly()
	if !call.Diagnostics.HasError() {
		t.Error("the value of one entry could go to another")
	}
}

func TestTheRevisionIsUnknownWhileABlockMayStillGetAWriteOnlyValue(t *testing.T) {
	for name, test := range map[string]struct {
		entry variable
		known bool
	}{"none": {variable{"a", nil}, true}, "given": {variable{"a", "secret"}, false}, "unknown entry": {nil, false}} {
		call := &Call{}
		call.Config, call.State = withEnv(call, test.entry), withEnv(call)
		call.PlanRevision()
		if call.State.Known(Revision) != test.known {
			t.Errorf("%s: the revision is %v", name, call.State.Get(Revision))
		}
	}
}
