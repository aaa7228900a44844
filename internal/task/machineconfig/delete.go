package machineconfig

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// Delete deletes a config, or leaves it to the cluster that still uses it. To fail then would stop the very update
// that takes the pool off it, which Terraform makes afterwards.
func Delete(ctx context.Context, in *scope.Scope, client *kube.Client, state State) error {
	withoutCompanion := state.Object
	withoutCompanion.WriteOnly = nil
	seen, err := apply.Read(ctx, client, withoutCompanion)
	if err != nil {
		return err
	}
	ref := kube.RefOf(seen.Live)
	cluster, err := clusterUsing(ctx, client, seen.Live)
	var user string
	switch {
	case failure.IsDenied(err):
		user = "a cluster that this user cannot read"
	case err != nil:
		return err
	case cluster != nil:
		user = fmt.Sprintf("%s, in the pools %s", kube.RefOf(cluster), strings.Join(poolsByConfig(cluster)[ref], ", "))
	default:
		_, err := apply.Delete(ctx, client, state.Object, "")
		return err
	}
	if err := setReleased(ctx, client, ref, true); err != nil {
		return err
	}
	in.Warn("Machine config still in use", fmt.Sprintf("On cluster %q, %s was not deleted yet, because it is used by %s. It goes when "+
		"a farrier_rancher_cluster_v2 stops using it, and otherwise with its cluster.", client.Name(), ref, user))
	return nil
}

func setReleased(ctx context.Context, client *kube.Client, ref kube.Ref, released bool) error {
	return run.Edit(ctx, client, ref, func(bool) error {
		config, err := client.Get(ctx, ref)
		if err != nil {
			return err
		}
		changed, path := config.DeepCopy().Object, []string{"metadata", "annotations", releasedAnnotation}
		unstructured.RemoveNestedField(changed, path...)
		if released {
			_ = unstructured.SetNestedField(changed, "true", path...) // The server has checked the metadata.
		}
		_, err = client.Change(ctx, kube.Change{From: config, To: changed}, kube.WriteOptions{})
		return err
	})
}

// clusterUsing gives the cluster that has a pool with this config and is not being deleted, or nil.
func clusterUsing(ctx context.Context, client *kube.Client, config *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	query := kube.Query{APIVersion: "provisioning.cattle.io/v1", Kind: "Cluster", Namespace: config.GetNamespace()}
	var clusters []*unstructured.Unstructured
	var err error
	owner := metav1.GetControllerOf(config)
	if owner != nil && owner.APIVersion == query.APIVersion {
		var cluster *unstructured.Unstructured
		cluster, err = client.Get(ctx, kube.Ref{APIVersion: query.APIVersion, Kind: query.Kind, Namespace: query.Namespace, Name: owner.Name})
		clusters = append(clusters, cluster)
	} else {
		// Rancher may not have got to the cluster yet.
		clusters, err = client.List(ctx, query)
		if failure.IsDenied(err) {
			return nil, nil
		}
	}
	for _, cluster := range clusters {
		if poolsByConfig(cluster)[kube.RefOf(config)] != nil && cluster.GetDeletionTimestamp() == nil {
			return cluster, nil
		}
	}
	return nil, failure.Unless(err, failure.Gone)
}

func isUsedByReadyCluster(ctx context.Context, client *kube.Client, config *unstructured.Unstructured) bool {
	cluster, _ := clusterUsing(ctx, client, config) // There is no waiting for a cluster that cannot be read.
	if cluster == nil {
		return false
	}
	conditions, _, _ := unstructured.NestedSlice(cluster.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(entry any) bool {
		condition, _ := entry.(map[string]any)
		return condition["type"] == "Ready" && condition["status"] == "True"
	})
}
