package cloudprovider

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/task/restart"
)

// This file has the steps that only the guest's own resource can take, since they come after its nodes have restarted.

// revisionAnnotation on a pod template names the kubeconfig that its pods have read. Writing it twice restarts them once.
const revisionAnnotation = "farrier.io/cloud-config-revision"

// readers are the workloads that read the kubeconfig, which they do only when they start.
var readers = []kube.Ref{
	{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "kube-system", Name: "harvester-cloud-provider"},
	{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "kube-system", Name: "harvester-csi-driver-controllers"},
	{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: "kube-system", Name: "harvester-csi-driver"},
}

// RestartPods restarts the guest's cloud provider and CSI driver, unless it has for this revision, and waits until no
// old pod is left. It passes over a workload that the guest does not have, as when its chart is disabled.
func RestartPods(ctx context.Context, guest *kube.Client, revision string) error {
	var restarted []*unstructured.Unstructured
	for _, ref := range readers {
		workload, err := restart.Workload(ctx, guest, ref, revisionAnnotation, revision)
		if failure.Unless(err, failure.Gone) != nil {
			return err
		}
		if err == nil {
			restarted = append(restarted, workload)
		}
	}
	for _, workload := range restarted {
		if _, err := (wait.Spec{Rollout: true}).Await(ctx, guest, kube.RefOf(workload), workload); err != nil {
			return err
		}
	}
	return nil
}

// Revoke is the last step of Apply, which leaves it out for a guest's own resource.
func (c Clusters) Revoke(ctx context.Context, state *State) error {
	w := &write{Clusters: c, accountSpec: state.accountSpec(state.Spec), state: *state}
	err := c.Rancher.Write(ctx, nil, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := ranchersecret.Read(ctx, on.Client, *state.Secret)
		if err != nil {
			return err
		}
		if kubeconfigIn(seen).Edited {
			return fmt.Errorf("cluster %q: someone has changed %s, so no token was revoked; apply again", on.Name(), state.Secret.Ref)
		}
		w.issued.Credential, err = harvester.ParseCredential(kubeconfigIn(seen).Text)
		return err
	})
	if err == nil {
		err = c.Harvester.Write(ctx, nil, w.retire)
	}
	*state = w.state
	return err
}
