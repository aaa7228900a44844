package secrets

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/versioned"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

const (
	accountKey     = "account"
	accountVersion = 1
)

// providerState is the resource's private state.
type providerState struct {
	Version int              `json:"version"`
	Memory  harvester.Memory `json:"memory"`
	// NewBytes and Unsure are the last refresh's word on whether an apply will, or may, change the kubeconfig. The plan
	// goes by them and not by a look of its own, so that it is the same when Terraform plans again during the apply.
	NewBytes bool `json:"newBytes,omitempty"`
	Unsure   bool `json:"unsure,omitempty"`

	secret *apply.State
	// owner and formerOwner are those of a harvester.Order.
	owner, formerOwner string
}

// state gives the zero value for a resource that does not exist yet.
func (m *providerModel) state(ctx context.Context, from private, diagnostics *diag.Diagnostics) (state providerState) {
	if m == nil {
		return state
	}
	encoded, problems := from.GetKey(ctx, accountKey)
	diagnostics.Append(problems...)
	if err := versioned.DecodePrivate(encoded, &state, &state.Version, accountVersion); err != nil && encoded != nil {
		lifecycle.Report(diagnostics, "Cannot use the state", err)
	}
	state.secret = new(loadSecret(ctx, from, m.secret(""), m.SecretUID, diagnostics))
	state.owner = state.secret.Owner
	former := state.secret.FormerOwner
	if !run.IsDrawn(state.owner) {
		former = state.owner
	}
	state.formerOwner = harvester.FormerKey(former, m.GuestClusterName.ValueString())
	return state
}

func (s providerState) save(ctx context.Context, to private, diagnostics *diag.Diagnostics) {
	s.Version = accountVersion
	encoded, _ := json.Marshal(s) // Plain values always encode.
	diagnostics.Append(to.SetKey(ctx, accountKey, encoded)...)
	if s.secret != nil {
		diagnostics.Append(to.SetKey(ctx, secretKey, s.secret.Encode())...)
	}
}

func (m *providerModel) save(ctx context.Context, on sites, state providerState, to *tfsdk.State, hidden private) {
	diagnostics := on.harvester.Diagnostics
	m.ResolvedHarvester, m.ResolvedRancher = on.harvester.Next.Resolved, on.rancher.Next.Resolved
	m.Revision, m.PreviousTokenActive = types.StringValue(state.Memory.Revision), types.BoolValue(state.Memory.PreviousActive(m.order(nil, state)))
	m.OwnerID = types.StringValue(state.owner)
	m.SecretUID = tfresource.OrNull(ranchersecret.UID(state.secret))
	state.save(ctx, hidden, diagnostics)
	diagnostics.Append(to.Set(ctx, m)...)
}
