package machineconfig

import (
	"cmp"
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// Rancher makes a cluster the owner of its pools' machine configs, so that they are collected with it. Terraform knows
// nothing of that: it plans no change to a config whose cluster it replaces, and destroys a config before it updates
// the cluster that drops its pool. This file has what the cluster's resource does about both.

// APIVersion is that of every driver's machine configs.
const APIVersion = "rke-machine-config.cattle.io/v1"

// releasedAnnotation marks a config whose resource was destroyed while a pool still used it.
const releasedAnnotation = "farrier.io/released"

func isReleased(config *unstructured.Unstructured) bool {
	return config.GetAnnotations()[releasedAnnotation] != ""
}

// poolsByConfig gives the names of a cluster's pools by the config that they use. The cluster may be nil.
func poolsByConfig(cluster *unstructured.Unstructured) map[kube.Ref][]string {
	if cluster == nil {
		return nil
	}
	byConfig := map[kube.Ref][]string{}
	pools, _, _ := unstructured.NestedSlice(cluster.Object, "spec", "rkeConfig", "machinePools")
	for _, entry := range pools {
		pool, _ := entry.(map[string]any)
		text := func(path ...string) string {
			value, _, _ := unstructured.NestedString(pool, path...)
			return value
		}
		ref := kube.Ref{
			APIVersion: cmp.Or(text("machineConfigRef", "apiVersion"), APIVersion), Kind: text("machineConfigRef", "kind"),
			Namespace: cluster.GetNamespace(), Name: text("machineConfigRef", "name"),
		}
		if ref.APIVersion == APIVersion && ref.Kind != "" && ref.Name != "" {
			byConfig[ref] = append(byConfig[ref], text("name"))
		}
	}
	return byConfig
}

// Detach keeps a cluster's machine configs from being collected with it, so that its replacement finds them. Rancher owns
// them again until the cluster is being deleted, so call it both before and after that request. A config that no cluster
// takes goes with its own resource, or with Rancher's nightly job.
func Detach(ctx context.Context, client *kube.Client, cluster *unstructured.Unstructured) error {
	isCluster := func(owner metav1.OwnerReference) bool { return owner.UID == cluster.GetUID() }
	var errs []error
	for ref := range poolsByConfig(cluster) {
		errs = append(errs, editIfAllowed(ctx, client, ref, func(config *unstructured.Unstructured) error {
			if isReleased(config) || !slices.ContainsFunc(config.GetOwnerReferences(), isCluster) {
				return nil
			}
			detached := config.DeepCopy()
			// The nightly job passes over an empty list.
			detached.SetOwnerReferences(nil)
			others := slices.DeleteFunc(config.GetOwnerReferences(), isCluster)
			if len(others) > 0 {
				detached.SetOwnerReferences(others)
			}
			_, err := client.Change(ctx, kube.Change{From: config, To: detached.Object}, kube.WriteOptions{})
			return err
		}))
	}
	return errors.Join(errs...)
}

// DeleteReleased finishes the destroy of the configs that a cluster has stopped using. before is nil for a new cluster.
func DeleteReleased(ctx context.Context, client *kube.Client, before, after *unstructured.Unstructured) error {
	inUse := poolsByConfig(after)
	var errs []error
	for ref := range poolsByConfig(before) {
		if inUse[ref] != nil {
			continue
		}
		errs = append(errs, editIfAllowed(ctx, client, ref, func(config *unstructured.Unstructured) error {
			if !isReleased(config) {
				return nil
			}
			_, err := client.Delete(ctx, ref, kube.OnlyUID(config.GetUID()))
			return err
		}))
	}
	return errors.Join(errs...)
}

// editIfAllowed passes over a config that is gone, or is another user's.
func editIfAllowed(ctx context.Context, client *kube.Client, ref kube.Ref, edit func(config *unstructured.Unstructured) error) error {
	err := run.Edit(ctx, client, ref, func(bool) error {
		config, err := client.Get(ctx, ref)
		if err != nil {
			return err
		}
		return edit(config)
	})
	if kube.IsNotServed(err) {
		return nil
	}
	return failure.UnlessDenied(failure.Unless(err, failure.Gone))
}
