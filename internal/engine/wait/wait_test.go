package wait

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
)

func TestEachCheckSaysWhatIsLacking(t *testing.T) {
	const workload = "{apiVersion: apps/v1, kind: %s, metadata: {generation: 2}, spec: {replicas: 3, %s}, status: {observedGeneration: 2, %s}}"
	const job = "{apiVersion: batch/v1, kind: Job, status: {startTime: '2026-01-01T00:00:00Z', %s}}"
	rollout, ready := Spec{Rollout: true}, Spec{Conditions: []Condition{{Type: "ready"}}}
	fields := func(path, pattern string) Spec { return Spec{Fields: map[string]string{path: pattern}} }

	for _, test := range []struct {
		spec         Spec
		object, want string
	}{
		{rollout, "{kind: Deployment, metadata: {generation: 2}, status: {observedGeneration: 1}}", "its controller has not seen this generation"},
		{rollout, fmt.Sprintf(workload, "Deployment", "", "replicas: 3, updatedReplicas: 1"), "1 of 3 pods are updated"},
		{rollout, fmt.Sprintf(workload, "Deployment", "", "replicas: 5, updatedReplicas: 3"), "2 old replicas are still there"},
		{rollout, fmt.Sprintf(workload, "Deployment", "", "replicas: 3, updatedReplicas: 3, availableReplicas: 2"), "2 of 3 pods are available"},
		{rollout, fmt.Sprintf(workload, "Deployment", "", "replicas: 3, updatedReplicas: 3, availableReplicas: 3"), ""},
		{rollout, fmt.Sprintf(workload, "Deployment", "", "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]"), "error: the rollout has failed (ProgressDeadlineExceeded)"},
		{rollout, fmt.Sprintf(workload, "DaemonSet", "", "desiredNumberScheduled: 2, numberAvailable: 2"), "0 of 2 pods are updated"},
		{rollout, fmt.Sprintf(workload, "DaemonSet", "updateStrategy: {type: OnDelete}", "desiredNumberScheduled: 2, numberAvailable: 2"), ""},
		{rollout, fmt.Sprintf(workload, "StatefulSet", "updateStrategy: {rollingUpdate: {partition: 2}}", "updatedReplicas: 1, readyReplicas: 3"), ""},
		{ready, "{}", "it has no condition ready"},
		{ready, "status: {conditions: [{type: Ready, status: 'False', reason: Slow, message: soon}]}", "the condition ready is False, not True (Slow: soon)"},
		{ready, "{metadata: {generation: 2}, status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}}", "the condition ready describes an earlier generation"},
		{ready, "{metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}}", "the condition ready describes an earlier generation"},
		{ready, "{metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}}", ""},
		{ready, "{metadata: {generation: 2}, status: {conditions: [{type: Ready, status: 'True'}]}}", ""},
		{ready, "status: {conditions: [{type: Ready, status: 'True'}]}", ""},
		{Spec{Ready: true}, fmt.Sprintf(job, "active: 1"), "it has no condition Complete"},
		{Spec{Ready: true}, fmt.Sprintf(job, "conditions: [{type: Complete, status: 'True'}]"), ""},
		{Spec{Ready: true}, fmt.Sprintf(job, "failed: 1, conditions: [{type: Failed, status: 'True'}]"), "error: it has failed: Job Failed. failed: 1/1"},
		{Spec{Ready: true}, "{apiVersion: v1, kind: Pod, status: {phase: Failed}}", "error: it has failed: Pod has completed, but not successfully"},
		{fields("status.ips[0]", "*"), "status: {ips: []}", "status.ips[0] is not set"},
		{fields("status.count", "^3$"), "status: {count: 3}", ""},
		{fields("status.phase", "Bound"), "status: {phase: Lost}", `status.phase is "Lost", which does not match "Bound"`},
		{fields("data.key", "^x$"), "{apiVersion: v1, kind: Secret, data: {key: aHVudGVyMg==}}", "data.key does not match"},
		{Spec{Ready: true}, "{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}}", "it is InProgress (PVC is not Bound. phase: Pending)"},
		{Spec{Ready: true}, "{apiVersion: v1, kind: ConfigMap}", ""},
	} {
		object, err := document.Decode(test.object)
		if err != nil {
			t.Fatal(err)
		}
		checks, err := test.spec.checks()
		if err != nil {
			t.Fatal(err)
		}
		got, err := checks[0](&unstructured.Unstructured{Object: object.(map[string]any)})
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", test.object, got, test.want)
		}
	}
}

func TestAWaitFollowsTheObject(t *testing.T) {
	cluster := sandbox.New(t, sandbox.Options{})
	client, err := kube.New("test", cluster.Config())
	if err != nil {
		t.Fatal(err)
	}
	ref := kube.Core("ConfigMap", cluster.Namespace(t), "a")
	spec := Spec{Fields: map[string]string{"data.phase": "done"}}

	finished := make(chan error, 1)
	go func() {
		_, err := spec.Await(t.Context(), client, ref, nil)
		finished <- err
	}()
	early := cluster.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %s}, data: {phase: early}}", ref.Namespace))
	cluster.Patch(t, "v1", "ConfigMap", ref.Namespace, "a", `{"data": {"phase": "done"}}`)
	if err := <-finished; err != nil {
		t.Fatal(err)
	}

	ended, end := context.WithCancel(t.Context())
	end()
	if _, err := spec.Await(ended, client, ref, early); err == nil || !strings.Contains(err.Error(), `last seen: data.phase is "early"`) {
		t.Errorf("a wait that ran out of time said: %v", err)
	}

	cluster.Delete(t, "v1", "ConfigMap", ref.Namespace, "a")
	if _, err := spec.Await(t.Context(), client, ref, early); err == nil || !strings.Contains(err.Error(), "was deleted") {
		t.Errorf("a wait for a deleted object said: %v", err)
	}
}
