package typed

import (
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// Load reads stored state without the detour through tftypes.
func (r *resource) Load(stored []byte, call *server.Call) {
	state, err := tfschema.ParseState(stored)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot read the state", err)
		return
	}
	tfschema.Write(r.kind.Schema(), state.Of(r.kind.Schema()), call.State)
	r.loadOwnAttributes(state, call)
}

// loadOwnAttributes copies the attributes that are about the resource and not about its object.
func (r *resource) loadOwnAttributes(state tfschema.State, call *server.Call) {
	timeouts := &schema.Field{Name: tfschema.TimeoutsName, Type: schema.Object, Style: schema.Attribute}
	for _, step := range r.steps() {
		timeouts.Fields = append(timeouts.Fields, &schema.Field{Name: step})
	}
	own := &schema.Field{Fields: []*schema.Field{{Name: lifecycle.Cluster}, {Name: lifecycle.ResolvedCluster}, {Name: lifecycle.OwnerID}, timeouts}}
	if r.kind.HasWriteOnly() {
		own.Fields = append(own.Fields, &schema.Field{Name: lifecycle.DriftName, Collection: schema.List}, &schema.Field{Name: server.Revision})
	}
	tfschema.Write(own, state.Of(own), call.State)
}
