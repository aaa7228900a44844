package datasources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

type clusters struct{}

func (clusters) Schema() *tfprotov6.Schema {
	text := tftypes.String
	byName := server.Computed("clusters", nil, "The clusters by name, `local` included, except those being deleted. Two of one name are an error.")
	byName.NestedType = &tfprotov6.SchemaObject{Nesting: tfprotov6.SchemaObjectNestingModeMap, Attributes: []*tfprotov6.SchemaAttribute{
		server.Computed("id", text, "Rancher's id, such as `c-m-abc`, which `cluster` takes."),
		server.Computed("name", text, "The name that Rancher shows."),
		server.Computed("labels", tftypes.Map{ElementType: text}, "The cluster's labels."),
		server.Computed("state", text, "Rancher's summary, such as `active` or `updating`."),
		server.Computed("connected", tftypes.Bool, "Whether its agent is connected. Filtering a `for_each` on this would destroy resources during an outage."),
		server.Computed("provider", text, "The distribution, such as `rke2`, `k3s` or `harvester`."),
		server.Computed("kubernetes_version", text, "The API server's version. Empty until the cluster has been up."),
		server.Computed("fleet_workspace", text, "The Fleet workspace, such as `fleet-default`."),
	}}
	return server.Schema("The clusters that Rancher shows the provider's user, for `for_each`. It asks only Rancher, and holds no credential.",
		[]*tfprotov6.SchemaAttribute{server.Optional("label_selector", text, "A selector as kubectl takes it, such as `tier=edge,region in (eu,us)`."), byName})
}

func (clusters) Validate(context.Context, *server.Call) {}

func (clusters) Read(ctx context.Context, call *server.Call) {
	selector, err := labels.Parse(call.Config.String("label_selector"))
	if err != nil {
		call.Diagnostics.AddAttributeError(path.Root("label_selector"), "Invalid label_selector", fmt.Sprintf("It is not a selector such as \"tier=edge\": %v.", err))
		return
	}
	var found map[string]rancher.Cluster
	client, err := call.Run.Clusters.Rancher(ctx)
	if err == nil {
		found, err = client.Clusters(ctx, selector)
	}
	if failure.Is(err, failure.Unreachable) {
		// when_unreachable is no remedy here: an empty list would destroy every resource of a for_each.
		err = failure.New(failure.Refused, "%w", err)
	}
	lifecycle.Report(&call.Diagnostics, "Cannot list Rancher's clusters", err)

	kind := call.State.Type("clusters").(tftypes.Map)
	byName := map[string]tftypes.Value{}
	for name, one := range found {
		byName[name] = tftypes.NewValue(kind.ElementType, map[string]tftypes.Value{
			"id": tfvalue.FromGo(one.ID), "name": tfvalue.FromGo(name), "labels": tfvalue.FromStringMap(one.Labels),
			"state": tfvalue.FromGo(one.State), "connected": tfvalue.FromGo(one.Connected()), "provider": tfvalue.FromGo(one.Provider),
			"kubernetes_version": tfvalue.FromGo(one.Version.GitVersion), "fleet_workspace": tfvalue.FromGo(one.FleetWorkspaceName),
		})
	}
	call.State.Set("clusters", tftypes.NewValue(kind, byName))
}
