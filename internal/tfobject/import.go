package tfobject

import (
	"context"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/tfcluster"
)

// Identify sets the identity of a resource whose State has its cluster.
func Identify(call *server.Call, ref kube.Ref) {
	call.Identity = map[string]string{
		tfcluster.Name: call.State.String(tfcluster.Name),
		"api_version":  ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name,
	}
}

// FromIdentity gives the cluster and the object that an identity names.
func FromIdentity(identity map[string]string) (cluster string, ref kube.Ref) {
	return identity[tfcluster.Name], kube.Ref{APIVersion: identity["api_version"], Kind: identity["kind"], Namespace: identity["namespace"], Name: identity["name"]}
}

// ImportObject fills the state of an import.
func (l Lifecycle) ImportObject(ctx context.Context, call *server.Call, name string, ref kube.Ref) {
	tfcluster.Visit(ctx, call.Fleet, name, &call.Diagnostics, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := apply.Import(ctx, on.Client, ref)
		if err != nil {
			return err
		}
		call.State.SetString(tfcluster.Name, name)
		call.State.SetString(tfcluster.Resolved, string(on.Binding))
		step := l.begin(call)
		step.record(seen.State, nil)
		return step.form.Import(seen)
	}, nil)
}
