// Package restart restarts the pods of Deployments, DaemonSets and StatefulSets. As "kubectl rollout restart" does, it
// changes an annotation of the pod template. The value is an id and not the time, so writing it twice restarts once.
package restart

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/run"
)

// Annotation holds the id of the last restart. It is not kubectl's, which a manifest may set and a user may overwrite.
const Annotation = apply.RestartAnnotation

// manager owns nothing else, so that no owner of the workload takes the annotation for one of its fields.
const manager = "farrier-restart"

const APIVersion = "apps/v1"

// Kinds are those of APIVersion that have a rollout.
var Kinds = []string{"Deployment", "DaemonSet", "StatefulSet"}

// Workload restarts one workload, unless the annotation of its template has this value already.
func Workload(ctx context.Context, client *kube.Client, ref kube.Ref, annotation, value string) (*unstructured.Unstructured, error) {
	metadata := map[string]any{"annotations": map[string]any{annotation: value}}
	body, _ := json.Marshal(map[string]any{"spec": map[string]any{"template": map[string]any{"metadata": metadata}}}) // Plain values always encode.

	// Another resource's restart must not come between a request and its repeat after a lost reply.
	unlock, _, err := run.Lock(ctx, client, ref)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return client.Patch(ctx, ref, types.MergePatchType, body, kube.WriteOptions{FieldManager: manager})
}

// Target says which workloads to restart. It has a name or a selector.
type Target struct{ Kind, Namespace, Name, Selector string }

// An empty namespace means what it does for a patch: default with a name, and all with a selector.
func (t Target) asPatch() patch.Target {
	target := patch.Target{APIVersion: APIVersion, Kind: t.Kind, Namespace: t.Namespace, Name: t.Name, Selector: t.Selector}
	if t.Selector == "" {
		target.Namespace = cmp.Or(t.Namespace, metav1.NamespaceDefault)
	}
	return target
}

func (t Target) Validate() error { return t.asPatch().Validate() }

func (t Target) String() string { return t.asPatch().String() }

// find gives the workloads that exist, in the order of their names.
func (t Target) find(ctx context.Context, client *kube.Client) ([]*unstructured.Unstructured, error) {
	target := t.asPatch()
	if t.Selector != "" {
		listed, err := client.List(ctx, kube.Query{APIVersion: APIVersion, Kind: t.Kind, Namespace: t.Namespace, LabelSelector: t.Selector})
		return slices.DeleteFunc(listed, func(live *unstructured.Unstructured) bool { return live.GetDeletionTimestamp() != nil }), err
	}
	live, err := client.Get(ctx, kube.Ref{APIVersion: APIVersion, Kind: t.Kind, Namespace: target.Namespace, Name: t.Name})
	if err != nil {
		return nil, failure.Unless(err, failure.Gone)
	}
	return []*unstructured.Unstructured{live}, nil
}

func isPaused(workload *unstructured.Unstructured) bool {
	paused, _, _ := unstructured.NestedBool(workload.Object, "spec", "paused")
	return paused
}

// holdUp says why a workload's controller will not replace all of its pods by itself. It is empty if it will.
func holdUp(workload *unstructured.Unstructured) string {
	strategy, _, _ := unstructured.NestedString(workload.Object, "spec", "updateStrategy", "type")
	partition, _, _ := unstructured.NestedInt64(workload.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	switch {
	case isPaused(workload):
		return "is paused, so its pods restart only when it is resumed, and no wait covers it"
	case strategy == "OnDelete":
		return "has the strategy OnDelete, so each of its pods restarts only when someone deletes it"
	case partition > 0:
		return fmt.Sprintf("has the partition %d, so its pods with a lower ordinal do not restart", partition)
	}
	return ""
}

func describeHoldUps(client *kube.Client, workloads []*unstructured.Unstructured) []run.Warning {
	var sentences []string
	for _, workload := range workloads {
		reason := holdUp(workload)
		if reason != "" {
			sentences = append(sentences, fmt.Sprintf("On cluster %q, %s %s.", client.Name(), kube.RefOf(workload), reason))
		}
	}
	if sentences == nil {
		return nil
	}
	return []run.Warning{{Summary: "Not all pods restart", Detail: strings.Join(sentences, "\n")}}
}
