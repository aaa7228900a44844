package absent

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

// checkDependents refuses an object along with which the garbage collector would delete one that holds data, such as an
// operator's claim or a tenant's namespace. It gives the kinds that this user may not list.
func checkDependents(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) (unchecked []string, err error) {
	whenDeleted, _, _ := unstructured.NestedString(live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if live.GetKind() == "StatefulSet" && whenDeleted == "Delete" {
		return nil, errTakesData(client, live, "its PersistentVolumeClaims")
	}
	for _, query := range dataWithinReach(live) {
		candidates, err := client.ListCached(ctx, query)
		if failure.IsDenied(err) {
			unchecked = append(unchecked, query.Kind)
		} else if err != nil {
			return nil, err
		}
		for _, candidate := range candidates {
			goesAlong, err := isOwnedBy(ctx, client, candidate, live.GetUID(), mostOwners)
			if err != nil {
				return nil, err
			}
			if goesAlong && !isEphemeral(candidate) {
				return nil, errTakesData(client, live, kube.RefOf(candidate).String())
			}
		}
	}
	return unchecked, nil
}

func errTakesData(client *kube.Client, live *unstructured.Unstructured, dependent string) error {
	return fmt.Errorf("cluster %q: deleting %s also deletes %s, and the saved copy brings no data back; to allow it, set delete_data = true",
		client.Name(), kube.RefOf(live), dependent)
}

// dataWithinReach selects what holds data and could have live for an owner. A namespaced object owns nothing outside
// its namespace.
func dataWithinReach(live *unstructured.Unstructured) []kube.Query {
	claims := kube.Query{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: live.GetNamespace()}
	if live.GetNamespace() != "" {
		return []kube.Query{claims}
	}
	return []kube.Query{
		claims,
		{APIVersion: "v1", Kind: "PersistentVolume"},
		{APIVersion: "v1", Kind: "Namespace"},
		{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
	}
}

// isEphemeral reports whether a claim is a pod's ephemeral volume, which any restart deletes.
func isEphemeral(claim *unstructured.Unstructured) bool {
	controller := metav1.GetControllerOfNoCopy(claim)
	return controller != nil && controller.APIVersion == "v1" && controller.Kind == "Pod"
}

// mostOwners is more than any operator's chain of owners, and ends a circle.
const mostOwners = 5

// isOwnedBy follows the owners of an object, as far as this user can read them.
func isOwnedBy(ctx context.Context, client *kube.Client, object *unstructured.Unstructured, uid types.UID, depth int) (bool, error) {
	if depth == 0 {
		return false, nil
	}
	for _, reference := range object.GetOwnerReferences() {
		if reference.UID == uid {
			return true, nil
		}
		owner, err := client.GetCached(ctx, ownerRef(object, reference))
		if failure.IsInconclusive(ctx, err) {
			return false, err
		}
		if err != nil || owner.GetUID() != reference.UID {
			continue
		}
		isOwned, err := isOwnedBy(ctx, client, owner, uid, depth-1)
		if isOwned || err != nil {
			return isOwned, err
		}
	}
	return false, nil
}

func ownerRef(object *unstructured.Unstructured, reference metav1.OwnerReference) kube.Ref {
	return kube.Ref{APIVersion: reference.APIVersion, Kind: reference.Kind, Namespace: object.GetNamespace(), Name: reference.Name}
}
