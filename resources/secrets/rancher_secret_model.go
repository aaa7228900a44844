package secrets

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

type secretModel struct {
	lifecycle.Place
	Namespace          types.String   `tfsdk:"namespace"`
	Name               types.String   `tfsdk:"name"`
	Type               types.String   `tfsdk:"type"`
	Data               types.Map      `tfsdk:"data_wo"`
	DataVersion        types.String   `tfsdk:"data_wo_version"`
	AuthorizedClusters types.Set      `tfsdk:"authorized_clusters"`
	Labels             types.Map      `tfsdk:"labels"`
	Annotations        types.Map      `tfsdk:"annotations"`
	Timeouts           timeouts.Value `tfsdk:"timeouts"`

	OwnerID   types.String `tfsdk:"owner_id"`
	UID       types.String `tfsdk:"uid"`
	Reference types.String `tfsdk:"reference"`
	Revision  types.String `tfsdk:"revision"`
	Drift     types.List   `tfsdk:"drift"`
}

// secret gives what the model wants, with the data of dataIn.
func (m *secretModel) secret(data types.Map) ranchersecret.Secret {
	secret := ranchersecret.Secret{Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString(), Type: m.Type.ValueString(), Version: m.DataVersion.ValueString()}
	secret.Owner = m.OwnerID.ValueString()
	var whole [4]bool
	secret.Data, whole[0] = tfresource.Entries(data)
	secret.Labels, whole[1] = tfresource.Entries(m.Labels)
	secret.Annotations, whole[2] = tfresource.Entries(m.Annotations)
	secret.AuthorizedClusters, whole[3] = tfresource.Members(m.AuthorizedClusters)
	secret.Partial = slices.Contains(whole[:], false) || m.DataVersion.IsUnknown()
	return secret
}

func (m *secretModel) place() *lifecycle.Place {
	if m == nil {
		return nil
	}
	return &m.Place
}

// state gives the engine's state of a resource, or nil if there is none yet.
func (m *secretModel) state(ctx context.Context, from private, diagnostics *diag.Diagnostics) *apply.State {
	if m == nil {
		return nil
	}
	return new(loadSecret(ctx, from, m.secret(m.Data), m.UID, diagnostics))
}

// dataIn reads data_wo, which only the configuration has. It is required, so only ignore_changes makes it null, and
// only for a plan.
func dataIn(ctx context.Context, config tfsdk.Config, diagnostics *diag.Diagnostics) (data types.Map) {
	diagnostics.Append(config.GetAttribute(ctx, path.Root("data_wo"), &data)...)
	return data
}

func (m *secretModel) save(ctx context.Context, state apply.State, to *tfsdk.State, hidden private, diagnostics *diag.Diagnostics) {
	m.UID, m.Revision, m.Data = types.StringValue(string(state.UID)), types.StringValue(state.Revision), types.MapNull(types.StringType)
	m.OwnerID = types.StringValue(state.Owner)
	diagnostics.Append(hidden.SetKey(ctx, secretKey, state.Encode())...)
	diagnostics.Append(to.Set(ctx, m)...)
}
