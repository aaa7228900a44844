package kubeadmtoken

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/kubeadm"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// olderOwnerID is the only attribute in which a state of 0.2.0 has the owner id.
const olderOwnerID = "holder_id"

// adapter implements lifecycle.Adapter.
type adapter struct{}

func (adapter) DecodeSpec(step *lifecycle.Step, values *server.Values) (kubeadm.Spec, error) {
	token, err := decodeToken(values)
	ttl, _ := time.ParseDuration(values.String("ttl")) // Validate has checked it.
	return kubeadm.Spec{
		Token: token, TokenUnknown: !values.Known("token_wo"), TTL: ttl,
		Renew:         !values.Same(step.Prior, "token_wo_version", "ttl", "triggers"),
		KeepDiscovery: values.Known("ca_cert_hash"), KeepToken: values.String(server.Revision) != "",
	}, err
}

// decodeToken gives nil for a token that is unknown. It is required, so only ignore_changes makes it null.
func decodeToken(values *server.Values) (*kubeadm.Token, error) {
	if !tfvalue.IsSet(values.Get("token_wo")) {
		return nil, nil
	}
	token, err := kubeadm.ParseToken(values.String("token_wo"))
	if err != nil {
		return nil, fmt.Errorf("token_wo is malformed: %w", err)
	}
	return &token, nil
}

func (adapter) DecodeState(step *lifecycle.Step) (kubeadm.State, error) {
	prior := step.Prior
	expires, _ := time.Parse(time.RFC3339, prior.String("expires_at")) // EncodeState wrote it.
	return kubeadm.State{
		Issued:   kubeadm.IssuedToken{ID: prior.String("token_id"), UID: types.UID(prior.String("uid")), Expires: expires, OwnerID: prior.String(olderOwnerID)},
		Endpoint: prior.String("endpoint"), CACertHash: prior.String("ca_cert_hash"), Revision: prior.String(server.Revision),
		Versioned: !prior.IsNull("token_wo_version"), Drift: lifecycle.Drift(prior),
	}, nil
}

func (adapter) EncodeState(step *lifecycle.Step, state kubeadm.State) error {
	step.State.SetString("token_id", state.Issued.ID)
	step.State.SetString("uid", string(state.Issued.UID))
	step.State.SetString("expires_at", state.Issued.Expires.Format(time.RFC3339))
	step.State.SetString(lifecycle.OwnerID, state.Issued.OwnerID)
	step.State.SetString(olderOwnerID, state.Issued.OwnerID)
	step.State.SetString("endpoint", state.Endpoint)
	step.State.SetString("ca_cert_hash", state.CACertHash)
	step.State.SetRevision(state.Revision)
	step.SetDrift(state.Drift)
	return nil
}

// Read never drops a token whose Secret is gone: that is expiry or drift, and a new resource would have an unknown hash.
func (adapter) Read(ctx context.Context, step *lifecycle.Step, prior kubeadm.State) (*kubeadm.State, error) {
	err := step.Scope.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		drift, err := prior.Issued.Drift(ctx, on.Client)
		if err == nil {
			prior.Drift = drift
		}
		return err
	})
	return &prior, err
}

func (adapter) Plan(ctx context.Context, step *lifecycle.Step, prior *kubeadm.State, spec kubeadm.Spec) (scope.Plan, error) {
	if prior != nil {
		lifecycle.Warn(step.Call, run.NoteStays(prior.Issued.OwnerID)...)
	}
	return step.Scope.Plan(ctx, prior.Footprint(), func(ctx context.Context, on *cluster.Cluster) (change.Kind, error) {
		if prior == nil {
			lifecycle.Warn(step.Call, kubeadm.PlanCreate(ctx, on.Client, spec)...)
			return change.Update, nil
		}
		return prior.Plan(ctx, on.Client, spec)
	})
}

func (adapter) EncodePlan(step *lifecycle.Step, prior *kubeadm.State, spec kubeadm.Spec, plan scope.Plan, action lifecycle.Action) {
	if action == lifecycle.Replace {
		step.Diagnostics.AddWarning("Token will be revoked", fmt.Sprintf("Apply revokes the token %s of cluster %q, "+
			"so a machine that has it and has not joined yet cannot join.", prior.Issued.ID, step.Scope.Prior.Name))
	}
	staysHere := action == lifecycle.Update && !plan.Cluster.MayBeAnother()
	if staysHere && prior.NeedsNoWrite(spec) && !step.MayLookUnchanged() {
		return
	}
	step.State.SetUnknown("token_id", "uid", "expires_at", server.Revision)
	if prior == nil {
		step.State.SetUnknown(olderOwnerID)
	}
	// These go into cloud-init, where an unknown value replaces every machine.
	if prior == nil || plan.Cluster == scope.Undecided {
		step.State.SetUnknown("ca_cert_hash", "endpoint")
	}
}

func (adapter) Apply(ctx context.Context, step *lifecycle.Step, prior *kubeadm.State, spec kubeadm.Spec) (next *kubeadm.State, err error) {
	err = step.Scope.Write(ctx, prior.Footprint(), func(ctx context.Context, on *cluster.Cluster) (err error) {
		if prior == nil {
			next, err = kubeadm.Create(ctx, on.Client, spec)
		} else {
			next, err = prior.Update(ctx, on.Client, spec)
		}
		return err
	})
	return next, err
}

func (adapter) Delete(ctx context.Context, step *lifecycle.Step, prior kubeadm.State) error {
	return step.Scope.Delete(ctx, func(ctx context.Context, on *cluster.Cluster) error { return prior.Issued.Revoke(ctx, on.Client) })
}
