package manifest

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

func (resource) IdentityAttributes() []*tfprotov6.ResourceIdentitySchemaAttribute {
	return []*tfprotov6.ResourceIdentitySchemaAttribute{
		{Name: "api_version", Type: tftypes.String, RequiredForImport: true, Description: "The object's API version."},
		{Name: lifecycle.Cluster, Type: tftypes.String, RequiredForImport: true, Description: lifecycle.ClusterDescription},
		{Name: "kind", Type: tftypes.String, RequiredForImport: true, Description: "The object's kind."},
		{Name: "name", Type: tftypes.String, RequiredForImport: true, Description: "The object's name."},
		{Name: "namespace", Type: tftypes.String, OptionalForImport: true, Description: "The object's namespace, if it has one."},
	}
}

func (r resource) Import(ctx context.Context, id string, call *server.Call) {
	name, ref := lifecycle.FromIdentity(call.Identity)
	if id != "" {
		var err error
		if name, ref, err = lifecycle.ParseID(id); err != nil {
			lifecycle.Report(&call.Diagnostics, "Invalid import id", err)
			return
		}
	}
	r.ImportFrom(ctx, call, name, func(ctx context.Context, on *cluster.Cluster) (state, error) {
		seen, err := apply.Import(ctx, on.Client, ref)
		return state{object: seen.State, live: seen.Live, current: seen.Current}, err
	})
	if ref.IsSecret() && !call.Diagnostics.HasError() {
		call.Diagnostics.AddWarning("Secret imported without its data",
			fmt.Sprintf("The data of %s stays in the cluster, and out of the state. To manage a key, set it in manifest_wo.", ref))
	}
}
