package restart

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/restart"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// adapter implements lifecycle.Adapter.
type adapter struct{}

type arguments struct {
	restart.Spec
	triggers map[string]string
	// areNew says that the triggers differ from the state's. mayBeNew says that some are unknown.
	areNew, mayBeNew bool
}

type plan struct {
	scope.Plan
	restarts bool
}

func (adapter) DecodeSpec(step *lifecycle.Step, values *server.Values) (arguments, error) {
	spec, err := decodeSpec(values)
	desired := arguments{Spec: spec, triggers: tfvalue.StringMap(values.Get(triggers))}
	if step.Prior != nil {
		desired.mayBeNew = !values.Known(triggers)
		desired.areNew = !desired.mayBeNew && !maps.Equal(desired.triggers, tfvalue.StringMap(step.Prior.Get(triggers)))
	}
	return desired, err
}

func (adapter) DecodeState(step *lifecycle.Step) (restart.State, error) {
	prior := step.Prior
	last := restart.Restart{ID: prior.String(restartID), Pending: restart.Pending(prior.String(pending))}
	for _, text := range tfvalue.Strings(prior.Get(restarted)) {
		kind, rest, _ := strings.Cut(text, "/")
		namespace, name, _ := strings.Cut(rest, "/")
		last.Done = append(last.Done, kube.Ref{APIVersion: restart.APIVersion, Kind: kind, Namespace: namespace, Name: name})
	}
	return restart.State{Salt: prior.String(salt), Last: last}, nil
}

func (adapter) EncodeState(step *lifecycle.Step, state restart.State) error {
	var names []string
	for _, ref := range state.Last.Done {
		names = append(names, ref.Kind+"/"+ref.Namespace+"/"+ref.Name)
	}
	step.State.Set(restarted, tfvalue.StringList(names))
	step.State.SetStringOrNull(restartID, state.Last.ID)
	step.State.SetStringOrNull(pending, string(state.Last.Pending))
	step.State.SetString(salt, state.Salt)
	return nil
}

// Read sends no request, since nothing that happens to a workload is drift.
func (adapter) Read(ctx context.Context, step *lifecycle.Step, _ restart.State) (*restart.State, error) {
	return nil, step.Scope.Read(ctx, func(context.Context, *cluster.Cluster) error { return nil })
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *restart.State, desired arguments) (result plan, err error) {
	switch {
	case desired.areNew, desired.mayBeNew && prior.Last.Pending == restart.PendingRestart:
		result.Plan, err = planRestart(ctx, step.Call, step.Scope, restart.New(), "")
	case desired.mayBeNew:
		result.Plan, err = planRestart(ctx, step.Call, step.Scope, restart.New(), ", if the triggers turn out to have changed")
	case prior != nil && prior.Last.Pending != "":
		result.Plan, err = planRestart(ctx, step.Call, step.Scope, new(resumed(step, *prior).Last), "")
	default:
		result.Plan, err = step.Scope.Plan(ctx, nil, func(context.Context, *cluster.Cluster) (change.Kind, error) { return change.None, nil })
		return result, err
	}
	result.restarts = true
	return result, err
}

// resumed gives the state from which an unfinished restart goes on. What was done on one cluster says nothing of another.
func resumed(step *lifecycle.Step, prior restart.State) restart.State {
	if prior.Last.Pending != "" && step.Scope.Prior.Name != step.Scope.Next.Name {
		prior.Last.Done = nil
	}
	return prior
}

func (adapter) EncodePlan(step *lifecycle.Step, prior *restart.State, desired arguments, planned plan, _ lifecycle.Action) {
	step.State.SetNull(pending)
	if prior == nil {
		step.State.Set(restarted, tfvalue.StringList(nil))
		step.State.SetUnknown(salt)
	}
	if planned.restarts {
		step.State.SetUnknown(restarted)
	}
	if desired.areNew || desired.mayBeNew {
		step.State.SetUnknown(restartID)
	}
}

// Apply saves new triggers beside an error too. If they then go back to the old values, the workloads that have been
// restarted meanwhile need another restart.
func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *restart.State, desired arguments) (next *restart.State, err error) {
	err = step.Scope.Write(ctx, nil, func(ctx context.Context, on *cluster.Cluster) error {
		switch {
		case prior == nil:
			next = new(restart.NewState())
		case desired.areNew:
			next = new(prior.Begin(desired.triggers))
		default:
			next = new(resumed(step, *prior))
		}
		warnings, err := next.Last.Run(ctx, on.Client, desired.Spec, func(string) {})
		warn(step.Call, warnings...)
		if err != nil {
			return fmt.Errorf("%w.\n\nThe next apply goes on from here, and restarts no workload a second time", err)
		}
		return nil
	})
	return next, err
}

// Delete leaves the annotation, whose removal would restart the pods.
func (adapter) Delete(context.Context, *lifecycle.Step, restart.State) error { return nil }
