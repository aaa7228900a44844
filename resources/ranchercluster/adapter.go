package ranchercluster

import (
	"context"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/ranchercluster"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
	"terraform-provider-farrier/internal/typed/rancher"
	"terraform-provider-farrier/internal/typed/schema"
)

// adapter implements lifecycle.Adapter.
type adapter struct{}

// task gives the domain code for one step, with the parts that need more than the table's arguments.
func task(step *lifecycle.Step) ranchercluster.Resource { return ranchercluster.New(step.Scope) }

func (adapter) DecodeSpec(step *lifecycle.Step, arguments *server.Values) (ranchercluster.Spec, error) {
	// In an apply, the step's State starts as the plan.
	return ranchercluster.Spec{
		Config: decode(step.Call, step.Config), Planned: decode(step.Call, step.State), Arguments: withDefaults(step, arguments),
		IsReplaced: len(step.Replace) > 0,
	}, nil
}

// withDefaults gives the arguments under the name and namespace that the plan has filled in.
func withDefaults(step *lifecycle.Step, arguments *server.Values) schema.Value {
	arguments = arguments.Clone()
	arguments.Copy(step.State, "fleet_namespace")
	return decode(step.Call, arguments)
}

func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior ranchercluster.State) (*ranchercluster.State, error) {
	return task(step).Read(ctx, prior)
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *ranchercluster.State, spec ranchercluster.Spec) (scope.Plan, error) {
	return task(step).Plan(ctx, prior, spec)
}

func (adapter) EncodePlan(step *lifecycle.Step, prior *ranchercluster.State, spec ranchercluster.Spec, plan scope.Plan, _ lifecycle.Action) {
	var before schema.Value
	if prior != nil {
		before = prior.Arguments
	}
	mayBeNew := plan.Change >= change.Recreate || plan.Cluster == scope.Undecided
	planned := rancher.Cluster().Plan(spec.Config, before, schema.PrivateState{}, func(field *schema.Field) bool {
		isMissing := field.Mode == schema.Computed && before[field.Name] == nil
		return mayBeNew || isMissing || field.Name == "resource_version"
	})
	tfschema.Write(rancher.Cluster(), planned, step.State)
	step.PlanRevision()
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *ranchercluster.State, spec ranchercluster.Spec) (*ranchercluster.State, error) {
	return task(step).Apply(ctx, prior, spec)
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior ranchercluster.State) error {
	return task(step).Delete(ctx, prior)
}
