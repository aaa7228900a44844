package nodes

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	kubetypes "k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/node"
	"terraform-provider-farrier/internal/tfcluster"
)

// joinTimeout covers a machine's boot, its packages and its images.
const joinTimeout = 20 * time.Minute

// NewNode makes farrier_node.
func NewNode() resource.Resource { return &nodeResource{} }

type nodeResource struct{ configured }

var (
	_ resource.ResourceWithValidateConfig = (*nodeResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*nodeResource)(nil)
	_ resource.ResourceWithImportState    = (*nodeResource)(nil)
)

func (m *nodeModel) node() node.Node {
	return node.Node{Name: m.Name.ValueString(), UID: kubetypes.UID(m.UID.ValueString())}
}

func (m *nodeModel) await(ctx context.Context, on *cluster.Cluster) error {
	joined, err := node.Await(ctx, on.Client, m.Name.ValueString(), m.WaitForReady.ValueBool())
	m.UID = types.StringValue(string(joined.UID))
	return err
}

// remove gives the work that takes n out of its cluster, as m's on_destroy says, and the time for it.
func (m *nodeModel) remove(ctx context.Context, n node.Node, diagnostics *diag.Diagnostics) (tfcluster.Timeout, tfcluster.Work) {
	limit := timeout(ctx, "delete", m.Timeouts.Delete)
	forceAfter, set := duration(m.ForceAfter)
	limit.Default = tfcluster.DefaultTimeout + forceAfter
	if !set {
		forceAfter = node.Never
	}
	return limit, func(ctx context.Context, on *cluster.Cluster) error {
		if m.OnDestroy.ValueString() == drainNode {
			forced, err := n.Drain(ctx, on.Client, forceAfter)
			if err != nil {
				return err
			}
			if len(forced) > 0 {
				diagnostics.AddWarning("Pods deleted by force", fmt.Sprintf("Node %s of cluster %q was not drained within force_after, so these pods were deleted: %s.",
					n.Name, on.Name(), strings.Join(forced, ", ")))
			}
		}
		return n.Delete(ctx, on.Client)
	}
}

func (r *nodeResource) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	var prior, next *nodeModel
	response.Diagnostics.Append(request.State.Get(ctx, &prior)...)
	response.Diagnostics.Append(request.Plan.Get(ctx, &next)...)
	if response.Diagnostics.HasError() {
		return
	}
	site := r.site(&response.Diagnostics, nil, nil)
	if prior != nil {
		site.Prior = &prior.Place
	}
	if next != nil {
		site.Next, site.Update = &next.Place, timeout(ctx, "update", next.Timeouts.Update)
		site.Update.Default = joinTimeout
	}
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		if prior == nil {
			return nil
		}
		err := prior.node().Observe(ctx, on.Client)
		if failure.Is(err, failure.Gone) && site.Elsewhere(on) && prior.OnDestroy.ValueString() != keepNode {
			site.WarnOfMove("Node " + prior.Name.ValueString())
		}
		return err
	})
	if next == nil {
		return
	}
	// Every update leaves these open, because the node may be another by the time of the apply.
	if outlook.Unsettled || !request.Plan.Raw.Equal(request.State.Raw) {
		next.Resolved, next.UID = types.StringUnknown(), types.StringUnknown()
	}
	response.Diagnostics.Append(response.Plan.Set(ctx, next)...)
}

// Create saves no state until the node is there. State with an error would be tainted, and the next apply would drain a node that was only slow.
func (r *nodeResource) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var next nodeModel
	if response.Diagnostics.Append(request.Plan.Get(ctx, &next)...); response.Diagnostics.HasError() {
		return
	}
	limit := timeout(ctx, "create", next.Timeouts.Create)
	limit.Default = joinTimeout
	if r.site(&response.Diagnostics, nil, &next.Place).Write(ctx, limit, next.await) {
		response.Diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

func (r *nodeResource) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	var state nodeModel
	if response.Diagnostics.Append(request.State.Get(ctx, &state)...); response.Diagnostics.HasError() {
		return
	}
	observe := func(ctx context.Context, on *cluster.Cluster) error { return state.node().Observe(ctx, on.Client) }
	if r.site(&response.Diagnostics, &state.Place, &state.Place).Refresh(ctx, observe) == tfcluster.Gone {
		response.State.RemoveResource(ctx)
		return
	}
	response.Diagnostics.Append(response.State.Set(ctx, state)...)
}

// Update waits only if the node is not the one in state. So a dead machine can be given force_after.
func (r *nodeResource) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	var prior, next nodeModel
	response.Diagnostics.Append(request.State.Get(ctx, &prior)...)
	if response.Diagnostics.Append(request.Plan.Get(ctx, &next)...); response.Diagnostics.HasError() {
		return
	}
	site := r.site(&response.Diagnostics, &prior.Place, &next.Place)
	limit := timeout(ctx, "update", next.Timeouts.Update)
	limit.Default = joinTimeout
	settled := site.Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		if err := prior.node().Observe(ctx, on.Client); !failure.Is(err, failure.Gone) {
			next.UID = prior.UID
			return err
		}
		return next.await(ctx, on)
	})
	if settled && !next.UID.Equal(prior.UID) && next.OnDestroy.ValueString() != keepNode {
		limit, remove := next.remove(ctx, prior.node(), &response.Diagnostics)
		settled = site.Leave(ctx, limit, remove)
	}
	if settled {
		response.Diagnostics.Append(response.Private.SetKey(ctx, importedKey, nil)...)
		response.Diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

func (r *nodeResource) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	var prior nodeModel
	if response.Diagnostics.Append(request.State.Get(ctx, &prior)...); response.Diagnostics.HasError() || prior.OnDestroy.ValueString() == keepNode {
		return
	}
	limit, remove := prior.remove(ctx, prior.node(), &response.Diagnostics)
	r.site(&response.Diagnostics, &prior.Place, nil).Destroy(ctx, limit, remove)
}

func (r *nodeResource) ImportState(ctx context.Context, request resource.ImportStateRequest, response *resource.ImportStateResponse) {
	clusterName, name, err := tfcluster.SplitImportID(request.ID, "worker-01")
	if err != nil {
		tfcluster.Report(&response.Diagnostics, "Cannot import", err)
		return
	}
	var found node.Node
	find := func(ctx context.Context, on *cluster.Cluster) (err error) {
		found, err = node.Find(ctx, on.Client, name)
		return err
	}
	if !tfcluster.Visit(ctx, r.fleet, clusterName, &response.Diagnostics, find, nil) {
		return
	}
	for attribute, value := range map[string]any{
		tfcluster.Name: clusterName, "name": name, "uid": string(found.UID), "wait_for_ready": true, "on_destroy": drainNode,
	} {
		response.Diagnostics.Append(response.State.SetAttribute(ctx, path.Root(attribute), value)...)
	}
	response.Diagnostics.Append(response.Private.SetKey(ctx, importedKey, []byte("true"))...)
}
