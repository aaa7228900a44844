package tfobject

import (
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/lifecycle"
)

const exampleID = "apiVersion=v1,kind=ConfigMap,namespace=default,name=example"

// ParseID reads the import id of a resource that takes an object of any kind.
func ParseID(id string) (cluster string, ref kube.Ref, err error) {
	cluster, rest, err := lifecycle.SplitImportID(id, exampleID)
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

// ParseName reads the import id of a resource whose type says the kind.
func ParseName(id string, clusterScoped bool) (cluster, namespace, name string, err error) {
	form := "NAMESPACE/NAME"
	if clusterScoped {
		form = "NAME"
	}
	if cluster, name, err = lifecycle.SplitImportID(id, form); err != nil {
		return "", "", "", err
	}
	if !clusterScoped {
		namespace, name, _ = strings.Cut(name, "/")
	}
	if name == "" || strings.Contains(name, "/") || namespace == "" && !clusterScoped {
		return "", "", "", fmt.Errorf("the import id %q is not of the form cluster=NAME,%s", id, form)
	}
	return cluster, namespace, name, nil
}
