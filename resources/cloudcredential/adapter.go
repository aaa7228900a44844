package cloudcredential

import (
	"cmp"
	"context"
	"time"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/cloudcredential"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// The keys of the private state.
const (
	secretKey    = "secret"
	inheritedKey = "inherited"
)

// adapter implements lifecycle.Adapter.
type adapter struct{}

type (
	state = cloudcredential.State
	spec  = cloudcredential.Spec
)

func (adapter) DecodeSpec(step *lifecycle.Step, values *server.Values) (spec, error) {
	texts := func(name string) map[string]string { return tfvalue.StringMap(values.Get(name)) }
	mayRotate := step.Prior != nil && !values.IsNull("rotate_when_changed")
	return spec{
		Name: values.String("name"), Description: values.String("description"), Labels: texts("labels"), Annotations: texts("annotations"),
		Driver: values.String("driver"), Config: texts("config"), WriteOnly: texts("config_wo"), Version: values.String("config_wo_version"),
		Harvester: values.String("harvester_cluster"), Rotate: mayRotate && !values.Same(step.Prior, "rotate_when_changed"),
		Partial: !values.Known("name", "description", "labels", "annotations", "harvester_cluster", "config", "config_wo", "config_wo_version"),
	}, nil
}

func (adapter) DecodeState(step *lifecycle.Step) (state, error) {
	prior := step.Prior
	s := state{Harvester: prior.String("harvester_cluster"), Token: prior.String("token_name"), Drift: lifecycle.Drift(prior)}
	s.ExpiresAt, _ = time.Parse(time.RFC3339, prior.String("expires_at"))
	ref, idErr := cloudcredential.ParseID(prior.String("id"))
	private, err := lifecycle.DecodePrivate(step.Private)
	if err != nil || private[secretKey] == nil {
		s.Secret = cloudcredential.Recover(ref, prior.String(lifecycle.OwnerID))
		return s, cmp.Or(err, idErr)
	}
	s.IsInherited = private[inheritedKey] != nil
	s.Secret, err = apply.DecodeState(private[secretKey])
	return s, err
}

func (adapter) EncodeState(step *lifecycle.Step, s state) error {
	encodeState(step.Call, s)
	return nil
}

func encodeState(call *server.Call, s state) {
	values := call.State
	values.SetString("id", s.ID())
	values.SetString(lifecycle.OwnerID, s.Secret.Owner)
	values.SetStringOrNull("token_name", s.Token)
	values.Set(lifecycle.DriftName, tfvalue.StringList(s.Drift))
	values.SetNull("expires_at", server.Revision)
	if !s.ExpiresAt.IsZero() {
		values.SetString("expires_at", s.ExpiresAt.UTC().Format(time.RFC3339))
	}
	if s.Harvester == "" {
		values.SetRevision(s.Secret.Revision)
	}
	private := lifecycle.Private{secretKey: s.Secret.Encode()}
	if s.IsInherited {
		private[inheritedKey] = []byte("true")
	}
	call.Private = private.Encode()
}

func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior state) (next *state, err error) {
	err = step.Scope.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := cloudcredential.Read(ctx, step.Scope, on.Client, prior)
		if err == nil {
			next = &seen
		}
		return err
	})
	return next, err
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *state, desired spec) (scope.Plan, error) {
	if len(step.Replace) > 0 {
		prior = nil // Terraform plans a replacement a second time, as a create.
	}
	return step.Scope.Plan(ctx, footprint(prior), func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		return cloudcredential.Plan(ctx, step.Scope, on.Client, prior, desired)
	})
}

func footprint(s *state) *scope.Footprint {
	if s == nil {
		return nil
	}
	return object.Footprint(&s.Secret)
}

func (adapter) EncodePlan(step *lifecycle.Step, prior *state, _ spec, _ scope.Plan, _ lifecycle.Action) {
	step.PlanRevision()
	if prior == nil {
		step.State.SetUnknown("id")
	}
	step.State.SetNull("expires_at", "token_name")
	if !step.Config.IsNull("harvester_cluster") {
		step.State.SetUnknown("expires_at", "token_name")
	}
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *state, desired spec) (next *state, err error) {
	err = step.Scope.Write(ctx, footprint(prior), func(ctx context.Context, on *cluster.Cluster) (err error) {
		next, err = cloudcredential.Write(ctx, step.Scope, on.Client, prior, desired)
		return err
	})
	return next, err
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior state) error {
	return step.Scope.Delete(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		return cloudcredential.Delete(ctx, step.Scope, on.Client, prior)
	})
}
