package nodes

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kubeadm"
	"terraform-provider-farrier/internal/tfcluster"
)

// NewKubeadmToken makes farrier_kubeadm_token.
func NewKubeadmToken() resource.Resource { return &tokenResource{} }

type tokenResource struct{ configured }

var (
	_ resource.ResourceWithValidateConfig = (*tokenResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*tokenResource)(nil)
)

// stale reports whether the token has to be written although the other arguments are as before.
func (m *tokenModel) stale(ctx context.Context, on *cluster.Cluster, token types.String) (bool, error) {
	drift, err := m.grant().Drift(ctx, on.Client)
	if err != nil || len(drift) > 0 || len(m.Drift.Elements()) > 0 {
		return true, err
	}
	if !m.Version.IsNull() {
		return false, nil
	}
	parsed, err := kubeadm.ParseToken(token.ValueString())
	if err != nil {
		return true, nil //nolint:nilerr // It is unknown, since validation refuses a malformed one.
	}
	same, err := m.grant().Is(ctx, on.Client, parsed)
	return !same, err
}

// write makes the token valid, and revokes the one that it succeeds.
func (m *tokenModel) write(ctx context.Context, on *cluster.Cluster, token types.String, previous kubeadm.Grant) error {
	parsed, err := kubeadm.ParseToken(token.ValueString())
	if err != nil {
		return fmt.Errorf("token_wo is malformed: %w", err)
	}
	ttl, _ := duration(m.TTL)
	grant, err := kubeadm.MakeValid(ctx, on.Client, parsed, ttl, previous)
	if err != nil {
		return err
	}
	m.setGrant(grant, rand.Text())
	if previous.ID == "" || previous.ID == grant.ID {
		return nil
	}
	return previous.Revoke(ctx, on.Client)
}

func (m *tokenModel) revoke(ctx context.Context, on *cluster.Cluster) error {
	return m.grant().Revoke(ctx, on.Client)
}

func (r *tokenResource) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	var prior, next *tokenModel
	var token types.String
	response.Diagnostics.Append(request.State.Get(ctx, &prior)...)
	if response.Diagnostics.Append(request.Plan.Get(ctx, &next)...); response.Diagnostics.HasError() {
		return
	}
	site := r.site(&response.Diagnostics, nil, nil)
	if prior != nil {
		site.Prior = &prior.Place
	}
	if next != nil {
		site.Next, site.Update = &next.Place, timeout(ctx, "update", next.Timeouts.Update)
		site.Update.Default = joinTimeout
		response.Diagnostics.Append(request.Config.GetAttribute(ctx, tokenPath, &token)...)
	}

	var stale, same bool
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		if prior == nil {
			return nil
		}
		discovery, err := kubeadm.ObserveDiscovery(ctx, on.Client)
		if err != nil {
			return err
		}
		if same = prior.describes(discovery); !same {
			if site.Elsewhere(on) {
				site.WarnOfMove("The token " + prior.TokenID.ValueString())
			}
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
		next.setDrift()
	}
	response.Diagnostics.Append(response.Plan.Set(ctx, next)...)
}

func (r *tokenResource) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var next tokenModel
	var token types.String
	response.Diagnostics.Append(request.Config.GetAttribute(ctx, tokenPath, &token)...)
	if response.Diagnostics.Append(request.Plan.Get(ctx, &next)...); response.Diagnostics.HasError() {
		return
	}
	limit := timeout(ctx, "create", next.Timeouts.Create)
	limit.Default = joinTimeout
	if r.site(&response.Diagnostics, nil, &next.Place).Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		discovery, err := kubeadm.Discover(ctx, on.Client)
		if err != nil {
			return err
		}
		next.setDiscovery(discovery)
		return next.write(ctx, on, token, kubeadm.Grant{})
	}) {
		response.Diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

// Read never drops a token whose Secret is gone: that is expiry or drift, and a new resource would have an unknown hash.
func (r *tokenResource) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	var state tokenModel
	if response.Diagnostics.Append(request.State.Get(ctx, &state)...); response.Diagnostics.HasError() {
		return
	}
	if r.site(&response.Diagnostics, &state.Place, &state.Place).Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		drift, err := state.grant().Drift(ctx, on.Client)
		if err != nil {
			return err
		}
		state.setDrift(drift...)
		return nil
	}) == tfcluster.Gone {
		response.State.RemoveResource(ctx)
		return
	}
	response.Diagnostics.Append(response.State.Set(ctx, state)...)
}

func (r *tokenResource) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	var prior, next tokenModel
	var token types.String
	response.Diagnostics.Append(request.Config.GetAttribute(ctx, tokenPath, &token)...)
	response.Diagnostics.Append(request.State.Get(ctx, &prior)...)
	if response.Diagnostics.Append(request.Plan.Get(ctx, &next)...); response.Diagnostics.HasError() {
		return
	}
	site := r.site(&response.Diagnostics, &prior.Place, &next.Place)
	limit := timeout(ctx, "update", next.Timeouts.Update)
	limit.Default = joinTimeout
	settled := site.Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		discovery, err := kubeadm.Discover(ctx, on.Client)
		if err != nil {
			return err
		}
		if next.CACertHash.IsUnknown() {
			next.setDiscovery(discovery)
		}
		stale, err := prior.stale(ctx, on, token)
		if err != nil {
			return err
		}

		if stale || !prior.describes(discovery) || !next.Version.Equal(prior.Version) || !next.TTL.Equal(prior.TTL) || !next.Triggers.Equal(prior.Triggers) {
			return next.write(ctx, on, token, prior.grant())
		}
		next.setGrant(prior.grant(), prior.Revision.ValueString())
		return nil
	})
	if settled && !next.UID.Equal(prior.UID) {
		settled = site.Leave(ctx, timeout(ctx, "delete", next.Timeouts.Delete), prior.revoke)
	}
	if settled {
		response.Diagnostics.Append(response.State.Set(ctx, next)...)
	}
}

func (r *tokenResource) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	var prior tokenModel
	if response.Diagnostics.Append(request.State.Get(ctx, &prior)...); response.Diagnostics.HasError() {
		return
	}
	r.site(&response.Diagnostics, &prior.Place, nil).Destroy(ctx, timeout(ctx, "delete", prior.Timeouts.Delete), prior.revoke)
}
