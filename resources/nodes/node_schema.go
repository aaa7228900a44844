package nodes

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfcheck"
	"terraform-provider-farrier/internal/tfresource"
)

// The values of on_destroy.
const (
	drainNode  = "drain"
	deleteNode = "delete"
	keepNode   = "keep"
)

// importedKey marks private state from an import until the first update.
const importedKey = "imported"

func (*nodeResource) Metadata(_ context.Context, request resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_node"
}

func (*nodeResource) Schema(ctx context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	const replaces = "A change replaces the resource, except right after an import."
	response.Schema = schema.Schema{
		MarkdownDescription: "A machine's membership of a cluster. Create waits for the node to join; destroy cordons, drains and deletes it.",
		Attributes: lifecycle.WithAttributes(map[string]schema.Attribute{
			"name": schema.StringAttribute{
				Required: true, MarkdownDescription: "The node's name, usually the machine's host name. A change replaces the resource.",
				PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
			},
			"wait_for_ready": schema.BoolAttribute{
				Optional: true, Computed: true, Default: booldefault.StaticBool(true),
				MarkdownDescription: "Whether create waits for the node to be Ready (default), or only to register.",
			},
			"triggers": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Give the machine's id here, and the node is drained before the machine is replaced. " + replaces,
				PlanModifiers:       []planmodifier.Map{mapplanmodifier.RequiresReplaceIf(unlessImported, replaces, replaces)},
			},
			"on_destroy": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(drainNode),
				MarkdownDescription: "`drain` (default) evicts the pods and deletes the node, `delete` only deletes it, and `keep` leaves it alone. " +
					"A destroy uses the value that was last applied.",
				Validators: []validator.String{stringvalidator.OneOf(drainNode, deleteNode, keepNode)},
			},
			"force_after": schema.StringAttribute{
				Optional: true, Validators: tfcheck.Duration("force_after", 0),
				MarkdownDescription: "For a machine that is dead: a duration after which a drain deletes the remaining pods at once, " +
					"whatever their disruption budgets say. A destroy uses the value that was last applied.",
			},
			lifecycle.OwnerID: tfresource.Result("The random id that marks the Node as this resource's to drain and delete, unless `on_destroy` is `keep`."),
			"uid":             tfresource.Result("The uid of the Node. A later one of the same name is never drained in its place."),
		}),
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long to wait for the node; `20m` unless set.",
			Update: true, UpdateDescription: "How long to wait for the node on a cluster that was rebuilt; `20m` unless set.",
			Delete: true, DeleteDescription: "How long the drain may take; `10m` more than `force_after` unless set.",
		})},
	}
}

// unlessImported spares an imported node the drain that its first triggers would cause.
func unlessImported(ctx context.Context, request planmodifier.MapRequest, response *mapplanmodifier.RequiresReplaceIfFuncResponse) {
	imported, diagnostics := request.Private.GetKey(ctx, importedKey)
	response.Diagnostics.Append(diagnostics...)
	response.RequiresReplace = imported == nil
}

func (*nodeResource) ValidateConfig(ctx context.Context, request resource.ValidateConfigRequest, response *resource.ValidateConfigResponse) {
	config := tfresource.Decode[nodeModel](ctx, request.Config, &response.Diagnostics)
	if response.Diagnostics.HasError() {
		return
	}
	if name := config.Name; !name.IsNull() && !name.IsUnknown() && len(validation.IsDNS1123Subdomain(name.ValueString())) > 0 {
		response.Diagnostics.AddAttributeError(path.Root("name"), "Invalid node name",
			fmt.Sprintf("No node can join as %s: a name has only lower-case letters, digits, dashes and dots. The kubelet puts its host name in lower case.", name))
	}
	forceAfter, forced := duration(config.ForceAfter)
	if limit := tfresource.Timeout(ctx, "delete", config.Timeouts.Delete).Given; forced && limit > 0 && limit <= forceAfter {
		response.Diagnostics.AddAttributeError(path.Root("force_after"), "force_after would never be reached",
			fmt.Sprintf("The destroy times out after %s. Make force_after shorter than timeouts.delete.", limit))
	}
}
