package secrets

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfcheck"
	"terraform-provider-farrier/internal/tfresource"
)

func defaulted(value, description string, validators []validator.String, modifiers ...planmodifier.String) schema.StringAttribute {
	return schema.StringAttribute{
		Optional: true, Computed: true, Default: stringdefault.StaticString(value), Validators: validators, PlanModifiers: modifiers,
		MarkdownDescription: fmt.Sprintf("%s Defaults to `%s`.", description, value),
	}
}

func timeoutsBlock(ctx context.Context) map[string]schema.Block {
	const limit = "A duration such as `30s`. Defaults to `10m`."
	return map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
		Create: true, CreateDescription: limit, Update: true, UpdateDescription: limit, Delete: true, DeleteDescription: limit,
	})}
}

func (*rancherSecret) Metadata(_ context.Context, request resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_rancher_secret"
}

func (*rancherSecret) Schema(ctx context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	replace := stringplanmodifier.RequiresReplace()
	attributes := lifecycle.WithAttributes(map[string]schema.Attribute{
		"name": schema.StringAttribute{
			Required: true, Validators: tfcheck.Name, PlanModifiers: []planmodifier.String{replace},
			MarkdownDescription: "The Secret's name. An existing Secret of that name is refused; import it instead.",
		},
		"namespace": defaulted(ranchersecret.DefaultNamespace, "The namespace of the clusters that use it.", tfcheck.Namespace, replace),
		"type":      defaulted(ranchersecret.DefaultType, "The Secret's type. Where it fixes the keys, the plan checks them.", tfcheck.NotEmpty, replace),
		"data_wo": schema.MapAttribute{
			Required: true, WriteOnly: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "The content, as plain text by key. It is never stored, and is written whenever the Secret differs from it.",
		},
		"data_wo_version": schema.StringAttribute{
			Optional: true, Validators: tfcheck.NotEmpty,
			MarkdownDescription: "Set this if `data_wo` has a new value on every run. It is then written only when this changes, or on drift.",
		},
		"authorized_clusters": schema.SetAttribute{
			Optional: true, ElementType: types.StringType, Validators: []validator.Set{setvalidator.ValueStringsAre(tfcheck.Name...)},
			MarkdownDescription: "The names of the `rancher2_cluster_v2` that may use the Secret. Sets both of Rancher's authorization annotations.",
		},
		"labels":      schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "The Secret's labels."},
		"annotations": schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "The Secret's other annotations."},

		lifecycle.OwnerID: tfresource.Result(lifecycle.OwnerIDDescription),

		"uid":       tfresource.Result("The Secret's uid."),
		"reference": tfresource.Result("`secret://NAMESPACE:NAME`, as `cloud-provider-config` takes it."),
		"revision":  tfresource.Result("Changes with each write of `data_wo`."),
		"drift":     schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The paths that someone changed, never their values. Empty after an apply."},
	})
	attributes[lifecycle.Name] = defaulted(ranchersecret.DefaultCluster, "Rancher's own cluster. "+lifecycle.Description, tfcheck.NotEmpty)
	response.Schema = schema.Schema{
		MarkdownDescription: "A Secret in Rancher's own cluster, with write-only content, for `rancher2_cluster_v2` to refer to. " +
			"The rancher2 provider has no write-only argument, so this is how a secret reaches it and stays out of state.",
		Attributes: attributes, Blocks: timeoutsBlock(ctx),
	}
}

func (*rancherSecret) ValidateConfig(ctx context.Context, request resource.ValidateConfigRequest, response *resource.ValidateConfigResponse) {
	config := tfresource.Decode[secretModel](ctx, request.Config, &response.Diagnostics)
	if response.Diagnostics.HasError() {
		return
	}
	if err := ranchersecret.CheckType(config.Type.ValueString()); err != nil {
		response.Diagnostics.AddAttributeError(path.Root("type"), "Invalid type", err.Error()+".")
	}
	var keys []string
	for key, value := range config.Data.Elements() {
		if !value.IsNull() {
			keys = append(keys, key)
		}
	}
	// An error on data_wo would quote its lines, and with them any value that is written out there.
	if err := ranchersecret.CheckKeys(config.Type.ValueString(), keys); err != nil && !config.Data.IsUnknown() && !config.Data.IsNull() {
		response.Diagnostics.AddAttributeError(path.Root("name"), "Invalid keys in data_wo", err.Error()+".")
	}
	for _, name := range ranchersecret.AuthorizationAnnotations {
		if _, set := config.Annotations.Elements()[name]; set {
			response.Diagnostics.AddAttributeError(path.Root("annotations"), "Reserved annotation", fmt.Sprintf("Set authorized_clusters in place of %s.", name))
		}
	}
}
