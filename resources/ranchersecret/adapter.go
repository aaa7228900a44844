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
		// Every update leaves the uid unknown, so a Secret that has to be made again needs no more than an update.
		return min(kind, change.Update), err
	})
}

func (adapter) EncodePlan(step *lifecycle.Step, _ *state, desired spec, _ scope.Plan, _ lifecycle.Action) {
	// Whether data_wo is written may turn out otherwise by the time of the apply, so every update leaves revision unknown.
	step.State.SetUnknown("uid", server.Revision, "reference")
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
