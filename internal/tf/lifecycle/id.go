package lifecycle

import (
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/client/kube"
)

const exampleID = "apiVersion=v1,kind=ConfigMap,namespace=default,name=example"

// SplitImportID takes the cluster from the start of an import id. The example, of the rest, is for the error.
func SplitImportID(id, example string) (cluster, rest string, err error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(id), ",")
	cluster, found := strings.CutPrefix(first, "cluster=")
	if !found || cluster == "" || rest == "" {
		return "", "", fmt.Errorf("the import id %q is not of the form cluster=NAME,%s", id, example)
	}
	return cluster, strings.TrimSpace(rest), nil
}

// SplitName reads NAMESPACE/NAME.
func SplitName(text string) (namespace, name string, ok bool) {
	namespace, name, _ = strings.Cut(text, "/")
	return namespace, name, namespace != "" && name != "" && !strings.ContainsAny(namespace+name, "/,=")
}

// ParseID reads the import id of a resource that takes an object of any kind.
func ParseID(id string) (cluster string, ref kube.Ref, err error) {
	cluster, rest, err := SplitImportID(id, exampleID)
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
	if cluster, name, err = SplitImportID(id, form); err != nil {
		return "", "", "", err
	}
	if !clusterScoped {
		namespace, name, _ = strings.Cut(name, "/")
	}
	lacksNamespace := namespace == "" && !clusterScoped
	if lacksNamespace || name == "" || strings.Contains(name, "/") {
		return "", "", "", fmt.Errorf("the import id %q is not of the form cluster=NAME,%s", id, form)
	}
	return cluster, namespace, name, nil
}
