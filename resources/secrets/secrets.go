// Package secrets holds the resources that hand a secret to rancher2_cluster_v2 by reference: farrier_rancher_secret
// and farrier_harvester_cloud_provider.
package secrets

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

const secretKey = "secret"

// keeping is embedded by both types. The framework makes a resource for each call, so the keeper is shared.
type keeping struct {
	tfresource.Configured
	keeper *ranchersecret.Keeper
}

// planNewSecret checks at plan what would stop a new Secret. A taken name only warns, since the run may free it. It
// gives the Secret that has the name, if one does. The state is nil in the plan of a create.
func planNewSecret(ctx context.Context, on *cluster.Cluster, state *apply.State, secret ranchersecret.Secret, diagnostics *diag.Diagnostics) (*ranchersecret.TakenError, error) {
	if err := ranchersecret.Require(ctx, on.Client, secret.Namespace); err != nil {
		return nil, err
	}
	_, err := ranchersecret.Vacant(ctx, on.Client, secret)
	taken, ok := errors.AsType[*ranchersecret.TakenError](err)
	if !ok {
		return nil, err
	}
	// The plan of a create does not know the instance that it replaces, whose Secret this may be.
	mayBeReplaced := state == nil && taken.Owner != ""
	if !mayBeReplaced {
		diagnostics.AddWarning("Secret already exists", "Unless it is gone by then, apply will fail on "+strings.TrimSuffix(taken.Error(), ".")+".")
	}
	return taken, nil
}

// readSecret is the keeper's Look for a refresh, which explains a Secret that is there and yet counts as gone.
func (k *keeping) readSecret(ctx context.Context, on *cluster.Cluster, state apply.State, diagnostics *diag.Diagnostics) (apply.Observation, error) {
	seen, err := k.keeper.Look(ctx, on.Client, state)
	if disowned, ok := errors.AsType[*apply.DisownedError](err); ok {
		diagnostics.AddWarning("Secret has another owner", "On "+disowned.Error()+".")
	}
	return seen, err
}

// private is the framework's private state, whose type it does not export.
type private interface {
	GetKey(context.Context, string) ([]byte, diag.Diagnostics)
	SetKey(context.Context, string, []byte) diag.Diagnostics
}

// loadSecret gives the Secret's state, which Terraform withholds from the destroy of a tainted resource.
func loadSecret(ctx context.Context, from private, secret ranchersecret.Secret, uid types.String, diagnostics *diag.Diagnostics) apply.State {
	encoded, problems := from.GetKey(ctx, secretKey)
	if diagnostics.Append(problems...); encoded == nil {
		return secret.Recover(uid.ValueString())
	}
	state, err := apply.DecodeState(encoded)
	if err != nil {
		lifecycle.Report(diagnostics, "Cannot use the state", err)
	}
	if state.Owner == "" {
		state.Owner = secret.Recover("").Owner // 0.2.0 gave an import none.
	}
	return state
}

// plannedOwner gives the owner_id of an update. A state of 0.2.0 has none until it is refreshed or written.
func plannedOwner(prior types.String) types.String {
	if prior.IsNull() {
		return types.StringUnknown()
	}
	return prior
}
