// Package query finds the objects of a cluster that are worth importing.
package query

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
)

// Each gives the objects of a query that a configuration could own, page by page, for as long as yield asks for more.
func Each(ctx context.Context, client *kube.Client, query kube.Query, yield func(*unstructured.Unstructured) bool) error {
	return client.EachCached(ctx, query, func(live *unstructured.Unstructured) bool {
		isLeftOut := live.GetDeletionTimestamp() != nil || isControlled(live) || isBookkeeping(live)
		return isLeftOut || yield(live)
	})
}

// controlPlane are the field managers of Kubernetes itself.
var controlPlane = []string{
	"kube-apiserver", "kube-controller-manager", "clusterrole-aggregation-controller", "api-priority-and-fairness-config-producer-v1",
}

// isControlled reports whether a controller owns the object. Kubernetes sets no owner on much of what it keeps, such as
// kube-root-ca.crt, the built-in roles and the Endpoints of a Service, but then nobody else has written to it.
func isControlled(live *unstructured.Unstructured) bool {
	managers := live.GetManagedFields()
	isOther := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "" && !slices.Contains(controlPlane, entry.Manager)
	}
	isKubernetes := func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "" && !isOther(entry) }
	onlyKubernetes := slices.ContainsFunc(managers, isKubernetes) && !slices.ContainsFunc(managers, isOther)
	return onlyKubernetes || metav1.GetControllerOfNoCopy(live) != nil
}

// isBookkeeping reports whether the object is a Secret in which Farrier or Helm keeps its own state.
func isBookkeeping(live *unstructured.Unstructured) bool {
	isRelease := kube.RefOf(live).IsSecret() && live.Object["type"] == "helm.sh/release.v1"
	return isRelease || record.IsBookkeeping(live)
}

// IsDefaultAccount reports whether the object is the ServiceAccount that Kubernetes makes in every namespace.
func IsDefaultAccount(live *unstructured.Unstructured) bool {
	return kube.RefOf(live) == kube.Core("ServiceAccount", live.GetNamespace(), "default")
}
