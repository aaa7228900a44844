package provisioning

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/machineconfig"
)

// Delete deletes the state's cluster, and waits until Rancher has deleted its machines. It never contacts the cluster
// itself, so a dead one goes too.
func Delete(ctx context.Context, in *scope.Scope, state apply.State) error {
	return in.Delete(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		// A replacement needs the machine configs, which would be collected with their owner.
		live, err := on.Get(ctx, state.Ref)
		if err == nil && live.GetUID() == state.UID {
			err = machineconfig.Detach(ctx, on.Client, live)
		}
		if err != nil {
			return err
		}
		terminating, warning, err := apply.RequestDelete(ctx, on.Client, state, metav1.DeletePropagationBackground)
		if warning != "" {
			in.Warn("Not everything was undone", warning)
		}
		if err != nil || terminating == nil {
			return err
		}
		if err := machineconfig.Detach(ctx, on.Client, terminating); err != nil {
			return err
		}
		return AwaitRemoval(ctx, on.Client, terminating)
	})
}

// AwaitRemoval waits until a deleted cluster is gone, which its finalizers allow once its machines are, and then for
// its management cluster, under whose display name a successor could otherwise be mistaken for it.
func AwaitRemoval(ctx context.Context, client *kube.Client, terminating *unstructured.Unstructured) error {
	ref := kube.RefOf(terminating)
	management := kube.Ref{APIVersion: "management.cattle.io/v3", Kind: "Cluster", Name: text(terminating.Object, "status", "clusterName")}
	var messages quoter
	holdOf := func(live *unstructured.Unstructured) (string, error) {
		said, err := messages.quote(ctx, client, terminating, conditionOf(live, "Removed").message)
		return describeHold(live, said), err
	}
	return pollUntil(ctx, client, "wait any longer for the deletion of "+ref.String(), func(ctx context.Context) (string, error) {
		live, err := client.Get(ctx, ref)
		switch {
		case kube.IsHidden(err):
			return "it still existed, though this user's rights to it had gone", nil
		case err == nil && live.GetUID() == terminating.GetUID():
			return holdOf(live)
		case !isRemoved(err), management.Name == "":
			return "", unlessRemoved(err)
		}
		live, err = client.Get(retry.WithBudget(ctx, 0), management)
		if failure.IsDenied(err) {
			return "", nil // Rancher itself keeps a standard user from this API, with a 403 that is no Status.
		}
		// One that is not being deleted has moved to another workspace.
		if err != nil || live.GetDeletionTimestamp() == nil {
			return "", unlessRemoved(err)
		}
		hold, err := holdOf(live)
		return fmt.Sprintf("its management cluster %s was left, and %s", management.Name, hold), err
	})
}

// isRemoved reports whether a read has found that the object is no longer there. A standard user's rights go with it.
func isRemoved(err error) bool {
	return err == nil || failure.Is(err, failure.Gone) || apierrors.IsForbidden(err)
}

func unlessRemoved(err error) error {
	if isRemoved(err) {
		return nil
	}
	return err
}

func describeHold(live *unstructured.Unstructured, said string) string {
	hold := "it was held by the finalizers " + strings.Join(live.GetFinalizers(), ", ")
	if said != "" {
		hold += ". Rancher says: " + said
	}
	return hold + ". Rancher goes on deleting it, for which its cloud credential must work and its infrastructure answer. Destroy again to wait"
}
