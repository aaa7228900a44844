package ranchercluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/task/ranchercluster"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// Import takes rancher2's id, NAMESPACE/NAME, which may follow cluster=NAME for another rancher_cluster than local.
func (r resource) Import(ctx context.Context, id string, call *server.Call) {
	local, namespace, name, ok := toImport(id, call.Identity)
	if !ok {
		call.Diagnostics.AddError("Cannot import", fmt.Sprintf("The import id %q is not of the form [cluster=local,]NAMESPACE/NAME, as in fleet-default/prod.", id))
		return
	}
	call.State.SetString(rancherCluster, local)
	r.ImportWith(call, func(step *lifecycle.Step) (ranchercluster.State, error) {
		on, err := step.Scope.Resolve(ctx)
		if err != nil {
			return ranchercluster.State{}, err
		}
		return ranchercluster.Import(ctx, on.Client, namespace, name)
	})
}

// toImport gives what an id, or else an identity, names.
func toImport(id string, identity map[string]string) (local, namespace, name string, ok bool) {
	if id == "" {
		local, namespace = cmp.Or(identity[rancherCluster], ranchersecret.DefaultCluster), cmp.Or(identity[fleetNamespace], ranchersecret.DefaultNamespace)
		return local, namespace, identity["name"], identity["name"] != ""
	}
	local, rest, err := lifecycle.SplitImportID(id, "")
	if err != nil {
		local, rest = ranchersecret.DefaultCluster, strings.TrimSpace(id)
	}
	namespace, name, ok = lifecycle.SplitName(rest)
	return local, namespace, name, ok
}

// Move takes over a rancher2_cluster_v2. The state names no rancher_cluster until its first apply, so the configuration
// decides which that is.
func (resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	if source.Type != "rancher2_cluster_v2" {
		return false
	}
	stored, err := tfschema.ParseState(source.State.JSON)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot move", err)
		return true
	}
	upgradeSelectorConfigs(stored)
	state, err := ranchercluster.Move(stored.Of(rancher.Cluster()))
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot move", err)
		return true
	}
	encodeState(call, state)
	timeouts, _ := json.Marshal(stored[tfschema.TimeoutsName]) // It was decoded from JSON.
	call.State.Load(server.Stored{tfschema.TimeoutsName: timeouts})
	warnOfTokens(call, state.Object.Ref.Name, stored)
	return true
}

// upgradeSelectorConfigs reads version 0 of rancher2's schema, in which each config is a map and not YAML.
func upgradeSelectorConfigs(stored map[string]any) {
	for _, block := range schema.Entries(stored["rke_config"]) {
		for _, entry := range schema.Entries(schema.Get(block, "machine_selector_config")) {
			if config, isMap := schema.Get(entry, "config").(map[string]any); isMap {
				entry.(map[string]any)["config"], _ = document.EncodeYAML(config) // It was decoded from JSON.
			}
		}
	}
}

// warnOfTokens names the credentials that earlier versions of the state still hold.
func warnOfTokens(call *server.Call, cluster string, stored map[string]any) {
	var lines []string
	for _, name := range tokenNames(stored["kube_config"]) {
		lines = append(lines, fmt.Sprintf("- The token %q of its kube_config can do all that its user can. "+
			"Delete it in Rancher under Account & API Keys, or with DELETE /v3/tokens/%s.", name, url.PathEscape(name)))
	}
	if len(schema.Entries(stored["cluster_registration_token"])) > 0 {
		lines = append(lines, "- The registration token lets a node join. Rancher 2.15 replaces it within 30 days, and earlier releases never do.")
	}
	if lines != nil {
		call.Diagnostics.AddWarning("Old tokens are still valid: "+cluster,
			fmt.Sprintf("The moved state of cluster %q has no secret, but its earlier versions and backups do:\n%s", cluster, strings.Join(lines, "\n")))
	}
}

// tokenNames gives the part before the colon of each Rancher token in a kubeconfig, which is no secret.
func tokenNames(kubeconfig any) (names []string) {
	text, _ := kubeconfig.(string)
	parsed, _ := document.Decode(text) // One that cannot be read names no token.
	for _, user := range schema.Entries(schema.Get(parsed, "users")) {
		token, _ := schema.Get(user, "user", "token").(string)
		if name, _, found := strings.Cut(token, ":"); found && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
