package secrets

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

// prospect is what a plan has found out about one of the two clusters.
type prospect struct {
	lifecycle.Outlook
	// other says that what the resource made is not there, though the refresh did not say so: it is another cluster.
	other bool
	// moves says that it is still on the cluster that the resource is bound to, and that only a destroy removes it.
	moves bool
}

func (p prospect) inDoubt() bool { return p.other || p.Unsettled && !p.Seen }

func (r *cloudProvider) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[providerModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[providerModel](ctx, request.Plan, diagnostics)
	config := tfresource.Decode[providerModel](ctx, request.Config, diagnostics)
	state := prior.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	on := r.sites(diagnostics, prior, next)
	if next == nil {
		on.harvester.Foresee(ctx, nil)
		on.rancher.Foresee(ctx, nil)
		return
	}
	next.derive(config)
	limit := tfresource.Timeout(ctx, "update", next.Timeouts.Update)
	on.harvester.Update, on.rancher.Update = limit, limit
	chart := &chartLookup{prior: prior, next: next}
	secret := r.foreseeSecret(ctx, on.rancher, chart, state)
	account := foreseeAccount(ctx, on.harvester, chart, state)
	next.ResolvedHarvester, next.ResolvedRancher, next.Drift = on.harvester.Next.Resolved, on.rancher.Next.Resolved, tfresource.Drift()
	next.ChartValues = chart.plan(diagnostics)
	if prior == nil {
		diagnostics.Append(response.Plan.Set(ctx, next)...)
		return
	}

	next.OwnerID, next.SecretUID, next.Revision, next.PreviousTokenActive = prior.OwnerID, prior.SecretUID, prior.Revision, prior.PreviousTokenActive
	diagnostics.Append(response.Plan.Set(ctx, next)...)
	sameAccount := next.Namespace.Equal(prior.Namespace) && next.ServiceAccountName.Equal(prior.ServiceAccountName)
	replacing := next.renamedFrom(prior)
	if account.moves {
		replacing = append(replacing, "harvester_cluster", "cloud_credential_id")
	}
	if secret.moves {
		replacing = append(replacing, "rancher_cluster")
	}
	if len(replacing) > 0 && planReplacement(on.harvester, response, replacing...) {
		// Only an account that outlives the destroy gives the same kubeconfig again.
		warnOfRestart(diagnostics, prior.GuestClusterName.ValueString(), !sameAccount || account.moves)
		return
	}

	_, triggerKnown := tfresource.Entries(next.RotateWhenChanged)
	rotates := triggerKnown && state.Memory.Rotates(next.order(prior, state))
	changed := !response.Plan.Raw.Equal(request.State.Raw)
	if changed || account.other || secret.other || ranchersecret.AwaitsMark(state.secret) {
		same := sameAccount && next.GuestClusterName.Equal(prior.GuestClusterName) && next.Server.Equal(prior.Server)
		will := rotates || state.NewBytes || account.other
		unseen := state.Unsure || account.inDoubt() || secret.inDoubt()
		may := !same || !triggerKnown || unseen
		// Otherwise revision stays known, so that nothing which restarts pods on it is planned.
		if will || may {
			next.Revision = types.StringUnknown()
			warnOfRestart(diagnostics, prior.GuestClusterName.ValueString(), will)
		}
		next.OwnerID, next.SecretUID, next.PreviousTokenActive = plannedOwner(prior.OwnerID), types.StringUnknown(), types.BoolUnknown()
		diagnostics.Append(response.Plan.Set(ctx, next)...)
	}
	hasPrevious := rotates || prior.PreviousTokenActive.ValueBool() && !state.NewBytes
	// An account that the resource leaves takes its tokens along.
	stays := sameAccount && !account.other
	if hasPrevious && stays && next.KeepPreviousToken.ValueBool() {
		diagnostics.AddWarning("The previous token stays valid", fmt.Sprintf("The token that guest cluster %s had before its rotation is kept alive. "+
			"Once its cloud-provider and CSI pods have restarted, set keep_previous_token = false to revoke it. The next rotation does so too.", prior.GuestClusterName))
	}
}

const afterNewBytes = "Rancher then restarts RKE2 on every node, as the cluster's upgrade strategy says. " +
	"Afterwards, restart the guest's cloud-provider and CSI pods, which read the file only when they start."

func warnOfRestart(diagnostics *diag.Diagnostics, guest string, certain bool) {
	verb := "may"
	if certain {
		verb = "will"
	}
	diagnostics.AddWarning("The guest cluster's nodes "+verb+" restart", fmt.Sprintf("This apply %s change the Harvester kubeconfig of guest cluster %q. %s", verb, guest, afterNewBytes))
}

func (m *providerModel) drifted(path string) bool {
	return slices.ContainsFunc(m.Drift.Elements(), types.StringValue(path).Equal)
}

func foreseeAccount(ctx context.Context, site *lifecycle.Site, chart *chartLookup, state providerState) (found prospect) {
	found.Outlook = site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		if err := chart.askHarvester(ctx, on, site.Diagnostics); err != nil || chart.prior == nil {
			return err
		}
		order := chart.prior.order(nil, state)
		if found.other, err = harvester.On(on).Lacks(ctx, order.Account, state.Memory); err != nil {
			return err
		}
		found.moves, err = strandsAccount(ctx, site, on, order, state.Memory)
		return err
	})
	return found
}

func (r *cloudProvider) foreseeSecret(ctx context.Context, site *lifecycle.Site, chart *chartLookup, state providerState) (found prospect) {
	prior, next := chart.prior, chart.next
	found.Outlook = site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		if found.moves, err = r.strandsSecret(ctx, site, on, state.secret); err != nil {
			return err
		}
		if err := chart.askRancher(ctx, on); err != nil {
			return err
		}
		if prior != nil {
			_, err := r.keeper.Look(ctx, on.Client, *state.secret)
			found.other = failure.Is(err, failure.Gone) && !prior.drifted(secretDrift)
			stays := err == nil && next.CloudProviderConfig.Equal(prior.CloudProviderConfig)
			if stays || failure.Unless(err, failure.Gone) != nil {
				return err
			}
		}
		switch {
		case next.SecretNamespace.IsUnknown():
			return nil
		case next.SecretName.IsUnknown(), next.GuestClusterName.IsUnknown():
			return ranchersecret.Require(ctx, on.Client, next.SecretNamespace.ValueString())
		}
		taken, err := planNewSecret(ctx, on, state.secret, next.secret(""), site.Diagnostics)
		// A marked Secret is that of a tainted instance or of an old address, whose destroy takes the account along.
		marked := taken != nil && taken.Owner != ""
		if prior == nil && (marked || chart.guest.Exists) {
			warnOfRestart(site.Diagnostics, next.GuestClusterName.ValueString(), false)
		}
		return err
	})
	return found
}
