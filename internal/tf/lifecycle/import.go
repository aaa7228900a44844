package lifecycle

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/tf/server"
)

// ImportWith fills the state of an import with what find gives. The state must have the arguments that name its clusters.
func (r Resource[State, Spec, Plan]) ImportWith(call *server.Call, find func(*Step) (State, error)) {
	step := newStep(call, r.options)
	state, err := find(step)
	if err == nil {
		step.encodeClusters()
		err = r.adapter.EncodeState(step, state)
	}
	Report(&step.Diagnostics, "Cannot read from the cluster", err)
}

// ImportFrom is ImportWith for a type with one cluster.
func (r Resource[State, Spec, Plan]) ImportFrom(ctx context.Context, call *server.Call, name string, find func(context.Context, *cluster.Cluster) (State, error)) {
	call.State.SetString(Cluster, name)
	r.ImportWith(call, func(step *Step) (state State, err error) {
		on, err := step.Scope.Resolve(ctx)
		if err != nil {
			return state, err
		}
		return find(ctx, on)
	})
}

// Identify sets the identity of a resource whose State has its cluster.
func Identify(call *server.Call, ref kube.Ref) {
	call.Identity = IdentityOf(call.State.String(Cluster), ref)
}

func IdentityOf(cluster string, ref kube.Ref) map[string]string {
	return map[string]string{Cluster: cluster, "api_version": ref.APIVersion, "kind": ref.Kind, "namespace": ref.Namespace, "name": ref.Name}
}

// FromIdentity gives the cluster and the object that an identity names.
func FromIdentity(identity map[string]string) (cluster string, ref kube.Ref) {
	return identity[Cluster], kube.Ref{APIVersion: identity["api_version"], Kind: identity["kind"], Namespace: identity["namespace"], Name: identity["name"]}
}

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
