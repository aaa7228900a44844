package harvester

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/task/cloudprovider"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

const importForm = "NAMESPACE/GUEST_CLUSTER_NAME[,secret=NAMESPACE/NAME][,rancher_cluster=NAME]"

type providerID struct{ harvester, namespace, guest, rancher, secretNamespace, secretName string }

func parseProviderID(text string) (providerID, error) {
	name, rest, err := lifecycle.SplitImportID(text, importForm)
	if err != nil {
		return providerID{}, err
	}
	id := providerID{harvester: name, rancher: ranchersecret.DefaultCluster, secretNamespace: ranchersecret.DefaultNamespace}
	parts := strings.Split(rest, ",")
	var valid bool
	id.namespace, id.guest, valid = lifecycle.SplitName(parts[0])
	id.secretName = id.guest + cloudprovider.SecretSuffix
	for _, part := range parts[1:] {
		ok := false
		key, value, _ := strings.Cut(strings.TrimSpace(part), "=")
		switch key {
		case "secret":
			id.secretNamespace, id.secretName, ok = lifecycle.SplitName(value)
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

func (r resource) Import(ctx context.Context, text string, call *server.Call) {
	id, err := parseProviderID(text)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot import", err)
		return
	}
	argument := "harvester_cluster"
	if rancher.IsCloudCredentialID(id.harvester) {
		argument = "cloud_credential_id"
	}
	call.State.SetString(argument, id.harvester)
	call.State.SetString("namespace", id.namespace)
	call.State.SetString("guest_cluster_name", id.guest)
	call.State.SetString("rancher_cluster", id.rancher)
	call.State.SetString("secret_namespace", id.secretNamespace)
	call.State.SetString("secret_name", id.secretName)
	call.State.SetBool("keep_previous_token", true)
	r.ImportWith(call, func(step *lifecycle.Step) (cloudprovider.State, error) {
		state, err := clusters(step).Import(ctx, decode(call.State))
		call.State.SetString("service_account_name", state.Spec.Account.Name)
		call.State.SetStringOrNull("server", state.Spec.Server)
		return state, err
	})
}
