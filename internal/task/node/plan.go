package node

import (
	"context"
	"fmt"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// PlanCreate warns of a node that Create would refuse. A node that cannot be read is for Create to wait for.
func PlanCreate(ctx context.Context, client *kube.Client, spec Spec) []run.Warning {
	if spec.OnDestroy == KeepNode {
		return nil
	}
	object, err := client.GetCached(ctx, ref(spec.Name))
	if err != nil {
		return nil
	}
	owner := ownerOf(object)
	if owner == "" || run.Resumes(owner) {
		return nil
	}
	refusal := &OwnedError{Cluster: client.Name(), Name: spec.Name, OwnerID: owner}
	return run.UnlessLeaves(owner, run.Warning{
		Summary: "Node has another owner", Detail: "Unless that resource is destroyed first, apply will fail: " + refusal.Error(),
	})
}

// PlanDelete tells what Delete will do to the node. It gives nil if that is nothing.
func (s State) PlanDelete(clusterName string) *run.Warning {
	if s.OnDestroy == KeepNode || s.Node.UID == "" {
		return nil
	}
	subject := fmt.Sprintf("Node %s of cluster %q", s.Node.Name, clusterName)
	const remedy = ` To leave it as it is, apply on_destroy = "keep" first.`
	if s.OnDestroy == DeleteNode {
		return &run.Warning{Summary: "Node will be deleted", Detail: subject + " will be deleted without a drain, whatever the disruption budgets of its pods say." + remedy}
	}
	budgets := "The drain waits for their disruption budgets, and fails at the timeout."
	if s.ForceAfter != Never {
		budgets = fmt.Sprintf("Those that are left after %s are deleted by force, whatever their disruption budgets say.", s.ForceAfter)
	}
	return &run.Warning{
		Summary: "Node will be drained",
		Detail: subject + " will be cordoned, drained and deleted. Its pods are evicted, except those of DaemonSets and mirror pods. " +
			"A pod without a controller does not come back, and the data of emptyDir volumes is lost. " + budgets + remedy,
	}
}
