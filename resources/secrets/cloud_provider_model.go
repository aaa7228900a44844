package secrets

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

const secretSuffix = "-harvester-cloud-provider"

type providerModel struct {
	CloudCredentialID  types.String   `tfsdk:"cloud_credential_id"`
	HarvesterCluster   types.String   `tfsdk:"harvester_cluster"`
	Namespace          types.String   `tfsdk:"namespace"`
	GuestClusterName   types.String   `tfsdk:"guest_cluster_name"`
	ServiceAccountName types.String   `tfsdk:"service_account_name"`
	Server             types.String   `tfsdk:"server"`
	RancherCluster     types.String   `tfsdk:"rancher_cluster"`
	SecretNamespace    types.String   `tfsdk:"secret_namespace"`
	SecretName         types.String   `tfsdk:"secret_name"`
	ChartClusterName   types.String   `tfsdk:"chart_cluster_name"`
	RotateWhenChanged  types.Map      `tfsdk:"rotate_when_changed"`
	KeepPreviousToken  types.Bool     `tfsdk:"keep_previous_token"`
	Timeouts           timeouts.Value `tfsdk:"timeouts"`

	OwnerID               types.String `tfsdk:"owner_id"`
	CloudProviderConfig   types.String `tfsdk:"cloud_provider_config"`
	MachineSelectorConfig types.String `tfsdk:"machine_selector_config"`
	ChartValues           types.String `tfsdk:"chart_values"`
	SecretUID             types.String `tfsdk:"secret_uid"`
	Revision              types.String `tfsdk:"revision"`
	PreviousTokenActive   types.Bool   `tfsdk:"previous_token_active"`
	Drift                 types.List   `tfsdk:"drift"`
	ResolvedHarvester     types.String `tfsdk:"resolved_harvester_cluster"`
	ResolvedRancher       types.String `tfsdk:"resolved_rancher_cluster"`
}

// places gives the resource's two clusters. A cloud credential's id resolves as a cluster's name does.
func (m *providerModel) places() (onHarvester, onRancher *lifecycle.Place) {
	if m == nil {
		return nil, nil
	}
	name := m.HarvesterCluster
	if !m.CloudCredentialID.IsNull() && (name.IsNull() || m.CloudCredentialID.IsUnknown()) {
		name = m.CloudCredentialID
	}
	return &lifecycle.Place{Cluster: name, Resolved: m.ResolvedHarvester}, &lifecycle.Place{Cluster: m.RancherCluster, Resolved: m.ResolvedRancher}
}

// order gives what the model wants of Harvester. The prior model may be nil.
func (m *providerModel) order(prior *providerModel, state providerState) harvester.Order {
	order := harvester.Order{
		Request: harvester.Request{
			Account: harvester.Account{Namespace: m.Namespace.ValueString(), Name: m.ServiceAccountName.ValueString()},
			Server:  m.Server.ValueString(),
		},
		Guest: m.GuestClusterName.ValueString(), KeepPrevious: m.KeepPreviousToken.ValueBool(),
	}
	order.Trigger, _ = tfresource.Entries(m.RotateWhenChanged)
	if prior != nil {
		before, _ := tfresource.Entries(prior.RotateWhenChanged)
		order.Rotate = !maps.Equal(before, order.Trigger)
	}
	order.Owner, order.FormerOwner = state.owner, state.formerOwner
	return order
}

// renamedFrom lists the attributes that are known to name another account or Secret than the prior model's.
func (m *providerModel) renamedFrom(prior *providerModel) (attributes []string) {
	compare := func(attribute string, was, now types.String) {
		if !now.IsUnknown() && !now.Equal(was) {
			attributes = append(attributes, attribute)
		}
	}
	compare("namespace", prior.Namespace, m.Namespace)
	compare("service_account_name", prior.ServiceAccountName, m.ServiceAccountName)
	compare("secret_namespace", prior.SecretNamespace, m.SecretNamespace)
	compare("secret_name", prior.SecretName, m.SecretName)
	return attributes
}

// secret gives what the model wants of Rancher.
func (m *providerModel) secret(kubeconfig string) ranchersecret.Secret {
	return ranchersecret.Secret{
		Namespace: m.SecretNamespace.ValueString(), Name: m.SecretName.ValueString(), Type: ranchersecret.DefaultType, Owner: m.OwnerID.ValueString(),
		AuthorizedClusters: []string{m.GuestClusterName.ValueString()}, Data: map[string]string{harvester.CredentialKey: kubeconfig},
	}
}

// derive fills in what follows from the arguments alone. It is known at plan, so rancher2_cluster_v2 shows no change
// when only the token does.
func (m *providerModel) derive(config *providerModel) {
	guest := m.GuestClusterName
	m.CloudProviderConfig, m.MachineSelectorConfig = types.StringUnknown(), types.StringUnknown()
	if config.ServiceAccountName.IsNull() {
		m.ServiceAccountName = guest
	}
	if config.SecretName.IsNull() {
		if m.SecretName = types.StringValue(guest.ValueString() + secretSuffix); guest.IsUnknown() {
			m.SecretName = guest
		}
	}
	if !m.SecretNamespace.IsUnknown() && !m.SecretName.IsUnknown() {
		reference := m.secret("").Reference()
		m.CloudProviderConfig, m.MachineSelectorConfig = types.StringValue(reference), types.StringValue(harvester.MachineSelectorConfig(reference))
	}
}
