package absent

import (
	"context"
	"path"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/absent"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// adapter implements lifecycle.Adapter.
type adapter struct{}

func (adapter) DecodeSpec(_ *lifecycle.Step, values *server.Values) (absent.Spec, error) {
	return decodeSpec(values), nil
}

func decodeSpec(values *server.Values) absent.Spec {
	return absent.Spec{
		Ref: kube.Ref{
			APIVersion: values.String("api_version"), Kind: values.String("kind"), Namespace: values.String("namespace"), Name: values.String("name"),
		},
		CompanionNamespace: values.String("companion_namespace"),
		Keep:               values.String("on_destroy") == "keep",
		DeleteData:         values.Bool("delete_data"),
	}
}

func (adapter) DecodeState(step *lifecycle.Step) (absent.State, error) {
	return decodeState(step.Prior), nil
}

func decodeState(prior *server.Values) absent.State {
	state := absent.State{Spec: decodeSpec(prior), OwnerID: prior.String(lifecycle.OwnerID), Drift: lifecycle.Drift(prior)}
	if namespace, name, ok := lifecycle.SplitName(prior.String(savedIn)); ok {
		state.SavedIn = kube.Core("Secret", namespace, name)
	}
	return state
}

func (adapter) EncodeState(step *lifecycle.Step, state absent.State) error {
	step.State.SetString(lifecycle.OwnerID, state.OwnerID)
	step.State.SetStringOrNull(savedIn, path.Join(state.SavedIn.Namespace, state.SavedIn.Name))
	step.SetDrift(state.Drift)
	return nil
}

func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior absent.State) (*absent.State, error) {
	err := step.Scope.Read(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		prior, err = prior.Read(ctx, on.Client)
		return err
	})
	return &prior, err
}

var objectArguments = []string{"api_version", "kind", "namespace", "name"}

// subject names the object in a warning, as far as it is known.
func subject(values *server.Values) string {
	return lifecycle.Subject(values, decodeSpec(values).Ref.String(), objectArguments...)
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *absent.State, spec absent.Spec) (scope.Plan, error) {
	footprint := prior.Footprint()
	if len(step.Replace) > 0 {
		// The CLIs drop the warnings of a replacement's second plan, so this one describes the create.
		prior, footprint = nil, nil
	}
	if prior != nil {
		lifecycle.Warn(step.Call, run.NoteStays(prior.OwnerID)...)
	}

	warnings := []run.Warning{absent.PlanUnchecked(subject(step.Config))}
	plan, err := step.Scope.Plan(ctx, footprint, func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		if !step.Config.Known(objectArguments...) || !step.Config.Known("companion_namespace", "on_destroy", "delete_data") {
			return change.Update, nil
		}
		from := prior
		if prior != nil && step.Scope.IsElsewhere(on) {
			from = &absent.State{OwnerID: prior.OwnerID} // Its copy is not lost, but on the other cluster.
		}
		needed, found, err := absent.Plan(ctx, on.Client, from, spec)
		if err == nil {
			warnings = found
		}
		return needed, err
	})
	isPlanned := plan.Cluster != scope.Skipped || step.IsEdited()
	if err == nil && isPlanned && !step.IsReplacementsCreate() {
		for _, warning := range warnings {
			lifecycle.WarnAbout(step.Call, subject(step.Config), warning)
		}
	}
	return plan, err
}

func (adapter) EncodePlan(step *lifecycle.Step, _ *absent.State, _ absent.Spec, _ scope.Plan, _ lifecycle.Action) {
	step.State.SetUnknown(savedIn)
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *absent.State, spec absent.Spec) (next *absent.State, err error) {
	err = step.Scope.Write(ctx, prior.Footprint(), func(ctx context.Context, on *cluster.Cluster) (err error) {
		next, err = absent.Apply(ctx, on.Client, prior, spec)
		return err
	})
	return next, err
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior absent.State) error {
	return step.Scope.Delete(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		warnings, err := absent.Delete(ctx, on.Client, prior)
		for _, warning := range warnings {
			lifecycle.WarnAbout(step.Call, subject(step.Prior), warning)
		}
		return err
	})
}
