package restart

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/restart"
	"terraform-provider-farrier/internal/tf/lifecycle"
	tfschema "terraform-provider-farrier/internal/tf/schema"
	"terraform-provider-farrier/internal/tf/server"
)

// Action is the action farrier_restart.
type Action struct{}

const invokeStep = "invoke"

func (Action) Schema() *tfprotov6.Schema {
	return server.Schema("Restarts Deployments, DaemonSets or StatefulSets each time that it is invoked, as `kubectl rollout restart` would. "+
		"It needs Terraform 1.14 or later. An action has no state, so only the resource of the same name finishes a failed restart by itself.",
		targetAttributes(), waitBlock(), tfschema.Timeouts(invokeStep))
}

func (Action) Validate(_ context.Context, call *server.Call) { validate(call) }

func (Action) Plan(ctx context.Context, call *server.Call) {
	_, err := planRestart(ctx, call, scopeOf(call), restart.New(), "")
	lifecycle.Report(&call.Diagnostics, "Cannot plan", err)
}

func (Action) Invoke(ctx context.Context, call *server.Call, progress func(string)) {
	spec, _ := decodeSpec(call.Config) // Validate has checked it.
	err := scopeOf(call).Write(ctx, nil, func(ctx context.Context, on *cluster.Cluster) error {
		warnings, err := restart.New().Run(ctx, on.Client, spec, progress)
		warn(call, warnings...)
		return err
	})
	lifecycle.Report(&call.Diagnostics, "Cannot restart", err)
}

func scopeOf(call *server.Call) *scope.Scope {
	return &scope.Scope{
		Run: call.Run, Warn: call.Diagnostics.AddWarning, Timeout: tfschema.Timeout(call.Config, invokeStep),
		Next: &scope.Reference{Name: call.Config.String(lifecycle.Cluster), Unknown: !call.Config.Known(lifecycle.Cluster)},
	}
}
