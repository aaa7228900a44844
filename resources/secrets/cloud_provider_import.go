package secrets

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

const importForm = "NAMESPACE/GUEST_CLUSTER_NAME[,secret=NAMESPACE/NAME][,rancher_cluster=NAME]"

type providerID struct{ harvester, namespace, guest, rancher, secretNamespace, secretName string }

func parseProviderID(text string) (providerID, error) {
	name, rest, err := lifecycle.SplitImportID(text, importForm)
	if err != nil {
		return providerID{}, err
	}
	id, parts := providerID{harvester: name, rancher: ranchersecret.DefaultCluster, secretNamespace: ranchersecret.DefaultNamespace}, strings.Split(rest, ",")
	var valid bool
	id.namespace, id.guest, valid = splitName(parts[0])
	id.secretName = id.guest + secretSuffix
	for _, part := range parts[1:] {
		ok := false
		switch key, value, _ := strings.Cut(strings.TrimSpace(part), "="); key {
		case "secret":
			id.secretNamespace, id.secretName, ok = splitName(value)
		case "rancher_cluster":
			id.rancher, ok = value, value != ""
		}
		valid = valid && ok
	}
	if !valid {
		return providerID{}, fmt.Errorf("the import id %q is not of the form cluster=NAME,%s", text, importForm)
	}
	return id, nil
}

// ImportState starts from the Secret, whose token says which account it is for.
func (r *cloudProvider) ImportState(ctx context.Context, request resource.ImportStateRequest, response *resource.ImportStateResponse) {
	diagnostics := &response.Diagnostics
	id, err := parseProviderID(request.ID)
	if err != nil {
		lifecycle.Report(diagnostics, "Cannot import", err)
		return
	}
	state := providerState{Memory: harvester.Memory{Imported: true}}
	var credential harvester.Credential
	var account harvester.Account
	var server string
	var guest harvester.Guest
	readSecret := func(ctx context.Context, on *cluster.Cluster) error {
		secret, seen, err := ranchersecret.Import(ctx, on.Client, id.secretNamespace, id.secretName)
		if err != nil {
			return err
		}
		state.secret = &seen.State
		if others := slices.DeleteFunc(secret.AuthorizedClusters, func(name string) bool { return name == id.guest }); len(others) > 0 {
			diagnostics.AddWarning("Other clusters will lose this Secret", fmt.Sprintf("%s is authorized for %s, and the next apply authorizes it for %s alone. "+
				"Rancher then stops updating the others' nodes. Check the name in the import id, or give them Secrets of their own first.",
				secret.Ref(), strings.Join(others, ", "), id.guest))
		}
		if credential, err = harvester.ParseCredential(deliveryIn(seen).Text); err != nil {
			return fmt.Errorf("cluster %q: the key %s of %s: %w", on.Name(), harvester.CredentialKey, secret.Ref(), err)
		}
		if account = credential.Account(); account.Namespace != id.namespace {
			return fmt.Errorf("cluster %q: %s holds no token of a service account in the namespace %s; check the import id",
				on.Name(), secret.Ref(), id.namespace)
		}
		guest, err = harvester.FindGuest(ctx, on.Client, id.guest, id.secretNamespace, ranchersecret.DefaultNamespace)
		return err
	}
	readServer := func(ctx context.Context, on *cluster.Cluster) (err error) {
		server, err = harvester.On(on).Override(ctx, credential)
		return err
	}
	if !lifecycle.Visit(ctx, r.Run, id.rancher, diagnostics, readSecret, nil) || !lifecycle.Visit(ctx, r.Run, id.harvester, diagnostics, readServer, nil) {
		return
	}

	route := "harvester_cluster"
	if rancher.IsCloudCredentialID(id.harvester) {
		route = "cloud_credential_id"
	}
	tfresource.SetImported(ctx, &response.State, diagnostics, map[string]any{
		route: id.harvester, "namespace": id.namespace, "guest_cluster_name": id.guest, "service_account_name": account.Name, "server": tfresource.OrNull(server),
		"rancher_cluster": id.rancher, "secret_namespace": id.secretNamespace, "secret_name": id.secretName, "keep_previous_token": true,
	})
	model := tfresource.Decode[providerModel](ctx, response.State, diagnostics)
	if diagnostics.HasError() {
		return
	}
	model.derive(model)
	if !guest.Hidden { // Otherwise the plan, which has the configuration, settles it.
		model.ChartValues = chartValues(guest.ClusterName)
	}
	model.Revision = types.StringValue("")
	diagnostics.Append(response.State.Set(ctx, model)...)
	state.save(ctx, response.Private, diagnostics)
}
