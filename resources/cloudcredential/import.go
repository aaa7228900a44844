package cloudcredential

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"terraform-provider-farrier/internal/task/cloudcredential"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// Import takes the credential's id, after cluster=NAME and a comma if Rancher's own cluster has another name than local.
func (r resource) Import(ctx context.Context, text string, call *server.Call) {
	name, id, err := lifecycle.SplitImportID(text, "")
	if err != nil {
		name, id = ranchersecret.DefaultCluster, strings.TrimSpace(text)
	}
	ref, err := cloudcredential.ParseID(id)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot import", err)
		return
	}
	call.State.SetString("rancher_cluster", name)
	r.ImportWith(call, func(step *lifecycle.Step) (state, error) {
		on, err := step.Scope.Resolve(ctx)
		if err != nil {
			return state{}, err
		}
		found, imported, err := cloudcredential.Import(ctx, step.Scope, on.Client, ref)
		encodeArguments(call.State, found)
		return imported, err
	})
}

// rancher2State is what a move needs of a rancher2_cloud_credential.
type rancher2State struct {
	ID, Name, Description, Driver string
	Labels, Annotations           map[string]string

	Harvester []struct {
		ClusterID   string `json:"cluster_id"`
		ClusterType string `json:"cluster_type"`
		Kubeconfig  string `json:"kubeconfig_content"`
	} `json:"harvester_credential_config"`
}

// Move leaves rancher_cluster null until the next apply, since only the configuration says what it is.
func (resource) Move(_ context.Context, source server.Source, call *server.Call) bool {
	if source.Type != "rancher2_cloud_credential" {
		return false
	}
	var from rancher2State
	decodeErr := json.Unmarshal(source.State.JSON, &from)
	ref, err := cloudcredential.ParseID(from.ID)
	if decodeErr != nil || from.Driver == "" {
		err = cmp.Or(err, errors.New("its state names no driver; import it instead"))
	}
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot move this "+source.Type, err)
		return true
	}
	found := spec{
		Name: from.Name, Description: from.Description, Driver: from.Driver,
		Labels: object.UsersKeys(from.Labels), Annotations: object.UsersKeys(from.Annotations),
	}
	var kubeconfig string
	for _, harvester := range from.Harvester {
		if strings.EqualFold(harvester.ClusterType, "imported") {
			found.Harvester, kubeconfig = harvester.ClusterID, harvester.Kubeconfig
		}
	}
	encodeArguments(call.State, found)
	encodeState(call, cloudcredential.Inherit(ref, "", found))
	call.Diagnostics.AddWarning(cloudcredential.StillValid, cloudcredential.DescribeOldSecret(from.ID, found, kubeconfig))
	return true
}

func encodeArguments(values *server.Values, found spec) {
	values.SetString("name", found.Name)
	values.SetString("driver", found.Driver)
	values.SetStringOrNull("description", found.Description)
	values.SetStringOrNull("harvester_cluster", found.Harvester)
	for name, entries := range map[string]map[string]string{"labels": found.Labels, "annotations": found.Annotations} {
		if len(entries) > 0 {
			values.Set(name, tfvalue.FromStringMap(entries))
		}
	}
}
