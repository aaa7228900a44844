package typed

import (
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/tfcluster"
	"terraform-provider-farrier/internal/tfraw"
)

func (r *resource) Read(ctx context.Context, call *tfraw.Call) {
	prior := r.read(call, call.Prior)
	stored, ok := r.recall(call, prior)
	if !ok {
		return
	}
	refreshed := tfcluster.For(call).Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := r.engine.Read(ctx, on.Client, stored.object)
		if err != nil {
			return err
		}
		live, err := visible(seen.Live)
		if err != nil {
			return err
		}
		if now := r.kind.Shape().Refresh(prior, live, stored.memory); !reflect.DeepEqual(now, prior) {
			r.write(call, now)
		}
		if r.kind.HasWriteOnly() {
			setDrift(call.State, seen.Drift)
		}
		stored.object = seen.State
		call.Private = stored.encode()
		identify(call, seen.State.Ref)
		return nil
	})
	if refreshed == tfcluster.Gone {
		call.State = nil
	}
}

// visible gives an object without the write-only values that any resource has put in it, so that drift cannot bring
// them into state.
func visible(live *unstructured.Unstructured) (map[string]any, error) {
	object, err := claim.Conceal(live.Object)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kube.RefOf(live), err)
	}
	return object, nil
}
