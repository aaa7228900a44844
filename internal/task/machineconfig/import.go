package machineconfig

import (
	"context"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/object"
)

// Import gives the state of an existing config. Its Applied has all the fields that were not written as write-only, of which
// the caller must store only those that cannot be secret.
func Import(ctx context.Context, client *kube.Client, ref kube.Ref) (State, error) {
	seen, err := apply.Import(ctx, client, ref)
	if err != nil {
		return State{}, err
	}
	visible, err := seen.View.Redacted(seen.Live, func() map[string]any { return seen.Current })
	config := unstructured.Unstructured{Object: visible}
	state := Inherit(ref, seen.State.UID)
	state.Applied = Spec{
		Kind: ref.Kind, Namespace: ref.Namespace, Fields: visible,
		Labels: object.UsersKeys(config.GetLabels()), Annotations: object.UsersKeys(config.GetAnnotations()),
	}
	generated := regexp.MustCompile(`^nc-(.+)-[a-z0-9]{5}$`).FindStringSubmatch(ref.Name)
	if generated != nil {
		state.Applied.GenerateName = generated[1]
	}
	return state, err
}

// Inherit gives the state of a config that something else has made. The uid may be empty. It needs no cluster.
func Inherit(ref kube.Ref, uid types.UID) State {
	return State{Object: apply.FromMove(ref.Object().Object, uid).WithoutManifest()}
}
