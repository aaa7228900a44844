package ranchersecret

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

const secretKey = "secret"

// adapter implements lifecycle.Adapter.
type adapter struct{}

type state struct {
	secret apply.State
	drift  []string
}

func (s *state) stored() *apply.State {
	if s == nil {
		return nil
	}
	return &s.secret
}

type spec struct {
	ranchersecret.Secret
	// ignored says that the plan has no data. data_wo is required, so only ignore_changes does that.
	ignored bool
}

func decode(values *server.Values) ranchersecret.Secret {
	return ranchersecret.Secret{
		Namespace: values.String("namespace"), Name: values.String("name"), Type: values.String("type"), Owner: values.String(lifecycle.OwnerID),
		Labels: tfvalue.StringMap(values.Get("labels")), Annotations: tfvalue.StringMap(values.Get("annotations")),
		AuthorizedClusters: tfvalue.Strings(values.Get("authorized_clusters")),
		Data:               tfvalue.StringMap(values.Get("data_wo")), Version: values.String("data_wo_version"),
		Partial: !values.Known("labels", "annotations", "authorized_clusters", "data_wo", "data_wo_version"),
	}
}

func (adapter) DecodeSpec(step *lifecycle.Step, values *server.Values) (spec, error) {
	desired := spec{Secret: decode(values), ignored: step.Prior != nil && values.IsNull("data_wo")}
	desired.Owner = step.Prior.String(lifecycle.OwnerID)
	return desired, nil
}

func (adapter) DecodeState(step *lifecycle.Step) (state, error) {
	private, err := lifecycle.DecodePrivate(step.Private)
	secret, secretErr := decode(step.Prior).DecodeState(private[secretKey], step.Prior.String("uid"))
	return state{secret: secret}, cmp.Or(err, secretErr)
}

func (adapter) EncodeState(step *lifecycle.Step, s state) error {
	step.State.SetString("uid", string(s.secret.UID))
	step.State.SetString(lifecycle.OwnerID, s.secret.Owner)
	step.State.SetString(server.Revision, s.secret.Revision)
	if step.Planned != nil && step.Planned.Known(server.Revision) {
		step.State.Copy(step.Planned, server.Revision) // Should the apply have repaired new drift, the next refresh says so.
	}
	step.State.SetString("reference", decode(step.State).Reference())
	step.SetDrift(s.drift)
	step.Private = lifecycle.Private{secretKey: s.secret.Encode()}.Encode()
	return nil
}

func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior state) (next *state, err error) {
	err = step.Scope.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := ranchersecret.Refresh(ctx, step.Scope, on.Client, prior.secret)
		if err == nil {
			next = &state{secret: seen.State, drift: seen.Drift}
		}
		return err
	})
	return next, err
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *state, desired spec) (scope.Plan, error) {
	if len(step.Replace) > 0 || !step.Config.Known("namespace", "name", "type") {
		// There is nothing to compare yet. Terraform plans a replacement a second time, as a create.
		return step.Scope.Plan(ctx, nil, func(context.Context, *cluster.Cluster) (change.Kind, error) { return change.Update, nil })
	}
	return step.Scope.Plan(ctx, object.Footprint(prior.stored()), func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		if desired.ignored {
			_, err := ranchersecret.Read(ctx, on.Client, prior.secret)
			return change.None, err
		}
		kind, err := ranchersecret.Plan(ctx, step.Run, on.Client, prior.stored(), desired.Secret)
		isNew := prior == nil || kind == change.Recreate
		if isNew && err == nil {
			_, err = ranchersecret.PlanCreate(ctx, step.Scope, on.Client, prior.stored(), desired.Secret)
		}
		if kind != change.None && err == nil && !keepsData(step) {
			err = requireWatched(ctx, step, on, desired.Secret)
		}
		if kind == change.Replace {
			return change.Update, err // Only an immutable Secret needs that, and apply says so.
		}
		return kind, err
	})
}

// keepsData reports whether data_wo_version rules out a write of data_wo. It goes by the state alone, so the plan that
// Terraform makes again during the apply agrees with the first.
func keepsData(step *lifecycle.Step) bool {
	if step.Prior == nil || step.Prior.String(server.Revision) == "" {
		return false
	}
	version := step.Config.String("data_wo_version")
	return version != "" && version == step.Prior.String("data_wo_version") && len(lifecycle.Drift(step.Prior)) == 0
}

func requireWatched(ctx context.Context, step *lifecycle.Step, on *cluster.Cluster, secret ranchersecret.Secret) error {
	if len(secret.AuthorizedClusters) == 0 {
		return nil
	}
	changes, err := ranchersecret.HasNewData(ctx, on.Client, secret)
	if !changes {
		return err
	}
	return ranchersecret.RequireWatched(ctx, step.Run, on.Client, secret, "namespace")
}

func (adapter) EncodePlan(step *lifecycle.Step, _ *state, desired spec, plan scope.Plan, action lifecycle.Action) {
	isNew := action != lifecycle.Update || len(step.Replace) > 0 || plan.Change == change.Recreate
	// A uid that the first plan has promised must stay known in the second, even if that has to do without the cluster.
	isUnchecked := !plan.Cluster.Answered() && step.Scope.MayReplace()
	mayBeNew := isNew || isUnchecked || plan.Cluster.MayBeAnother()
	if mayBeNew {
		step.State.SetUnknown("uid")
	}
	// Without a version, data_wo may have another value by the time of the apply.
	mayWriteData := mayBeNew || !keepsData(step)
	// The CLI skips an update that shows no change, such as the one that marks an imported Secret.
	mayShowNothing := desired.Partial || step.Prior != nil && step.State.Same(step.Prior)
	if mayWriteData || mayShowNothing {
		step.State.SetUnknown(server.Revision)
	}
	step.State.SetUnknown("reference")
	if step.Config.Known("namespace", "name") {
		step.State.SetString("reference", desired.Reference())
	}
	if desired.ignored {
		step.Diagnostics.AddWarning("data_wo is in ignore_changes", fmt.Sprintf("This update of %s may write the present data_wo all the same. "+
			"To write it only when you choose, set data_wo_version instead.", desired.Ref()))
	}
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *state, desired spec) (next *state, err error) {
	err = step.Scope.Write(ctx, object.Footprint(prior.stored()), func(ctx context.Context, on *cluster.Cluster) error {
		result, err := ranchersecret.Write(ctx, on.Client, prior.stored(), desired.Secret)
		// A create that is saved beside an error is tainted, and its destroy removes whatever bears the owner id.
		partlyCreated := prior == nil && result.Written
		if err == nil || partlyCreated {
			next = &state{secret: result.State}
		}
		return err
	})
	return next, err
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior state) error {
	return object.Delete(ctx, step.Scope, prior.secret, metav1.DeletePropagationBackground)
}
