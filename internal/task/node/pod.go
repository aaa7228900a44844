package node

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

const (
	mirrorAnnotation                      = "kubernetes.io/config.mirror"
	namespaceTerminating metav1.CauseType = "NamespaceTerminating"
	disruptionBudget     metav1.CauseType = "DisruptionBudget"
)

func podName(pod *unstructured.Unstructured) string { return pod.GetNamespace() + "/" + pod.GetName() }

// skippedByDrain reports whether a drain leaves the pod alone: the kubelet or a DaemonSet would only put it back.
func skippedByDrain(pod *unstructured.Unstructured) bool {
	if _, mirror := pod.GetAnnotations()[mirrorAnnotation]; mirror {
		return true
	}
	controller := metav1.GetControllerOf(pod)
	return controller != nil && controller.Kind == "DaemonSet"
}

// evict asks once for a pod's eviction. It says what still holds the pod, or nothing if it is gone.
func evict(ctx context.Context, client *kube.Client, pod *unstructured.Unstructured) (string, error) {
	if pod.GetDeletionTimestamp() != nil {
		return terminating(pod), nil
	}
	eviction := map[string]any{
		"apiVersion":    "policy/v1",
		"kind":          "Eviction",
		"metadata":      map[string]any{"namespace": pod.GetNamespace(), "name": pod.GetName()},
		"deleteOptions": map[string]any{"preconditions": map[string]any{"uid": string(pod.GetUID())}},
	}
	// A budget refuses with 429, which the client would wait out. The next round does that, for all the pods together.
	_, err := client.Post(retry.WithBudget(ctx, 0), kube.RefOf(pod), eviction, kube.WriteOptions{Subresource: "eviction"})
	budget, budgeted := apierrors.StatusCause(err, disruptionBudget)
	switch {
	case err == nil:
		return terminating(pod), nil
	case ctx.Err() != nil:
		return "", err
	case failure.Is(err, failure.Gone):
		return "", nil
	case budgeted:
		return "a PodDisruptionBudget holds it. " + strings.TrimSuffix(budget.Message, "."), nil
	case failure.Of(err).Transient, apierrors.IsConflict(err), apierrors.HasStatusCause(err, namespaceTerminating):
		if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
			return refusal.Error(), nil
		}
		return err.Error(), nil
	}
	return "", err
}

func terminating(pod *unstructured.Unstructured) string {
	if finalizers := pod.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("it is terminating, and held by the finalizers %q", finalizers)
	}
	return "it is terminating, and the node's kubelet has not confirmed that it stopped"
}

func deleteNow(ctx context.Context, client *kube.Client, pod *unstructured.Unstructured) error {
	options := kube.OnlyUID(pod.GetUID())
	options.GracePeriodSeconds = new(int64)
	if _, err := client.Delete(ctx, kube.RefOf(pod), options); !apierrors.IsConflict(err) {
		return failure.Unless(err, failure.Gone)
	}
	return nil
}
