package request

import (
	"context"
	"reflect"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/schema"
)

// adapter implements lifecycle.Adapter. Its state is the arguments, with the credential among them.
type adapter struct{ *request }

// arguments are a configuration and, in an apply, its plan.
type arguments struct{ config, planned schema.Value }

func (a adapter) DecodeState(step *lifecycle.Step) (schema.Value, error) {
	return tfschema.Read(step.Call, a.tree(), step.Prior), nil
}

func (a adapter) DecodeSpec(step *lifecycle.Step, _ *server.Values) (arguments, error) {
	return arguments{config: tfschema.Read(step.Call, a.tree(), step.Config), planned: tfschema.Read(step.Call, a.tree(), step.Planned)}, nil
}

func (a adapter) EncodeState(step *lifecycle.Step, state schema.Value) error {
	tfschema.Write(a.tree(), state, step.State)
	return nil
}

// Read only learns whether the cluster is still there.
func (adapter) Read(ctx context.Context, step *lifecycle.Step, _ schema.Value) (*schema.Value, error) {
	return nil, step.Scope.Read(ctx, func(context.Context, *cluster.Cluster) error { return nil })
}

func (a adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *schema.Value, desired arguments) (scope.Plan, error) {
	plan, err := step.Scope.Plan(ctx, nil, func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		issues := prior == nil || step.Scope.IsElsewhere(on)
		if issues && a.check != nil && schema.Known(desired.config) {
			planned := a.tree().Plan(desired.config, nil, privateState(step), nil)
			content, err := a.encode(planned)
			if err != nil {
				return change.None, err
			}
			lifecycle.Warn(step.Call, a.check(ctx, on.Client, content)...)
		}
		return change.None, nil
	})
	if prior != nil && !reflect.DeepEqual(a.tree().Plan(desired.config, *prior, privateState(step), nil), *prior) {
		plan.RequireUpdate()
	}
	return plan, err
}

func (a adapter) EncodePlan(step *lifecycle.Step, prior *schema.Value, desired arguments, plan scope.Plan, _ lifecycle.Action) {
	// Nothing tells a cluster from itself under another name, so either gets a new credential. But a state that was
	// moved here has no cluster yet, and keeps its credential whichever it gets.
	issues := plan.Cluster.MayBeAnother() && !step.Scope.IsFromOtherProvider()
	if issues && a.caution != "" && step.Run.FirstTime(a.caution) {
		step.Diagnostics.AddWarning("Credential stored in the state", a.caution)
	}
	var was schema.Value
	if prior != nil {
		was = *prior
		tfschema.RequireReplace(step.Call, a.tree().RequiresReplace(was, a.tree().Plan(desired.config, was, privateState(step), nil), privateState(step)))
	}
	isCredential := func(f *schema.Field) bool { return issues && f.Mode == schema.Computed && f.Name != "id" }
	tfschema.Write(a.tree(), a.tree().Plan(desired.config, was, privateState(step), isCredential), step.State)
}

func privateState(step *lifecycle.Step) schema.PrivateState {
	return schema.PrivateState{Imported: step.Scope.IsFromOtherProvider()}
}

// Apply issues only if the plan has left the credential unknown.
func (a adapter) Apply(ctx context.Context, step *lifecycle.Step, _ *schema.Value, desired arguments) (*schema.Value, error) {
	next := desired.planned
	err := step.Scope.Write(ctx, nil, func(ctx context.Context, on *cluster.Cluster) error {
		if schema.Known(desired.planned) {
			return nil
		}
		content, err := a.encode(desired.planned)
		if err != nil {
			return err
		}
		reply, err := a.issue(ctx, step.Call, on.Client, content)
		next = a.tree().ResolveUnknowns(desired.planned, reply)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &next, nil
}

// encode leaves out the unknowns, which are the server's to choose. A name that it chose for the last cluster is kept.
func (a adapter) encode(planned schema.Value) (map[string]any, error) {
	content, _, err := a.tree().Encode(schema.Change{Planned: a.tree().ResolveUnknowns(planned, nil)})
	return content, err
}

// Delete only forgets. Kubernetes can revoke neither a certificate nor a single token.
func (adapter) Delete(context.Context, *lifecycle.Step, schema.Value) error { return nil }
