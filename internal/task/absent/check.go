package absent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/kubeadm"
	"terraform-provider-farrier/internal/task/node"
)

// This file says which objects may be deleted.

// Validate finds what is wrong without asking a cluster.
func (s Spec) Validate() error {
	if apply.HoldsData(s.Ref) && !s.DeleteData {
		return fmt.Errorf("deleting a %s destroys what it holds, and the saved copy brings none of that back; to allow it, set delete_data = true", s.Ref.Kind)
	}
	isNamespace := s.Ref.APIVersion == "v1" && s.Ref.Kind == "Namespace"
	if isNamespace && s.Ref.Name == cmp.Or(s.CompanionNamespace, metav1.NamespaceSystem) {
		return fmt.Errorf("the saved copy would be deleted along with %s; set companion_namespace to another", s.Ref)
	}
	return nil
}

// OwnedError says that the object is another Farrier resource's.
type OwnedError struct {
	Cluster string
	Ref     kube.Ref
	// OwnerID is empty if the mark has none.
	OwnerID string
}

func (e *OwnedError) Error() string {
	return fmt.Sprintf("cluster %q: %s belongs to another Farrier resource, and was left as it is; destroy that resource instead. "+
		"If no state has it any more, delete the object by hand", e.Cluster, e.Ref)
}

// checkOwner gives an *OwnedError for an object that a resource has made or adopted. A patch owns nothing.
func checkOwner(client *kube.Client, ledger *record.Ledger) error {
	live := ledger.Live()
	ownerID := cmp.Or(apply.OwnerOf(live), live.GetAnnotations()[node.OwnerAnnotation])
	for _, entry := range ledger.Entries() {
		if entry.IsAdoption() {
			ownerID = cmp.Or(ownerID, entry.ID)
		}
	}
	hasOtherMark := live.GetAnnotations()[harvester.RecordAnnotation] != "" || kubeadm.IsMarked(live)
	if ownerID != "" || hasOtherMark || record.IsBookkeeping(live) {
		return &OwnedError{Cluster: client.Name(), Ref: kube.RefOf(live), OwnerID: ownerID}
	}
	return nil
}

// checkClaims refuses an object whose PersistentVolumeClaims the garbage collector would delete along with it.
func checkClaims(ctx context.Context, client *kube.Client, live *unstructured.Unstructured) error {
	whenDeleted, _, _ := unstructured.NestedString(live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	takesClaims := live.GetKind() == "StatefulSet" && whenDeleted == "Delete"

	// An operator's claims are often its custom resource's. A user who may not list claims cannot be told.
	if !kube.IsBuiltInGroup(live.GroupVersionKind().Group) {
		claims, err := client.ListCached(ctx, kube.Query{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: live.GetNamespace()})
		if failure.Unless(err, failure.Forbidden) != nil {
			return err
		}
		isLive := func(owner metav1.OwnerReference) bool { return owner.UID == live.GetUID() }
		takesClaims = slices.ContainsFunc(claims, func(claim *unstructured.Unstructured) bool {
			return slices.ContainsFunc(claim.GetOwnerReferences(), isLive)
		})
	}
	if takesClaims {
		return fmt.Errorf("cluster %q: deleting %s also deletes its PersistentVolumeClaims, and the saved copy does not bring their data back; "+
			"to allow it, set delete_data = true", client.Name(), kube.RefOf(live))
	}
	return nil
}

// prepare checks that the live object may be deleted, and packs it. It gives nil for one that is deleted without a copy.
func (s State) prepare(ctx context.Context, client *kube.Client, seen observed) ([]byte, error) {
	store := record.Store{Client: client, CompanionNamespace: s.CompanionNamespace}
	ledger, err := store.Open(ctx, seen.live, record.CompanionIfAllowed)
	if err != nil {
		return nil, err
	}
	if err := checkOwner(client, ledger); err != nil {
		return nil, err
	}
	if !s.DeleteData {
		if err := checkClaims(ctx, client, seen.live); err != nil {
			return nil, err
		}
	}

	packed, err := pack(withWriteOnlyPaths(ledger).Object)
	isUnwanted := s.Keep && len(seen.saved.others(s.OwnerID)) == 0
	if err != nil && !isUnwanted {
		return nil, fmt.Errorf("cluster %q: %s cannot be saved, and so is not deleted: %w; "+
			`to delete it for good, set on_destroy = "keep"`, client.Name(), seen.ref, err)
	}
	return packed, nil
}

// withWriteOnlyPaths makes the object itself say where it has write-only values, if only its companion does. That is
// collected with the object, and the values must stay secret in a restored one.
func withWriteOnlyPaths(ledger *record.Ledger) *unstructured.Unstructured {
	listed, _ := record.WriteOnlyPathsOf(ledger.Live().Object) // The ledger has read the same annotation.
	if len(listed.With(ledger.WriteOnlyPaths()...)) == len(listed) {
		return ledger.Live()
	}
	return ledger.WithWriteOnlyPaths(ledger.Live())
}

// requireRights keeps a user from deleting what it could not save or bring back.
func (s State) requireRights(ctx context.Context, client *kube.Client, seen observed) error {
	needed := kube.Permissions{
		Group: seen.resource.Group, Resource: seen.resource.Resource, Namespace: seen.ref.Namespace, Name: seen.ref.Name,
		Verbs: []string{"delete"},
	}
	if !s.Keep {
		needed.Verbs = append(needed.Verbs, "create", "patch")
	}
	if err := client.RequirePermissions(ctx, needed); err != nil {
		return err
	}
	return requireSecrets(ctx, client, seen.saved.ref)
}
