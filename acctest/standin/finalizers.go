package standin

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// finalizers are two of those that hold a provisioning cluster, by the field manager that adds each.
var finalizers = map[string]string{
	"wrangler.cattle.io/provisioning-cluster-remove": rancherManager,
	"wrangler.cattle.io/cloud-config-secret-remover": "rancher-v2.15.0-secret-migrator",
}

func (w *world) addFinalizers(ctx context.Context, cluster *unstructured.Unstructured) (_ *unstructured.Unstructured, err error) {
	for finalizer, manager := range finalizers {
		if slices.Contains(cluster.GetFinalizers(), finalizer) {
			continue
		}
		cluster.SetFinalizers(append(cluster.GetFinalizers(), finalizer))
		cluster, err = w.local.in(provisioningClusters, cluster.GetNamespace()).Update(ctx, cluster, metav1.UpdateOptions{FieldManager: manager})
		if err != nil {
			return nil, err
		}
	}
	return cluster, nil
}

// finalize lets a deleted cluster go. It also deletes the cluster's machine configs, since not every sandbox collects garbage.
func (w *world) finalize(ctx context.Context, cluster *unstructured.Unstructured) error {
	err := w.eachMachineConfig(ctx, cluster, func(config *unstructured.Unstructured) error {
		if !metav1.IsControlledBy(config, cluster) {
			return nil
		}
		return w.local.delete(ctx, configsOf(config.GetKind()), config.GetNamespace(), config.GetName())
	})
	if err != nil {
		return err
	}
	cluster.SetFinalizers(slices.DeleteFunc(cluster.GetFinalizers(), func(name string) bool { return finalizers[name] != "" }))
	_, err = w.local.in(provisioningClusters, cluster.GetNamespace()).Update(ctx, cluster, metav1.UpdateOptions{FieldManager: rancherManager})
	return err
}

// ownMachineConfigs makes a cluster the owner of the machine configs that its pools use.
func (w *world) ownMachineConfigs(ctx context.Context, cluster *unstructured.Unstructured) error {
	return w.eachMachineConfig(ctx, cluster, func(config *unstructured.Unstructured) error {
		if metav1.GetControllerOf(config) != nil {
			return nil
		}
		config.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(cluster, cluster.GroupVersionKind())})
		_, err := w.local.in(configsOf(config.GetKind()), config.GetNamespace()).Update(ctx, config, metav1.UpdateOptions{FieldManager: rancherManager})
		return err
	})
}

func (w *world) eachMachineConfig(ctx context.Context, cluster *unstructured.Unstructured, visit func(*unstructured.Unstructured) error) error {
	for _, pool := range entries(cluster.Object, "spec", "rkeConfig", "machinePools") {
		name := text(pool, "machineConfigRef", "name")
		if name == "" {
			continue
		}
		config, err := w.local.get(ctx, configsOf(text(pool, "machineConfigRef", "kind")), cluster.GetNamespace(), name)
		if err == nil {
			err = visit(config)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
