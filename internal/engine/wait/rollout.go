package wait

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var rollouts = map[string]check{"Deployment": deployment, "DaemonSet": daemonSet, "StatefulSet": statefulSet}

// HasRollout reports whether Spec.Rollout applies to a kind of the group apps.
func HasRollout(kind string) bool { return rollouts[kind] != nil }

func errNoRollout(kind string) error {
	return fmt.Errorf("rollout is for a Deployment, DaemonSet or StatefulSet; for a %s use ready, fields or condition", kind)
}

func rolledOut(object *unstructured.Unstructured) (string, error) {
	check := rollouts[object.GetKind()]
	if check == nil {
		return "", errNoRollout(object.GetKind())
	}
	if number(object, "status", "observedGeneration") < object.GetGeneration() {
		return "its controller has not seen this generation", nil
	}
	return check(object)
}

func deployment(object *unstructured.Unstructured) (string, error) {
	if progress := conditionOf(object, "Progressing"); progress["reason"] == "ProgressDeadlineExceeded" {
		return "", fmt.Errorf("the rollout has failed%s", explanation(progress))
	}
	wanted, updated := number(object, "spec", "replicas"), number(object, "status", "updatedReplicas")
	if old := number(object, "status", "replicas") - updated; updated >= wanted && old > 0 {
		return fmt.Sprintf("%d old replicas are still there", old), nil
	}
	return shortfall(wanted, updated, wanted, number(object, "status", "availableReplicas")), nil
}

func daemonSet(object *unstructured.Unstructured) (string, error) {
	wanted := number(object, "status", "desiredNumberScheduled")
	return shortfall(toUpdate(object, wanted), number(object, "status", "updatedNumberScheduled"),
		wanted, number(object, "status", "numberAvailable")), nil
}

func statefulSet(object *unstructured.Unstructured) (string, error) {
	wanted := number(object, "spec", "replicas")
	return shortfall(toUpdate(object, wanted), number(object, "status", "updatedReplicas"),
		wanted, number(object, "status", "readyReplicas")), nil
}

// toUpdate is how many pods the controller will update by itself.
func toUpdate(object *unstructured.Unstructured, wanted int64) int64 {
	if strategy, _, _ := unstructured.NestedString(object.Object, "spec", "updateStrategy", "type"); strategy == "OnDelete" {
		return 0
	}
	return wanted - number(object, "spec", "updateStrategy", "rollingUpdate", "partition")
}

func shortfall(wantUpdated, updated, wantAvailable, available int64) string {
	switch {
	case updated < wantUpdated:
		return fmt.Sprintf("%d of %d pods are updated", updated, wantUpdated)
	case available < wantAvailable:
		return fmt.Sprintf("%d of %d pods are available", available, wantAvailable)
	}
	return ""
}

func number(object *unstructured.Unstructured, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}
