package ephemeral

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/ephemeral/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/rancher"
	tfschema "terraform-provider-farrier/internal/tf/schema"
)

const registrationTimeout = 2 * time.Minute

type clusterRegistration struct{ configured }

// NewClusterRegistration makes farrier_cluster_registration.
func NewClusterRegistration() ephemeral.EphemeralResource {
	return &clusterRegistration{configured{typeName: "farrier_cluster_registration"}}
}

type clusterRegistrationModel struct {
	Cluster         string            `tfsdk:"cluster"`
	Roles           []string          `tfsdk:"roles"`
	Labels          map[string]string `tfsdk:"labels"`
	Taints          []string          `tfsdk:"taints"`
	NodeName        types.String      `tfsdk:"node_name"`
	Address         types.String      `tfsdk:"address"`
	InternalAddress types.String      `tfsdk:"internal_address"`
	After           types.Dynamic     `tfsdk:"after"`
	Timeouts        timeouts.Value    `tfsdk:"timeouts"`

	NodeCommand                types.String `tfsdk:"node_command"`
	InsecureNodeCommand        types.String `tfsdk:"insecure_node_command"`
	WindowsNodeCommand         types.String `tfsdk:"windows_node_command"`
	InsecureWindowsNodeCommand types.String `tfsdk:"insecure_windows_node_command"`
	Command                    types.String `tfsdk:"command"`
	InsecureCommand            types.String `tfsdk:"insecure_command"`
	ManifestURL                types.String `tfsdk:"manifest_url"`
	Token                      types.String `tfsdk:"token"`
}

func (*clusterRegistration) Schema(ctx context.Context, _ ephemeral.SchemaRequest, response *ephemeral.SchemaResponse) {
	scriptSafe := tfschema.Check(rancher.CheckValue)
	value := func(description string) schema.Attribute {
		return schema.StringAttribute{Optional: true, Validators: []validator.String{scriptSafe}, MarkdownDescription: description}
	}
	const unverified = " It does not verify Rancher's certificate when it downloads."
	response.Schema = schema.Schema{
		MarkdownDescription: "The commands that join a machine to a Rancher cluster or import a cluster, for provisioners and write-only arguments. " +
			"They are given as soon as Rancher has them, before any node exists. The token is the cluster's own, so it outlives the run.",
		Attributes: map[string]schema.Attribute{
			"cluster": schema.StringAttribute{Required: true, MarkdownDescription: "A Rancher cluster's name or id."},
			"roles": schema.SetAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:          []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(stringvalidator.OneOf(rancher.Roles...))},
				MarkdownDescription: "Any of `etcd`, `controlplane` and `worker`. A Linux node needs at least one; a Windows node is always a worker.",
			},
			"labels": schema.MapAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:          []validator.Map{mapvalidator.NoNullValues(), mapvalidator.KeysAre(scriptSafe), mapvalidator.ValueStringsAre(scriptSafe)},
				MarkdownDescription: "The node's labels.",
			},
			"taints": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(tfschema.Check(rancher.CheckTaint))},
				MarkdownDescription: "The node's taints, each `key=value:Effect` or `key:Effect`.",
			},
			"node_name":        value("The node's name. Defaults to its host name."),
			"address":          value("The node's public address, or the name of its interface."),
			"internal_address": value("The node's private address, or the name of its interface."),
			"after":            afterAttribute(),

			"node_command":                  secretResult("The command that joins a Linux machine, quoted for a POSIX shell."),
			"insecure_node_command":         secretResult("As `node_command`." + unverified),
			"windows_node_command":          secretResult("The command that joins a Windows machine, quoted for PowerShell."),
			"insecure_windows_node_command": secretResult("As `windows_node_command`." + unverified),
			"command":                       secretResult("The `kubectl` command that imports a cluster."),
			"insecure_command":              secretResult("As `command`." + unverified),
			"manifest_url":                  secretResult("The URL of the agent's manifest, which holds the token."),
			"token":                         secretResult("The registration token."),
		},
		Blocks: map[string]schema.Block{
			"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{OpenDescription: "How long to wait for a new cluster's token. Defaults to `2m`."}),
		},
	}
}

func (c *clusterRegistration) Open(ctx context.Context, request ephemeral.OpenRequest, response *ephemeral.OpenResponse) {
	var model clusterRegistrationModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &model)...); response.Diagnostics.HasError() {
		return
	}
	node := rancher.Node{
		Roles: model.Roles, Labels: model.Labels, Taints: model.Taints,
		Name: model.NodeName.ValueString(), Address: model.Address.ValueString(), InternalAddress: model.InternalAddress.ValueString(),
	}
	for _, warning := range node.Warnings() {
		response.Diagnostics.AddWarning("The node will not start", warning)
	}
	limited, cancel := openContext(ctx, model.Timeouts, registrationTimeout, response)
	defer cancel()

	var registration rancher.Registration
	client, managed, err := c.run.Clusters.InRancher(limited, model.Cluster)
	if err == nil {
		registration, err = client.Registration(limited, managed)
	}
	switch {
	case failure.Is(err, failure.Unknown):
		model.set(rancher.Registration{
			Token: placeholder, ManifestURL: placeholderURL, Command: placeholderCommand, InsecureCommand: placeholderCommand,
			NodeCommand: placeholderCommand, InsecureNodeCommand: placeholderCommand,
			WindowsNodeCommand: placeholderCommand, InsecureWindowsNodeCommand: placeholderCommand,
		})
	case err != nil:
		reportUnopened(response, "Cannot read the registration", err)
		return
	default:
		model.set(registration.ForNode(node))
	}
	response.Diagnostics.Append(response.Result.Set(ctx, &model)...)
}

func (m *clusterRegistrationModel) set(r rancher.Registration) {
	m.Token, m.ManifestURL = types.StringValue(r.Token), types.StringValue(r.ManifestURL)
	m.Command, m.InsecureCommand = types.StringValue(r.Command), types.StringValue(r.InsecureCommand)
	m.NodeCommand, m.InsecureNodeCommand = types.StringValue(r.NodeCommand), types.StringValue(r.InsecureNodeCommand)
	m.WindowsNodeCommand, m.InsecureWindowsNodeCommand = types.StringValue(r.WindowsNodeCommand), types.StringValue(r.InsecureWindowsNodeCommand)
}
