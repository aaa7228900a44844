package machineconfig

import (
	"context"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/machineconfig"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/task/provisioning"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

const objectKey = "object"

// adapter implements lifecycle.Adapter.
type adapter struct{}

type (
	state = machineconfig.State
	spec  = machineconfig.Spec
)

func (adapter) DecodeSpec(step *lifecycle.Step, values *server.Values) (spec, error) {
	desired := decode(step.Call, values)
	return desired, desired.Validate()
}

func (adapter) DecodeState(step *lifecycle.Step) (state, error) {
	s := state{Applied: decode(step.Call, step.Prior)}
	private, err := lifecycle.DecodePrivate(step.Private)
	if err != nil || private[objectKey] == nil {
		ref := machineconfig.Ref(s.Applied.Kind, s.Applied.Namespace, step.Prior.String("name"))
		s.Object = machineconfig.Recover(ref, step.Prior.String(lifecycle.OwnerID))
		return s, err
	}
	s.Object, err = apply.DecodeState(private[objectKey])
	return s, err
}

func (adapter) EncodeState(step *lifecycle.Step, s state) error {
	encodeState(step.Call, s)
	return nil
}

func encodeState(call *server.Call, s state) {
	ref := s.Object.Ref
	call.State.SetStrings(map[string]string{"id": s.ID(), "kind": ref.Kind, "name": ref.Name, lifecycle.OwnerID: s.Object.Owner})
	call.State.SetRevision(s.Object.Revision)
	call.State.Set(lifecycle.DriftName, tfvalue.StringList(s.Drift))
	call.Private = lifecycle.Private{objectKey: s.Object.WithoutManifest().Encode()}.Encode()
}

func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior state) (next *state, err error) {
	err = step.Scope.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := machineconfig.Read(ctx, step.Scope, on.Client, prior)
		if err == nil {
			encodeDrift(step.Call, seen.Applied)
			next = &seen
		}
		return err
	})
	return next, err
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *state, desired spec) (scope.Plan, error) {
	return step.Scope.Plan(ctx, footprint(prior), func(ctx context.Context, on *cluster.Cluster) (_ change.Kind, err error) {
		kind, effect := change.Update, machineconfig.Effect{}
		switch {
		case prior == nil:
			err = machineconfig.PlanCreate(ctx, step.Scope, on.Client, desired)
		case len(step.Replace) > 0:
			// Terraform plans a replacement a second time, as a create.
			effect, err = machineconfig.PlanReplace(ctx, on.Client, *prior, desired)
		default:
			kind, effect, err = machineconfig.PlanUpdate(ctx, step.Scope, on.Client, *prior, desired)
		}
		if err == nil && effect.Config != nil {
			err = provisioning.WarnOfMachineConfig(ctx, on.Client, effect.Config, effect.Fields, effect.IsCertain, step.Scope.Warn)
		}
		return kind, err
	})
}

func footprint(s *state) *scope.Footprint {
	if s == nil {
		return nil
	}
	return object.Footprint(&s.Object)
}

func (adapter) EncodePlan(step *lifecycle.Step, prior *state, _ spec, _ scope.Plan, _ lifecycle.Action) {
	step.PlanRevision()
	if prior == nil {
		step.State.SetUnknown("id", "name")
	}
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *state, desired spec) (next *state, err error) {
	var await machineconfig.AwaitMachines
	if step.Planned.Bool("wait_for_ready") {
		await = provisioning.AwaitMachineConfig
	}
	err = step.Scope.Write(ctx, footprint(prior), func(ctx context.Context, on *cluster.Cluster) (err error) {
		next, err = machineconfig.Write(ctx, step.Scope, on.Client, prior, desired, await)
		return err
	})
	return next, err
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior state) error {
	return step.Scope.Delete(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		return machineconfig.Delete(ctx, step.Scope, on.Client, prior)
	})
}
