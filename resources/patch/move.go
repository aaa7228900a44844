package patch

import (
	"cmp"
	"context"
	"encoding/json"

	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfpatch"
	"terraform-provider-farrier/internal/tfraw"
)

// movable are hashicorp/kubernetes' patch-like resources, each with its core kind if it does not store one.
var movable = map[string]string{
	"kubernetes_labels": "", "kubernetes_annotations": "", "kubernetes_env": "",
	"kubernetes_node_taint": "Node", "kubernetes_config_map_v1_data": "ConfigMap", "kubernetes_secret_v1_data": "Secret",
}

// Move takes only the target. The values are the configuration's to give, and a Secret's should leave the state.
func (resource) Move(_ context.Context, source tfraw.Source, call *tfraw.Call) bool {
	kind, known := movable[source.Type]
	if !known || source.Provider != "kubernetes" {
		return false
	}
	var old struct {
		APIVersion string `json:"api_version"`
		Kind       string `json:"kind"`
		Manager    string `json:"field_manager"`
		Metadata   []struct{ Name, Namespace string }
	}
	if err := json.Unmarshal(source.State.JSON, &old); err != nil {
		tfcluster.Report(&call.Diagnostics, "Cannot read the state of "+source.Type, err)
		return true
	}
	call.State.SetString("api_version", cmp.Or(old.APIVersion, "v1"))
	call.State.SetString("kind", cmp.Or(kind, old.Kind))
	for _, metadata := range old.Metadata {
		call.State.SetString("name", metadata.Name)
		if metadata.Namespace != "" {
			call.State.SetString("namespace", metadata.Namespace)
		}
	}
	tfpatch.Succeed(call, old.Manager)
	return true
}
