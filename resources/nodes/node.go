package nodes

import (
	"cmp"
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/node"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

// NewNode makes farrier_node.
func NewNode() resource.Resource { return &nodeResource{} }

type nodeResource struct{ tfresource.Configured }

var (
	_ resource.ResourceWithValidateConfig = (*nodeResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*nodeResource)(nil)
	_ resource.ResourceWithImportState    = (*nodeResource)(nil)
)

func (r *nodeResource) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[nodeModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[nodeModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	site := r.Site(diagnostics, prior.place(), next.place())
	if next != nil {
		site.Update = forJoin(tfresource.Timeout(ctx, "update", next.Timeouts.Update))
	}
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		if prior == nil {
			return nil
		}
		missing := prior.observe(ctx, on)
		if !failure.Is(missing, failure.Gone) {
			return missing
		}
		needed, err := prior.stranded(ctx, site, on, next)
		if needed != nil {
			needed.plan(site, response)
		}
		return cmp.Or(err, missing)
	})
	if next == nil {
		return
	}
	// Every update leaves these open, because the node may be another by the time of the apply.
	if outlook.Unsettled || !request.Plan.Raw.Equal(request.State.Raw) {
		next.Resolved, next.UID = types.StringUnknown(), types.StringUnknown()
		next.OwnerID = types.StringUnknown()
		if prior != nil && !prior.OwnerID.IsNull() {
			next.OwnerID = prior.OwnerID
		}
	}
	diagnostics.Append(response.Plan.Set(ctx, next)...)
}

// Create never saves a node's uid beside an error. That state would be tainted, and the next apply would drain a node that was only slow.
func (r *nodeResource) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	diagnostics := &response.Diagnostics
	next := tfresource.Decode[nodeModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	limit := forJoin(tfresource.Timeout(ctx, "create", next.Timeouts.Create))
	next.drawOwnerID()
	mayHaveMarked := false
	created := r.Site(diagnostics, nil, &next.Place).Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		if err := next.await(ctx, on); err != nil || next.keeps() {
			return err
		}
		err := next.node().SetOwner(ctx, on.Client)
		_, refused := errors.AsType[*node.OwnedError](err)
		mayHaveMarked = !refused
		return err
	})
	if !created {
		next.UID = types.StringNull()
	}
	if created || mayHaveMarked {
		diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

func (r *nodeResource) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	diagnostics := &response.Diagnostics
	state := tfresource.Decode[nodeModel](ctx, request.State, diagnostics)
	if diagnostics.HasError() {
		return
	}
	// The id of an imported node has to be in the state before an update marks the node with it.
	state.drawOwnerID()
	observe := func(ctx context.Context, on *cluster.Cluster) error {
		if state.unfinished() {
			return nil
		}
		return state.observe(ctx, on)
	}
	if r.Site(diagnostics, &state.Place, &state.Place).Refresh(ctx, observe) == lifecycle.Gone {
		response.State.RemoveResource(ctx)
		return
	}
	diagnostics.Append(response.State.Set(ctx, state)...)
}

// Update waits only if the node is not the one in state. So a dead machine can be given force_after.
func (r *nodeResource) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[nodeModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[nodeModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	site := r.Site(diagnostics, &prior.Place, &next.Place)
	limit := forJoin(tfresource.Timeout(ctx, "update", next.Timeouts.Update))
	imported, problems := request.Private.GetKey(ctx, importedKey)
	diagnostics.Append(problems...)
	next.drawOwnerID()
	settled := site.Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		switch err := next.follow(ctx, site, on, prior); {
		case err != nil:
			return err
		case !next.keeps():
			return next.node().SetOwner(ctx, on.Client)
		case prior.keeps() || imported != nil:
			return nil // A mark is not this resource's work.
		}
		return next.node().RemoveOwner(ctx, on.Client)
	})
	if settled {
		diagnostics.Append(response.Private.SetKey(ctx, importedKey, nil)...)
		diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

func (r *nodeResource) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[nodeModel](ctx, request.State, diagnostics)
	if diagnostics.HasError() || prior.keeps() {
		return
	}
	limit, remove := prior.remove(ctx, diagnostics)
	r.Site(diagnostics, &prior.Place, nil).Destroy(ctx, limit, remove)
}

func (r *nodeResource) ImportState(ctx context.Context, request resource.ImportStateRequest, response *resource.ImportStateResponse) {
	diagnostics := &response.Diagnostics
	clusterName, name, err := lifecycle.SplitImportID(request.ID, "worker-01")
	if err != nil {
		lifecycle.Report(diagnostics, "Cannot import", err)
		return
	}
	var found node.Node
	find := func(ctx context.Context, on *cluster.Cluster) (err error) {
		found, err = node.Find(ctx, on.Client, name)
		return err
	}
	if !lifecycle.Visit(ctx, r.Run, clusterName, diagnostics, find, nil) {
		return
	}
	tfresource.SetImported(ctx, &response.State, diagnostics, map[string]any{
		lifecycle.Name: clusterName, "name": name, "uid": string(found.UID), "wait_for_ready": true, "on_destroy": drainNode,
		lifecycle.OwnerID: found.OwnerID,
	})
	diagnostics.Append(response.Private.SetKey(ctx, importedKey, []byte("true"))...)
}
