package tfobject

import (
	"context"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// Identify sets the identity of a resource whose State has its cluster.
func Identify(call *server.Call, ref kube.Ref) {
	call.Identity = map[string]string{
		lifecycle.Name: call.State.String(lifecycle.Name),
		"api_version":  ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name,
	}
}

// FromIdentity gives the cluster and the object that an identity names.
func FromIdentity(identity map[string]string) (cluster string, ref kube.Ref) {
	return identity[lifecycle.Name], kube.Ref{APIVersion: identity["api_version"], Kind: identity["kind"], Namespace: identity["namespace"], Name: identity["name"]}
}

// ImportObject fills the state of an import.
func (l Lifecycle) ImportObject(ctx context.Context, call *server.Call, name string, ref kube.Ref) {
	lifecycle.Visit(ctx, call.Run, name, &call.Diagnostics, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := apply.Import(ctx, on.Client, ref)
		if err != nil {
			return err
		}
		call.State.SetString(lifecycle.Name, name)
		call.State.SetString(lifecycle.Resolved, string(on.ID))
		step := l.begin(call)
		step.record(seen.State, nil)
		return step.form.Import(seen)
	}, nil)
}
