package manifest

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/tfobject"
)

func (resource) IdentityAttributes() []*tfprotov6.ResourceIdentitySchemaAttribute {
	return []*tfprotov6.ResourceIdentitySchemaAttribute{
		{Name: "api_version", Type: tftypes.String, RequiredForImport: true, Description: "The object's API version."},
		{Name: lifecycle.Name, Type: tftypes.String, RequiredForImport: true, Description: lifecycle.Description},
		{Name: "kind", Type: tftypes.String, RequiredForImport: true, Description: "The object's kind."},
		{Name: "name", Type: tftypes.String, RequiredForImport: true, Description: "The object's name."},
		{Name: "namespace", Type: tftypes.String, OptionalForImport: true, Description: "The object's namespace, if it has one."},
	}
}

func (r resource) Import(ctx context.Context, id string, call *server.Call) {
	cluster, ref := tfobject.FromIdentity(call.Identity)
	if id != "" {
		var err error
		if cluster, ref, err = tfobject.ParseID(id); err != nil {
			lifecycle.Report(&call.Diagnostics, "Invalid import id", err)
			return
		}
	}
	r.ImportObject(ctx, call, cluster, ref)
	if ref.IsSecret() && !call.Diagnostics.HasError() {
		call.Diagnostics.AddWarning("Secret imported without its data",
			fmt.Sprintf("The data of %s stays in the cluster, and out of the state. To manage a key, set it in manifest_wo.", ref))
	}
}
