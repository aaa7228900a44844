package manifest

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfobject"
	"terraform-provider-farrier/internal/tfraw"
)

const exampleID = "apiVersion=v1,kind=ConfigMap,namespace=default,name=example"

func (r resource) Import(ctx context.Context, id string, call *tfraw.Call) {
	cluster, ref := tfobject.FromIdentity(call.Identity)
	if id != "" {
		var err error
		if cluster, ref, err = parseID(id); err != nil {
			tfcluster.Report(&call.Diagnostics, "Invalid import id", err)
			return
		}
	}
	r.ImportObject(ctx, call, cluster, ref)
	if ref.IsSecret() && !call.Diagnostics.HasError() {
		call.Diagnostics.AddWarning("Secret imported without its data",
			fmt.Sprintf("The data of %s stays in the cluster, and out of the state. To manage a key, set it in manifest_wo.", ref))
	}
}

func parseID(id string) (cluster string, ref kube.Ref, err error) {
	cluster, rest, err := tfcluster.SplitImportID(id, exampleID)
	if err != nil {
		return "", ref, err
	}
	parts := map[string]*string{"apiVersion": &ref.APIVersion, "kind": &ref.Kind, "namespace": &ref.Namespace, "name": &ref.Name}
	for part := range strings.SplitSeq(rest, ",") {
		key, value, _ := strings.Cut(part, "=")
		target := parts[strings.TrimSpace(key)]
		if target == nil || *target != "" {
			return "", ref, fmt.Errorf("the import id has an unknown or repeated part %q; its form is cluster=NAME,%s", part, exampleID)
		}
		*target = strings.TrimSpace(value)
	}
	if ref.APIVersion == "" || ref.Kind == "" || ref.Name == "" {
		return "", ref, fmt.Errorf("the import id needs apiVersion, kind and name, as in cluster=NAME,%s", exampleID)
	}
	return cluster, ref, nil
}
