package lifecycle

import (
	"context"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/server"
)

// ImportWith fills the state of an import with what find gives. The state must have the arguments that name its clusters.
func (r Resource[State, Spec, Plan]) ImportWith(call *server.Call, find func(*Step) (State, error)) {
	step := newStep(call, r.options)
	state, err := find(step)
	if err == nil {
		step.encodeClusters()
		err = r.adapter.EncodeState(step, state)
	}
	Report(&step.Diagnostics, "Cannot read from the cluster", err)
}

// ImportFrom is ImportWith for a type with one cluster.
func (r Resource[State, Spec, Plan]) ImportFrom(ctx context.Context, call *server.Call, name string, find func(context.Context, *cluster.Cluster) (State, error)) {
	call.State.SetString(Cluster, name)
	r.ImportWith(call, func(step *Step) (state State, err error) {
		on, err := step.Scope.Resolve(ctx)
		if err != nil {
			return state, err
		}
		return find(ctx, on)
	})
}

// Identify sets the identity of a resource whose State has its cluster.
func Identify(call *server.Call, ref kube.Ref) {
	call.Identity = map[string]string{
		Cluster: call.State.String(Cluster), "api_version": ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name,
	}
}

// FromIdentity gives the cluster and the object that an identity names.
func FromIdentity(identity map[string]string) (cluster string, ref kube.Ref) {
	return identity[Cluster], kube.Ref{APIVersion: identity["api_version"], Kind: identity["kind"], Namespace: identity["namespace"], Name: identity["name"]}
}
