package nodes

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	kubetypes "k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/node"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

type nodeModel struct {
	lifecycle.Place
	Name         types.String   `tfsdk:"name"`
	WaitForReady types.Bool     `tfsdk:"wait_for_ready"`
	Triggers     types.Map      `tfsdk:"triggers"`
	OnDestroy    types.String   `tfsdk:"on_destroy"`
	ForceAfter   types.String   `tfsdk:"force_after"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`
	UID          types.String   `tfsdk:"uid"`
	OwnerID      types.String   `tfsdk:"owner_id"`
}

func (m *nodeModel) place() *lifecycle.Place {
	if m == nil {
		return nil
	}
	return &m.Place
}

func (m *nodeModel) node() node.Node {
	return node.Node{Name: m.Name.ValueString(), UID: kubetypes.UID(m.UID.ValueString()), OwnerID: m.OwnerID.ValueString()}
}

func (m *nodeModel) await(ctx context.Context, on *cluster.Cluster) error {
	joined, err := node.Await(ctx, on.Client, m.Name.ValueString(), m.WaitForReady.ValueBool())
	m.UID = types.StringValue(string(joined.UID))
	return err
}

// keeps reports whether the resource only waits for its node. It then marks nothing, so any number may.
func (m *nodeModel) keeps() bool { return m.OnDestroy.ValueString() == keepNode }

// unfinished reports whether this is what a failed create has saved: an owner id that a node may bear, and no node.
func (m *nodeModel) unfinished() bool { return m.UID.IsNull() }

// drawOwnerID gives the resource an owner id if it has none.
func (m *nodeModel) drawOwnerID() {
	if m.OwnerID.ValueString() == "" {
		m.OwnerID = types.StringValue(run.NewOwnerID())
	}
}

func (m *nodeModel) observe(ctx context.Context, on *cluster.Cluster) error {
	return m.node().CheckExists(ctx, on.Client)
}

// stranded gives the replacement that it takes to go to the cluster on, which does not have the node, or nil.
func (m *nodeModel) stranded(ctx context.Context, site *lifecycle.Site, on *cluster.Cluster, next *nodeModel) (*replacement, error) {
	if m.keeps() || next.keeps() {
		return nil, nil
	}
	strands, err := site.Strands(ctx, on, m.observe)
	if !strands {
		return nil, err
	}
	return move(site, "Node "+m.Name.ValueString()), nil
}

// follow finds the node of an update: the one in the state, or else the one that joins a rebuilt cluster.
func (m *nodeModel) follow(ctx context.Context, site *lifecycle.Site, on *cluster.Cluster, prior *nodeModel) error {
	if err := prior.observe(ctx, on); !failure.Is(err, failure.Gone) {
		m.UID = prior.UID
		return err
	}
	needed, err := prior.stranded(ctx, site, on, m)
	if err != nil {
		return err
	}
	if needed != nil {
		return needed
	}
	return m.await(ctx, on)
}

// remove gives the work that takes the node out of its cluster, as on_destroy says, and the time for it.
func (m *nodeModel) remove(ctx context.Context, diagnostics *diag.Diagnostics) (lifecycle.Timeout, lifecycle.Work) {
	limit := tfresource.Timeout(ctx, "delete", m.Timeouts.Delete)
	forceAfter, set := duration(m.ForceAfter)
	limit.Default = lifecycle.DefaultTimeout + forceAfter
	if !set {
		forceAfter = node.Never
	}
	return limit, func(ctx context.Context, on *cluster.Cluster) error {
		n := m.node()
		if m.unfinished() {
			return n.RemoveOwner(ctx, on.Client)
		}
		others, err := n.HasOtherOwner(ctx, on.Client)
		if err != nil {
			return err
		}
		if others {
			diagnostics.AddWarning("Node has another owner", fmt.Sprintf("Node %s of cluster %q belongs to another farrier_node now, so it was left as it is.", n.Name, on.Name()))
			return nil
		}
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
