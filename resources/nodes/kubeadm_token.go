package nodes

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/kubeadm"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

// NewKubeadmToken makes farrier_kubeadm_token.
func NewKubeadmToken() resource.Resource { return &tokenResource{} }

type tokenResource struct{ tfresource.Configured }

var (
	_ resource.ResourceWithValidateConfig = (*tokenResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*tokenResource)(nil)
)

func (r *tokenResource) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[tokenModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[tokenModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	site := r.Site(diagnostics, prior.place(), next.place())
	if next != nil {
		site.Update = forJoin(tfresource.Timeout(ctx, "update", next.Timeouts.Update))
	}

	var stale, same bool
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		if prior == nil {
			return nil
		}
		token := tokenIn(ctx, request.Config, diagnostics)
		needed, err := prior.replacedBy(ctx, site, on, next, token)
		if err != nil {
			return err
		}
		if needed != nil {
			needed.plan(site, response)
		}
		discovery, err := kubeadm.DiscoverCached(ctx, on.Client)
		if err != nil {
			return err
		}
		if same = prior.describes(discovery); !same {
			return failure.New(failure.Gone, "the cluster is another")
		}
		stale, err = prior.stale(ctx, on, token)
		return err
	})
	if next == nil {
		return
	}
	if outlook.Unsettled || outlook.Seen && stale || !request.Plan.Raw.Equal(request.State.Raw) {
		unknown := types.StringUnknown()
		next.Resolved, next.TokenID, next.UID, next.ExpiresAt, next.Revision = unknown, unknown, unknown, unknown, unknown
		next.CACertHash, next.Endpoint = unknown, unknown
		if prior != nil && (same || !outlook.Unsettled) {
			// These go into cloud-init, where an unknown value replaces every machine.
			next.CACertHash, next.Endpoint = prior.CACertHash, prior.Endpoint
		}
		if prior != nil {
			next.OwnerID, next.HolderID = prior.HolderID, prior.HolderID
		}
		next.Drift = tfresource.Drift()
	}
	diagnostics.Append(response.Plan.Set(ctx, next)...)
}

// Create saves a token that may be valid after a failure too. That state is tainted, so the next apply revokes it first.
func (r *tokenResource) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	diagnostics := &response.Diagnostics
	token := tokenIn(ctx, request.Config, diagnostics)
	next := tfresource.Decode[tokenModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	limit := forJoin(tfresource.Timeout(ctx, "create", next.Timeouts.Create))
	r.Site(diagnostics, nil, &next.Place).Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		discovery, err := kubeadm.Discover(ctx, on.Client)
		if err != nil {
			return err
		}
		next.setDiscovery(discovery)
		return next.write(ctx, on, token, kubeadm.IssuedToken{})
	})
	if next.TokenID.ValueString() != "" {
		diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

// Read never drops a token whose Secret is gone: that is expiry or drift, and a new resource would have an unknown hash.
func (r *tokenResource) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	diagnostics := &response.Diagnostics
	state := tfresource.Decode[tokenModel](ctx, request.State, diagnostics)
	if diagnostics.HasError() {
		return
	}
	if r.Site(diagnostics, &state.Place, &state.Place).Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		drift, err := state.grant().Drift(ctx, on.Client)
		if err != nil {
			return err
		}
		state.Drift, state.OwnerID = tfresource.Drift(drift...), state.HolderID
		return nil
	}) == lifecycle.Gone {
		response.State.RemoveResource(ctx)
		return
	}
	diagnostics.Append(response.State.Set(ctx, state)...)
}

func (r *tokenResource) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	diagnostics := &response.Diagnostics
	token := tokenIn(ctx, request.Config, diagnostics)
	prior := tfresource.Decode[tokenModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[tokenModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	site := r.Site(diagnostics, &prior.Place, &next.Place)
	limit := forJoin(tfresource.Timeout(ctx, "update", next.Timeouts.Update))
	settled := site.Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		discovery, err := kubeadm.Discover(ctx, on.Client)
		if err != nil {
			return err
		}
		needed, err := prior.replacedBy(ctx, site, on, next, token)
		if err != nil {
			return err
		}
		if needed != nil {
			return needed
		}
		if next.CACertHash.IsUnknown() {
			next.setDiscovery(discovery)
		}
		stale, err := prior.stale(ctx, on, token)
		if err != nil {
			return err
		}

		// A cluster that only advertises itself otherwise still has the token.
		rebuilt := !prior.describes(discovery) && prior.find(ctx, on) != nil
		if stale || rebuilt || prior.renews(next) {
			return next.write(ctx, on, token, prior.grant())
		}
		next.setGrant(prior.grant(), prior.Revision.ValueString())
		return nil
	})
	if settled {
		diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

func (r *tokenResource) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[tokenModel](ctx, request.State, diagnostics)
	if diagnostics.HasError() {
		return
	}
	r.Site(diagnostics, &prior.Place, nil).Destroy(ctx, tfresource.Timeout(ctx, "delete", prior.Timeouts.Delete), prior.revoke)
}
