package secrets

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfharvester"
	"terraform-provider-farrier/internal/tfresource"
)

// The drift that is not Harvester's own.
const (
	secretDrift       = "secret"
	secretRecordDrift = "secret.record"
	clusterDrift      = "harvester_cluster"
)

// CloudProvider gives the maker of farrier_harvester_cloud_provider.
func CloudProvider() func() resource.Resource {
	keeper := &ranchersecret.Keeper{}
	return func() resource.Resource { return &cloudProvider{keeping{keeper: keeper}} }
}

type cloudProvider struct{ keeping }

var (
	_ resource.ResourceWithModifyPlan  = (*cloudProvider)(nil)
	_ resource.ResourceWithImportState = (*cloudProvider)(nil)
)

// sites are the resource's two clusters in one step of its life.
type sites struct{ harvester, rancher *lifecycle.Site }

func (r *cloudProvider) sites(diagnostics *diag.Diagnostics, prior, next *providerModel) sites {
	on := sites{r.Site(diagnostics, nil, nil), r.Site(diagnostics, nil, nil)}
	on.harvester.Prior, on.rancher.Prior = prior.places()
	on.harvester.Next, on.rancher.Next = next.places()
	return on
}

func deliveryIn(seen apply.Observation) harvester.Delivery {
	return harvester.Delivery{
		Text:   kube.SecretData(seen.Live)[harvester.CredentialKey],
		Edited: slices.Contains(seen.Drift, "data."+harvester.CredentialKey),
	}
}

// Read never drops the resource: whichever half is gone, the other still needs repairing or destroying.
func (r *cloudProvider) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	diagnostics := &response.Diagnostics
	model := tfresource.Decode[providerModel](ctx, request.State, diagnostics)
	state := model.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	on := r.sites(diagnostics, model, model)
	state.NewBytes, state.Unsure = false, true
	delivered, drift, told := r.refreshSecret(ctx, on.rancher, &state)
	if told {
		drift = append(refreshAccount(ctx, on.harvester, model.order(nil, state), &state, delivered), drift...)
	}
	if model.Drift = tfresource.Drift(drift...); !diagnostics.HasError() {
		model.save(ctx, on, state, &response.State, response.Private)
	}
}

func (r *cloudProvider) refreshSecret(ctx context.Context, site *lifecycle.Site, state *providerState) (delivered harvester.Delivery, drift []string, told bool) {
	var seen apply.Observation
	switch site.Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		seen, err = r.readSecret(ctx, on, *state.secret, site.Diagnostics)
		return err
	}) {
	case lifecycle.Kept:
		return delivered, nil, false
	case lifecycle.Gone:
		return delivered, []string{secretDrift}, true
	}
	state.secret = &seen.State
	if seen.State.WriteOnly == nil {
		drift = append(drift, secretRecordDrift)
	}
	for _, path := range seen.Drift {
		drift = append(drift, secretDrift+"."+path)
	}
	return deliveryIn(seen), drift, true
}

func refreshAccount(ctx context.Context, site *lifecycle.Site, order harvester.Order, state *providerState, delivered harvester.Delivery) (drift []string) {
	var found harvester.Findings
	switch site.Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		found, err = harvester.On(on).Inspect(ctx, order, state.Memory, delivered)
		return err
	}) {
	case lifecycle.Kept:
		return nil
	case lifecycle.Gone:
		return []string{clusterDrift}
	}
	tfharvester.WarnOfDoubts(site.Diagnostics, fmt.Sprintf("guest cluster %q", order.Guest), found.Doubts)
	state.Memory, state.NewBytes, state.Unsure = found.Memory, found.NewBytes, found.Unsure
	return found.Drift
}

// Delete removes the Secret first. That fails if a create of this run has just found it in its way, and the account
// must then stay too.
func (r *cloudProvider) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[providerModel](ctx, request.State, diagnostics)
	state := prior.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	on, limit := r.sites(diagnostics, prior, nil), tfresource.Timeout(ctx, "delete", prior.Timeouts.Delete)
	deleted := on.rancher.Destroy(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		return r.keeper.Delete(ctx, on.Client, *state.secret)
	})
	if !deleted {
		return
	}
	on.harvester.Destroy(ctx, limit, func(ctx context.Context, on *cluster.Cluster) error {
		left, err := harvester.On(on).Release(ctx, prior.order(nil, state), state.Memory)
		tfresource.Warn(diagnostics, "Left on Harvester", left)
		return err
	})
}
