package cloudcredential

import (
	"context"
	"fmt"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/access"
	"terraform-provider-farrier/internal/task/object"
)

// Plan tells what Write would do, and writes nothing. The state is nil for a create. Whether a token must be renewed is
// for Read to find.
func Plan(ctx context.Context, in *scope.Scope, client *kube.Client, state *State, spec Spec) (change.Kind, error) {
	if err := spec.refuseLeasedTokens(in.Run, client); err != nil {
		return change.None, err
	}
	if state == nil {
		if err := requirePermissions(ctx, client); err != nil {
			return change.Update, err
		}
		return change.Update, planHarvester(ctx, in, spec, "")
	}
	if spec.Harvester == "" {
		own := appliedAnnotations(state.Secret.Applied, kube.CreatorAnnotation)
		plan, err := object.Plan(ctx, in, client, &state.Secret, spec.secret(state.Secret.Ref, own))
		// The id stays, so a Secret that has to be made again needs no more than an update.
		return min(plan.Change, change.Update), err
	}

	seen, err := apply.Read(ctx, client, state.Secret)
	if err != nil {
		return change.Update, failure.Unless(err, failure.Gone)
	}
	if spec.Harvester != state.Harvester || state.IsInherited {
		return change.Update, planHarvester(ctx, in, spec, kube.SecretData(seen.Live)[HarvesterDriver+keyInfix+clusterIDField])
	}
	if len(seen.Drift) > 0 {
		return change.Update, nil
	}
	return change.None, nil
}

// refuseLeasedTokens keeps a credential from being dead by the time that Rancher uses it.
func (s Spec) refuseLeasedTokens(current *run.Run, client *kube.Client) error {
	for field, value := range s.WriteOnly {
		if access.HasLeasedToken(current, value) {
			return fmt.Errorf("cluster %q: %s of the cloud credential %q has an ephemeral resource's token, which is revoked when this run ends. "+
				"For Harvester, set harvester_cluster in place of driver and config_wo, which makes a token that lasts", client.Name(), field, s.Name)
		}
	}
	return nil
}

// requirePermissions asks for what a companion in the same namespace needs, which covers the credential too.
func requirePermissions(ctx context.Context, client *kube.Client) error {
	return record.Store{Client: client}.Require(ctx, kube.CloudCredentialNamespace)
}

// planHarvester looks the Harvester cluster up. held is the id of the one that the credential is for so far, if any.
func planHarvester(ctx context.Context, in *scope.Scope, spec Spec, held string) error {
	if spec.Harvester == "" {
		return nil
	}
	_, harvester, err := in.Run.Clusters.InRancher(ctx, spec.Harvester)
	switch {
	case failure.Is(err, failure.Gone):
		// This very run may import it.
		in.Warn("Harvester cluster not found", failure.Sentence(err)+" Unless it is there by then, apply fails.")
		return nil
	case err == nil && held != "" && held != harvester.ID:
		in.Warn("The credential will be for another cluster", fmt.Sprintf("The cloud credential %q gets a kubeconfig for %s in place of the one for %s. "+
			"Rancher can then no longer delete the machines that it has made with this credential.", spec.Name, harvester.ID, held))
	}
	return err
}
