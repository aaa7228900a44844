package datasources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

type clusters struct{ run *run.Run }

// NewClusters makes farrier_clusters.
func NewClusters() datasource.DataSource { return &clusters{} }

type clustersModel struct {
	LabelSelector types.String            `tfsdk:"label_selector"`
	Clusters      map[string]clusterModel `tfsdk:"clusters"`
}

type clusterModel struct {
	ID                string            `tfsdk:"id"`
	Name              string            `tfsdk:"name"`
	Labels            map[string]string `tfsdk:"labels"`
	State             string            `tfsdk:"state"`
	Connected         bool              `tfsdk:"connected"`
	Provider          string            `tfsdk:"provider"`
	KubernetesVersion string            `tfsdk:"kubernetes_version"`
	FleetWorkspace    string            `tfsdk:"fleet_workspace"`
}

func (*clusters) Metadata(_ context.Context, _ datasource.MetadataRequest, response *datasource.MetadataResponse) {
	response.TypeName = "farrier_clusters"
}

func (*clusters) Schema(_ context.Context, _ datasource.SchemaRequest, response *datasource.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	response.Schema = schema.Schema{
		MarkdownDescription: "The clusters that Rancher shows the provider's user, for `for_each`. It asks only Rancher, and holds no credential.",
		Attributes: map[string]schema.Attribute{
			"label_selector": schema.StringAttribute{Optional: true, MarkdownDescription: "A selector as kubectl takes it, such as `tier=edge,region in (eu,us)`."},
			"clusters": schema.MapNestedAttribute{
				Computed:            true,
				MarkdownDescription: "The clusters by name, `local` included, except those being deleted. Two of one name are an error.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"id":                 text("Rancher's id, such as `c-m-abc`, which `cluster` takes."),
					"name":               text("The name that Rancher shows."),
					"labels":             schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The cluster's labels."},
					"state":              text("Rancher's summary, such as `active` or `updating`."),
					"connected":          schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether its agent is connected. Filtering a `for_each` on this would destroy resources during an outage."},
					"provider":           text("The distribution, such as `rke2`, `k3s` or `harvester`."),
					"kubernetes_version": text("The API server's version. Empty until the cluster has been up."),
					"fleet_workspace":    text("The Fleet workspace, such as `fleet-default`."),
				}},
			},
		},
	}
}

func (c *clusters) Configure(_ context.Context, request datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	c.run = lifecycle.RunOf(request.ProviderData)
}

func (c *clusters) Read(ctx context.Context, request datasource.ReadRequest, response *datasource.ReadResponse) {
	var model clustersModel
	if response.Diagnostics.Append(request.Config.Get(ctx, &model)...); response.Diagnostics.HasError() {
		return
	}
	selector, err := labels.Parse(model.LabelSelector.ValueString())
	if err != nil {
		response.Diagnostics.AddAttributeError(path.Root("label_selector"), "Invalid label_selector", fmt.Sprintf("It is not a selector such as \"tier=edge\": %v.", err))
		return
	}
	var found map[string]rancher.Cluster
	client, err := c.run.Clusters.Rancher(ctx)
	if err == nil {
		found, err = client.Clusters(ctx, selector)
	}
	if failure.Is(err, failure.Unreachable) {
		// when_unreachable is no remedy here: an empty list would destroy every resource of a for_each.
		err = failure.New(failure.Refused, "%w", err)
	}
	if err != nil {
		lifecycle.Report(&response.Diagnostics, "Cannot list Rancher's clusters", err)
		return
	}

	model.Clusters = map[string]clusterModel{}
	for name, one := range found {
		if one.Labels == nil {
			one.Labels = map[string]string{}
		}
		model.Clusters[name] = clusterModel{
			ID: one.ID, Name: name, Labels: one.Labels, State: one.State, Connected: one.Connected(),
			Provider: one.Provider, KubernetesVersion: one.Version.GitVersion, FleetWorkspace: one.FleetWorkspaceName,
		}
	}
	response.Diagnostics.Append(response.State.Set(ctx, &model)...)
}
