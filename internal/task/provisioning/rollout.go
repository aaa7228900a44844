package provisioning

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

func controlPlaneOf(cluster *unstructured.Unstructured) kube.Ref {
	return kube.Ref{APIVersion: "rke.cattle.io/v1", Kind: "RKEControlPlane", Namespace: cluster.GetNamespace(), Name: cluster.GetName()}
}

// checkControlPlane says what keeps the nodes from running the cluster's spec.
func checkControlPlane(plane, cluster *unstructured.Unstructured) string {
	spec := get(plane.Object, "spec")
	switch {
	case !carries(spec, cluster.Object):
		return "Rancher had not passed the spec on to its control plane"
	case !isObserved(plane):
		// The planner's errors reach no condition, since its controller discards the status along with them.
		return "Rancher's planner had not accepted the spec. Check the Secrets that the spec refers to, and Rancher's log"
	case !sameFreeForm(spec, get(plane.Object, "status", "appliedSpec")), !conditionOf(plane, "Ready").isTrue():
		return "not all of its nodes ran the spec"
	}
	return ""
}

// carries reports whether a control plane's spec has been made from the cluster as it is.
func carries(spec any, cluster map[string]any) bool {
	for _, name := range []string{"kubernetesVersion", "agentEnvVars", "localClusterAuthEndpoint"} {
		if !same(get(spec, name), get(cluster, "spec", name)) {
			return false
		}
	}
	for _, name := range []string{
		"upgradeStrategy", "machineSelectorConfig", "machineSelectorFiles", "additionalManifest", "registries", "etcd", "networking",
		"provisionGeneration", snapshot.field, restore.field, certificateRotation.field, keyRotation.field,
	} {
		if !same(get(spec, name), rke(cluster, name)) {
			return false
		}
	}
	freeForm := func(config any) any {
		values := []any{get(config, "chartValues"), get(config, "machineGlobalConfig")}
		for _, entry := range list(config, "machineSelectorConfig") {
			values = append(values, get(entry, "config"))
		}
		return values
	}
	return sameFreeForm(freeForm(spec), freeForm(rke(cluster)))
}

// checkPools says which pool still has machines to make or to delete. It gives a 403 only if the rest is done.
func (w *waiter) checkPools(ctx context.Context) (lack string, refusal error) {
	for _, p := range poolsOf(w.cluster.Object) {
		lack, err := w.checkPool(ctx, p)
		if apierrors.IsForbidden(err) {
			refusal = err
		} else if lack != "" || err != nil {
			return lack, err
		}
	}
	for _, name := range w.pending.DroppedPools {
		if findPool(w.cluster.Object, name) != nil {
			continue
		}
		// An owner's right to read it goes with it.
		_, err := w.machineDeployment(ctx, name)
		if err == nil {
			return fmt.Sprintf("the machines of pool %q were still being deleted", name), nil
		}
		if !failure.Is(err, failure.Gone) && !apierrors.IsForbidden(err) {
			return "", err
		}
	}
	return "", refusal
}

func (w *waiter) machineDeployment(ctx context.Context, poolName string) (*unstructured.Unstructured, error) {
	ref := kube.Ref{Kind: "MachineDeployment", Namespace: w.cluster.GetNamespace(), Name: rancher.ShortenName(w.cluster.GetName() + "-" + poolName)}
	return kube.AtServedVersion("cluster.x-k8s.io/v1beta2", func(version string) (*unstructured.Unstructured, error) {
		ref.APIVersion = version
		return w.client.Get(ctx, ref)
	})
}

// checkPool says what the pool's MachineDeployment lacks. A paused pool is not expected to move.
func (w *waiter) checkPool(ctx context.Context, p pool) (string, error) {
	if p == nil || p["paused"] == true {
		return "", nil
	}
	notPassedOn := fmt.Sprintf("Rancher had not passed the spec on to pool %q", p.name())
	deployment, err := w.machineDeployment(ctx, p.name())
	if err != nil {
		return notPassedOn, failure.Unless(err, failure.Gone)
	}
	wanted, _ := number(deployment.Object, "spec", "replicas")
	quantity, hasQuantity := p.quantity()
	isScaled := !hasQuantity || quantity == wanted
	if !isScaled || !isObserved(deployment) {
		return notPassedOn, nil
	}
	status := get(deployment.Object, "status")
	all, _ := number(status, "replicas")
	ready, _ := number(status, "readyReplicas")
	if current := upToDate(status); all != wanted || min(current, ready) < wanted {
		return fmt.Sprintf("pool %q had %d machines for the %d wanted, of which %d were up to date and %d ready", p.name(), all, wanted, current, ready), nil
	}
	isCurrent, err := w.hasCurrentTemplate(ctx, p, deployment)
	if !isCurrent {
		return notPassedOn, failure.Unless(err, failure.Gone)
	}
	return "", nil
}

// upToDate takes the lowest of the counts that the status has. upToDateReplicas lags behind observedGeneration, as it
// sums up conditions that another controller sets.
func upToDate(status any) int64 {
	counts := []int64{}
	for _, keys := range [][]string{{"upToDateReplicas"}, {"updatedReplicas"}, {"deprecated", "v1beta1", "updatedReplicas"}} {
		if count, isSet := number(status, keys...); isSet {
			counts = append(counts, count)
		}
	}
	if len(counts) == 0 {
		return 0
	}
	return slices.Min(counts)
}

// hasCurrentTemplate reports whether the deployment's machine template was made from the pool's config as it is.
func (w *waiter) hasCurrentTemplate(ctx context.Context, p pool, deployment *unstructured.Unstructured) (bool, error) {
	namespace := w.cluster.GetNamespace()
	used := get(deployment.Object, "spec", "template", "spec", "infrastructureRef")
	if !p.usesNodeDriver() {
		return text(used, "name") == p.config(namespace).Name, nil
	}
	// Without a budget, a config that is hidden from this user holds up no round.
	config, err := w.client.Get(retry.WithBudget(ctx, 0), p.config(namespace))
	if err != nil {
		return false, err
	}
	template, err := w.client.Get(ctx, kube.Ref{APIVersion: "rke-machine.cattle.io/v1", Kind: text(used, "kind"), Namespace: namespace, Name: text(used, "name")})
	if err != nil {
		return false, err
	}
	return reflect.DeepEqual(p.machineSettings(config.Object), p.machineSettings(get(template.Object, "spec", "template", "spec"))), nil
}
