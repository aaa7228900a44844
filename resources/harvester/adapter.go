package harvester

import (
	"context"

	"terraform-provider-farrier/internal/task/cloudprovider"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
)

// adapter implements lifecycle.Adapter.
type adapter struct{}

func clusters(step *lifecycle.Step) cloudprovider.Clusters {
	return cloudprovider.Clusters{Harvester: step.Scopes[0], Rancher: step.Scopes[1]}
}

func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior cloudprovider.State) (*cloudprovider.State, error) {
	return clusters(step).Read(ctx, prior)
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *cloudprovider.State, spec cloudprovider.Spec) (cloudprovider.Plan, error) {
	return clusters(step).Plan(ctx, prior, spec)
}

func (adapter) EncodePlan(step *lifecycle.Step, prior *cloudprovider.State, spec cloudprovider.Spec, plan cloudprovider.Plan, _ lifecycle.Action) {
	encodeReference(step.State, spec)
	step.State.SetStringOrUnknown("chart_values", plan.ChartValues)
	step.State.SetUnknown("secret_uid", "previous_token_active")
	if prior != nil {
		plan.Restart.Warn(step.Scope, prior.Spec.Guest)
	}
	// Otherwise revision stays known, so that nothing which restarts pods on it is planned.
	if prior == nil || plan.Restart != cloudprovider.NoRestart {
		step.State.SetUnknown(server.Revision)
	}
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *cloudprovider.State, spec cloudprovider.Spec) (*cloudprovider.State, error) {
	planned := cloudprovider.Planned{ChartValues: step.Planned.String("chart_values")}
	if step.Planned.Known(server.Revision) {
		planned.Revision = new(step.Planned.String(server.Revision))
	}
	return clusters(step).Apply(ctx, prior, spec, planned)
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior cloudprovider.State) error {
	return clusters(step).Delete(ctx, prior)
}
