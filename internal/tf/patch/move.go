package patch

import (
	"cmp"
	"encoding/json"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// movable are hashicorp/kubernetes' patch-like resources, each with its core kind if it does not store one.
var movable = map[string]string{
	"kubernetes_labels": "", "kubernetes_annotations": "", "kubernetes_env": "",
	"kubernetes_node_taint": "Node", "kubernetes_config_map_v1_data": "ConfigMap", "kubernetes_secret_v1_data": "Secret",
}

// Move takes over one of hashicorp/kubernetes' patch-like resources, and reports whether the source is one. It gives
// only the target. The values are the configuration's to give, and a Secret's should leave the state.
func Move(source server.Source, call *server.Call) (target kube.Ref, known bool) {
	kind, known := movable[source.Type]
	if !known || source.Provider != "kubernetes" {
		return target, false
	}
	var old struct {
		APIVersion string `json:"api_version"`
		Kind       string `json:"kind"`
		Manager    string `json:"field_manager"`
		Metadata   []struct{ Name, Namespace string }
	}
	if err := json.Unmarshal(source.State.JSON, &old); err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot read the state of "+source.Type, err)
	}
	target = kube.Ref{APIVersion: cmp.Or(old.APIVersion, "v1"), Kind: cmp.Or(kind, old.Kind)}
	for _, metadata := range old.Metadata {
		target.Namespace, target.Name = metadata.Namespace, metadata.Name
	}
	call.Private = private{Predecessor: cmp.Or(old.Manager, record.HashiCorpManager)}.encode()
	return target, true
}

// Import is for a patch that takes the place of one of hashicorp/kubernetes', or of Farrier's own. The first apply takes
// what that one added for its own addition, so that destroy removes it.
func Import(call *server.Call) {
	call.Private = private{Predecessor: record.HashiCorpManager, Imported: true}.encode()
}
