package typed

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfobject"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfshape"
	"terraform-provider-farrier/internal/versioned"
)

const privateVersion = 1

// private is a resource's private state.
type private struct {
	object object.State
	memory shape.Memory
}

type storedPrivate struct {
	Version int             `json:"version"`
	Object  json.RawMessage `json:"object"`
	Memory  shape.Memory    `json:"memory,omitzero"`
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
	state, err := object.DecodeState(stored.Object)
	return private{state, stored.Memory}, err
}

func uidOf(v shape.Value) types.UID {
	uid, _ := shape.Get(v, "metadata", "uid").(string)
	return types.UID(uid)
}

// Load reads stored state without the detour through tftypes.
func (r *resource) Load(stored []byte, call *tfraw.Call) {
	state, err := tfshape.ParseState(stored)
	if err != nil {
		tfcluster.Report(&call.Diagnostics, "Cannot read the state", err)
		return
	}
	tfshape.Write(r.kind.Shape(), state.Of(r.kind.Shape()), call.State)
	r.loadEnvelope(state, call)
}

// loadEnvelope copies the attributes that are about the resource and not about its object.
func (r *resource) loadEnvelope(state tfshape.State, call *tfraw.Call) {
	timeouts := &shape.Field{Name: timeoutsBlock, Form: shape.Object, Style: shape.Attribute}
	for _, step := range r.steps() {
		timeouts.Fields = append(timeouts.Fields, &shape.Field{Name: step})
	}
	envelope := &shape.Field{Fields: []*shape.Field{{Name: tfcluster.Name}, {Name: tfcluster.Resolved}, {Name: tfcluster.OwnerID}, timeouts}}
	if r.kind.HasWriteOnly() {
		envelope.Fields = append(envelope.Fields, &shape.Field{Name: tfobject.Drift, Count: shape.List}, &shape.Field{Name: tfraw.Revision})
	}
	tfshape.Write(envelope, state.Of(envelope), call.State)
}
