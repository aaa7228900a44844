package provisioning

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

// replacedKey is counted in a run that plans to replace the cluster with this uid, which frees its machine configs.
type replacedKey struct {
	rancher kube.Key
	cluster types.UID
}

// checkMachineConfigs refuses a config that does not exist or is another cluster's. Rancher accepts such a spec, and
// then stops acting on the whole cluster. A config that the user may not read is left for Rancher to judge.
func (c Change) checkMachineConfigs(ctx context.Context, client *kube.Client, read getter) error {
	cluster := c.ref()
	checked := map[kube.Ref]bool{}
	for _, p := range poolsOf(c.Planned) {
		ref := p.config(cluster.Namespace)
		isKnown := !slices.Contains([]string{ref.Kind, ref.Namespace, ref.Name, cluster.Name}, "")
		isToBeCreated := c.Run != nil && c.Run.PlansCreate(client, ref)
		mustExist := isKnown && !isToBeCreated && p.usesNodeDriver()
		if checked[ref] || !mustExist {
			continue
		}
		checked[ref] = true
		config, err := read(ctx, ref)
		switch {
		case failure.Is(err, failure.Gone):
			return c.refusal(client, fmt.Errorf("machine pool %q refers to %s, which does not exist. Correct the name. "+
				"If another provider is to create it in this apply, apply that first with -target", p.name(), ref))
		case apierrors.IsForbidden(err):
			continue
		case err != nil:
			return err
		}
		owner := metav1.GetControllerOfNoCopy(config)
		if owner != nil && !c.mayTakeFrom(client, owner) {
			return c.refusal(client, fmt.Errorf("machine pool %q refers to %s, which belongs to %s %q. "+
				"Clusters cannot share a machine config, so give this one its own", p.name(), ref, owner.Kind, owner.Name))
		}
	}
	return nil
}

func (c Change) mayTakeFrom(client *kube.Client, owner *metav1.OwnerReference) bool {
	isThisCluster := owner.APIVersion == apiVersion && owner.Name == c.ref().Name
	isReplaced := c.Run != nil && c.Run.Counted(replacedKey{client.Key(), owner.UID})
	return isThisCluster || isReplaced
}

// usersOf gives the cluster that owns a machine config, and those of its pools that use it. It gives no pools if there
// is no such cluster.
func usersOf(ctx context.Context, read getter, config *unstructured.Unstructured) (*unstructured.Unstructured, []pool, error) {
	owner := metav1.GetControllerOfNoCopy(config)
	if owner == nil || owner.APIVersion != apiVersion {
		return nil, nil, nil
	}
	cluster, err := read(ctx, Ref(config.GetNamespace(), owner.Name))
	if err != nil || cluster.GetDeletionTimestamp() != nil {
		return nil, nil, failure.Unless(err, failure.Gone)
	}
	isOther := func(p pool) bool { return p.config(config.GetNamespace()) != kube.RefOf(config) }
	return cluster, slices.DeleteFunc(poolsOf(cluster.Object), isOther), nil
}

// WarnOfMachineConfig says which pools' machines a change of the config replaces. fields are those that change, or nil
// if that is not known. certain is false if only an unknown or write-only value may change.
func WarnOfMachineConfig(ctx context.Context, client *kube.Client, config *unstructured.Unstructured, fields []string, certain bool, warn Warn) error {
	chance := may
	if certain {
		chance = will
	}
	ref := kube.RefOf(config)
	cluster, pools, err := usersOf(ctx, client.GetCached, config)
	if apierrors.IsForbidden(err) {
		owner := metav1.GetControllerOfNoCopy(config).Name
		warn(machinesSummary(may, "replaced", owner), fmt.Sprintf("%s belongs to cluster %q, which the provider's user may not read. "+
			"If it changes, Rancher replaces every machine of the pools that use it.", ref, owner))
		return nil
	}
	var replaced effects
	for _, p := range pools {
		known := p.driverFields()
		dropped := slices.DeleteFunc(slices.Clone(fields), func(name string) bool { return known == nil || known[name] != nil })
		if len(dropped) > 0 {
			warn("A machine pool ignores these settings", fmt.Sprintf("Pool %q of cluster %q was made with a driver that lacked %s, "+
				"and Rancher keeps that schema for it. To use them, give the pool a new name.", p.name(), cluster.GetName(), strings.Join(dropped, ", ")))
		}
		hasEffect := fields == nil || len(dropped) < len(fields)
		if hasEffect && p.mayHaveMachines() {
			replaced.add(chance, "%s, because %s %s change%s", p.describe(), ref, chance, p.drainNote())
		}
	}
	if len(replaced.lines) > 0 {
		replaced.warnOfMachines("replaced", cluster.GetName(), warn)
	}
	return err
}

// AwaitMachineConfig waits until the pools that use a config have the machines that it describes. It leaves the rest
// of the cluster alone, whose own update comes later in the same apply.
func AwaitMachineConfig(ctx context.Context, client *kube.Client, config *unstructured.Unstructured) error {
	cluster, pools, err := usersOf(ctx, client.Get, config)
	if len(pools) == 0 || awaitsRegistration(cluster.Object) {
		return failure.UnlessDenied(err)
	}
	w := &waiter{client: client, cluster: cluster}
	return w.poll(ctx, func() (string, error) {
		var needsProof bool
		for _, p := range pools {
			lack, err := w.checkPool(ctx, findPool(w.cluster.Object, p.name()))
			if apierrors.IsForbidden(err) {
				needsProof = true
			} else if lack != "" || err != nil {
				return lack, err
			}
		}
		if needsProof {
			return w.checkReady(true), nil
		}
		return "", nil
	})
}
