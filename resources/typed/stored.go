package typed

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/shape"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
	"terraform-provider-farrier/internal/tfshape"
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
	err := kubejson.Unmarshal(encoded, &stored)
	switch {
	case stored.Version > privateVersion:
		return private{}, fmt.Errorf("the resource's private state has format %d, and this Farrier reads up to %d; upgrade the provider", stored.Version, privateVersion)
	case err != nil:
		return private{}, errors.New("the resource's private state is damaged; remove the resource from the state and import it")
	}
	state, err := object.DecodeState(stored.Object)
	return private{state, stored.Memory}, err
}

// recall gives the private state that goes with prior, and reports whether it could.
func (r *resource) recall(call *tfraw.Call, prior shape.Value) (private, bool) {
	recalled, err := decodePrivate(call.Private)
	if len(call.Private) == 0 {
		recalled, err = r.recovered(prior)
	}
	if err != nil {
		tfcluster.Report(&call.Diagnostics, "Cannot read the state", err)
	}
	return recalled, err == nil
}

// recovered stands in for the private state that Terraform withholds when it replaces a tainted resource.
func (r *resource) recovered(prior shape.Value) (private, error) {
	manifest, _, err := r.kind.Manifest(shape.Write{Planned: prior, Config: r.kind.Shape().Unserved(prior)})
	state := object.Recover(object.Spec{Object: manifest, Adopt: prior["adopt"] == true, NoBaseline: true}, uidOf(prior))
	return private{object: state}, err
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
	r.write(call, state.Of(r.kind.Shape()))
	r.loadEnvelope(state, call)
}

// loadEnvelope copies the attributes that are about the resource and not about its object.
func (r *resource) loadEnvelope(state tfshape.State, call *tfraw.Call) {
	timeouts := &shape.Field{Name: timeoutsBlock, Form: shape.Object, Style: shape.Attribute}
	for _, step := range r.steps() {
		timeouts.Fields = append(timeouts.Fields, &shape.Field{Name: step})
	}
	envelope := &shape.Field{Fields: []*shape.Field{{Name: tfcluster.Name}, {Name: tfcluster.Resolved}, timeouts}}
	if r.kind.HasWriteOnly() {
		envelope.Fields = append(envelope.Fields, &shape.Field{Name: driftAttribute, Count: shape.List}, &shape.Field{Name: revisionAttribute})
	}
	tfshape.Write(envelope, state.Of(envelope), call.State)
}
