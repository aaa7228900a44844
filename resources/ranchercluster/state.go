package ranchercluster

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/ranchercluster"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/rancher"
)

const privateVersion = 1

type storedPrivate struct {
	Version int             `json:"version"`
	Object  json.RawMessage `json:"object"`
	ranchercluster.State
}

func (adapter) DecodeState(step *lifecycle.Step) (ranchercluster.State, error) {
	arguments, owner := decode(step.Call, step.Prior), step.Prior.String(lifecycle.OwnerID)
	if len(step.Private) == 0 {
		// Terraform withholds the private state when it replaces a tainted resource.
		spec := apply.Spec{Object: ranchercluster.Ref(arguments).Object().Object, Owner: owner, NoBaseline: true}
		return ranchercluster.State{Arguments: arguments, Object: apply.Recover(spec, types.UID(step.Prior.String("uid")))}, nil
	}
	var stored storedPrivate
	if err := versioned.DecodePrivate(step.Private, &stored, &stored.Version, privateVersion); err != nil {
		return ranchercluster.State{}, err
	}
	state := stored.State
	object, err := apply.DecodeState(stored.Object)
	state.Arguments, state.Object, state.Drift = arguments, object, lifecycle.Drift(step.Prior)
	return state, err
}

func (adapter) EncodeState(step *lifecycle.Step, state ranchercluster.State) error {
	encodeState(step.Call, state)
	step.SetDrift(state.Drift)
	step.Identity = identityOf(step.State.String(rancherCluster), ranchercluster.Ref(state.Arguments))
	return nil
}

func encodeState(call *server.Call, state ranchercluster.State) {
	tfschema.Write(rancher.Cluster(), state.Arguments, call.State)
	call.State.SetStringOrNull(lifecycle.OwnerID, state.Object.Owner)
	call.State.SetRevision(state.Revision())
	call.Private, _ = json.Marshal(storedPrivate{privateVersion, state.Object.WithoutManifest().Encode(), state}) // Plain values always encode.
}
