package typed

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/tfobject"
	"terraform-provider-farrier/internal/typed/schema"
)

const privateVersion = 1

// private is a resource's private state.
type private struct {
	object apply.State
	memory schema.PrivateState
}

type storedPrivate struct {
	Version int                 `json:"version"`
	Object  json.RawMessage     `json:"object"`
	Memory  schema.PrivateState `json:"memory,omitzero"`
}

func (p private) encode() []byte {
	// The arguments say what was applied, and a second copy would only slow every plan.
	p.object.Applied, p.object.Baseline, p.object.NoBaseline = nil, nil, true
	encoded, _ := json.Marshal(storedPrivate{privateVersion, p.object.Encode(), p.memory}) // Plain values always encode.
	return encoded
}

func decodePrivate(encoded []byte) (private, error) {
	var stored storedPrivate
	if err := versioned.DecodePrivate(encoded, &stored, &stored.Version, privateVersion); err != nil {
		return private{}, err
	}
	state, err := apply.DecodeState(stored.Object)
	return private{state, stored.Memory}, err
}

func uidOf(v schema.Value) types.UID {
	uid, _ := schema.Get(v, "metadata", "uid").(string)
	return types.UID(uid)
}

// Load reads stored state without the detour through tftypes.
func (r *resource) Load(stored []byte, call *server.Call) {
	state, err := tfschema.ParseState(stored)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot read the state", err)
		return
	}
	tfschema.Write(r.kind.Schema(), state.Of(r.kind.Schema()), call.State)
	r.loadEnvelope(state, call)
}

// loadEnvelope copies the attributes that are about the resource and not about its object.
func (r *resource) loadEnvelope(state tfschema.State, call *server.Call) {
	timeouts := &schema.Field{Name: timeoutsBlock, Type: schema.Object, Style: schema.Attribute}
	for _, step := range r.steps() {
		timeouts.Fields = append(timeouts.Fields, &schema.Field{Name: step})
	}
	envelope := &schema.Field{Fields: []*schema.Field{{Name: lifecycle.Name}, {Name: lifecycle.Resolved}, {Name: lifecycle.OwnerID}, timeouts}}
	if r.kind.HasWriteOnly() {
		envelope.Fields = append(envelope.Fields, &schema.Field{Name: tfobject.Drift, Collection: schema.List}, &schema.Field{Name: server.Revision})
	}
	tfschema.Write(envelope, state.Of(envelope), call.State)
}
