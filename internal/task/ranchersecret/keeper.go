package ranchersecret

import (
	"cmp"
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
)

// Keeper looks after the Secrets of one run. Delete is the engine's. The zero value is ready for use.
type Keeper struct{ apply.Engine }

// Require checks the rights that the Secret's whole life needs. A standard Rancher user has only the first of them,
// and would otherwise create a Secret that nobody can refresh or destroy.
func Require(ctx context.Context, client *kube.Client, namespace string) error {
	return client.RequirePermissions(ctx, kube.Permissions{Resource: "secrets", Namespace: namespace, Verbs: []string{"create", "get", "update", "patch", "delete"}})
}

// TakenError says that the name belongs to someone else's Secret.
type TakenError struct{ apply.ExistsError }

func (e *TakenError) Error() string {
	if e.Owner == "" {
		return e.WithRemedy("choose another name, or import it")
	}
	return e.WithRemedy("import it")
}

// Vacant gives a *TakenError unless the name is free, or the Secret there is the resource's to write. It gives the
// owner id of such a Secret.
func Vacant(ctx context.Context, client *kube.Client, secret Secret) (owner string, err error) {
	live, err := client.GetCached(ctx, secret.Ref())
	if err != nil || live.GetDeletionTimestamp() != nil {
		return "", failure.Unless(err, failure.Gone)
	}
	owner = apply.OwnerOf(live)
	ours := owner != "" && owner == secret.Owner
	if ours || run.Resumes(owner) {
		return owner, nil
	}
	return "", &TakenError{apply.ExistsError{Cluster: client.Name(), Ref: secret.Ref(), Owner: owner}}
}

// Reserve is Vacant for a create that has other work to do before Put. If the name is taken, this run will not delete
// that Secret either: it would be left without one.
func Reserve(ctx context.Context, client *kube.Client, secret Secret) (owner string, err error) {
	unlock, _, err := run.Lock(ctx, client, secret.Ref())
	if err != nil {
		return "", err
	}
	defer unlock()
	owner, err = Vacant(ctx, client, secret)
	if _, taken := errors.AsType[*TakenError](err); taken {
		run.NoteWanted(client, secret.Ref())
	}
	return owner, err
}

// Look compares the Secret with its state. Where the user may not, the error prints the Role.
func (k *Keeper) Look(ctx context.Context, client *kube.Client, state apply.State) (apply.Observation, error) {
	seen, err := k.Read(ctx, client, state)
	if apierrors.IsForbidden(err) {
		err = cmp.Or(Require(ctx, client, state.Ref.Namespace), err)
	}
	return seen, err
}

// Foresee tells what Put would do, and writes nothing. The state is nil for a new Secret.
func (k *Keeper) Foresee(ctx context.Context, client *kube.Client, state *apply.State, secret Secret) (apply.Verdict, error) {
	verdict, err := k.Plan(ctx, client, state, secret.spec())
	verdict.Update = verdict.Update || AwaitsMark(state)
	if err == nil && verdict.Update || failure.Is(err, failure.Forbidden) {
		if missing := Require(ctx, client, secret.Namespace); missing != nil {
			return verdict, missing
		}
	}
	return verdict, err
}

// Put creates or updates the Secret. The state is nil for a new one.
func (k *Keeper) Put(ctx context.Context, client *kube.Client, state *apply.State, secret Secret) (result apply.Result, err error) {
	if err := Require(ctx, client, secret.Namespace); err != nil {
		return result, err
	}
	if state == nil {
		result, err = k.Create(ctx, client, secret.spec())
	} else {
		result, err = k.Update(ctx, client, *state, secret.spec())
	}
	if exists, taken := errors.AsType[*apply.ExistsError](err); taken {
		err = &TakenError{*exists}
	}
	return result, err
}

// AwaitsMark reports whether the state is of an import that no apply has marked yet. Until one does, the Secret's
// former owner could still delete it.
func AwaitsMark(state *apply.State) bool {
	return state != nil && state.Inherited && run.IsDrawn(state.Owner)
}
