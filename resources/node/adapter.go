package node

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/node"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// importedKey is in the private state from an import until the first update.
const importedKey = "imported"

// adapter implements lifecycle.Adapter.
type adapter struct{}

func (adapter) DecodeSpec(_ *lifecycle.Step, values *server.Values) (node.Spec, error) {
	return node.Spec{Name: values.String("name"), WaitForReady: values.Bool("wait_for_ready"), OnDestroy: onDestroy(values)}, nil
}

func (adapter) DecodeState(step *lifecycle.Step) (node.State, error) {
	prior := step.Prior
	imported, err := isImported(step.Call)
	return node.State{
		Node:      node.Node{Name: prior.String("name"), UID: types.UID(prior.String("uid")), OwnerID: prior.String(lifecycle.OwnerID)},
		OnDestroy: onDestroy(prior), ForceAfter: forceAfter(prior, node.Never), Imported: imported,
	}, err
}

func onDestroy(values *server.Values) node.OnDestroy {
	return node.OnDestroy(values.String("on_destroy"))
}

func forceAfter(values *server.Values, unset time.Duration) time.Duration {
	if given, err := time.ParseDuration(values.String("force_after")); err == nil {
		return given
	}
	return unset
}

func isImported(call *server.Call) (bool, error) {
	private, err := lifecycle.DecodePrivate(call.Private)
	return private[importedKey] != nil, err
}

func (adapter) EncodeState(step *lifecycle.Step, state node.State) error {
	step.State.SetStringOrNull("uid", string(state.Node.UID))
	step.State.SetStringOrNull(lifecycle.OwnerID, state.Node.OwnerID)
	private := lifecycle.Private{}
	if state.Imported {
		private[importedKey] = []byte("true")
	}
	step.Private = private.Encode()
	return nil
}

func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior node.State) (*node.State, error) {
	// The id of an imported node has to be in the state before an update marks the node with it.
	prior.Node.OwnerID = cmp.Or(prior.Node.OwnerID, run.NewOwnerID())
	return &prior, step.Scope.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		if prior.Node.UID == "" {
			return nil
		}
		return prior.Node.CheckExists(ctx, on.Client)
	})
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *node.State, spec node.Spec) (scope.Plan, error) {
	return step.Scope.Plan(ctx, prior.Footprint(spec), func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		if prior == nil {
			return change.Update, nil
		}
		return change.None, prior.Node.CheckExists(ctx, on.Client)
	})
}

// EncodePlan leaves the uid open in every update, because the node may be another by the time of the apply.
func (adapter) EncodePlan(step *lifecycle.Step, _ *node.State, _ node.Spec, _ scope.Plan, _ lifecycle.Action) {
	step.State.SetUnknown("uid")
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *node.State, spec node.Spec) (next *node.State, err error) {
	err = step.Scope.Write(ctx, prior.Footprint(spec), func(ctx context.Context, on *cluster.Cluster) (err error) {
		if prior == nil {
			next, err = node.Create(ctx, on.Client, spec)
		} else {
			next, err = node.Update(ctx, on.Client, *prior, spec)
		}
		return err
	})
	return next, err
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior node.State) error {
	return node.Delete(ctx, step.Scope, prior)
}
