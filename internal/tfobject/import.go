package tfobject

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
)

// IdentityAttributes implements tfraw.Identified.
func (*Lifecycle) IdentityAttributes() []*tfprotov6.ResourceIdentitySchemaAttribute {
	return []*tfprotov6.ResourceIdentitySchemaAttribute{
		{Name: "api_version", Type: tftypes.String, RequiredForImport: true, Description: "The object's API version."},
		{Name: "cluster", Type: tftypes.String, RequiredForImport: true, Description: tfcluster.Description},
		{Name: "kind", Type: tftypes.String, RequiredForImport: true, Description: "The object's kind."},
		{Name: "name", Type: tftypes.String, RequiredForImport: true, Description: "The object's name."},
		{Name: "namespace", Type: tftypes.String, OptionalForImport: true, Description: "The object's namespace, if it has one."},
	}
}

func identityOf(cluster string, ref kube.Ref) map[string]string {
	return map[string]string{"cluster": cluster, "api_version": ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name}
}

// FromIdentity gives the cluster and the object that an identity names.
func FromIdentity(identity map[string]string) (cluster string, ref kube.Ref) {
	return identity["cluster"], kube.Ref{APIVersion: identity["api_version"], Kind: identity["kind"], Namespace: identity["namespace"], Name: identity["name"]}
}

// ImportObject fills the state of an import.
func (l *Lifecycle) ImportObject(ctx context.Context, call *tfraw.Call, name string, ref kube.Ref) {
	tfcluster.Visit(ctx, call.Fleet, name, &call.Diagnostics, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := object.Import(ctx, on.Client, ref)
		if err != nil {
			return err
		}
		call.State.SetString(tfcluster.Name, name)
		call.State.SetString(tfcluster.Resolved, string(on.Binding))
		l.Form.Show(call.State, seen.Current)
		return l.save(call, seen.State, seen.Live, nil)
	}, nil)
}

// Inherit completes the state of a moved block. Its cluster stays null, and so its identity, until the next apply.
func Inherit(call *tfraw.Call, state object.State) { call.Private = state.Encode() }
