package ranchersecret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// RequirePermissions checks the permissions that a Secret's whole life needs. Rancher gives a standard user enough of
// them by name, if the Secret has the right type.
func RequirePermissions(ctx context.Context, client *kube.Client, namespace string) error {
	if client.GrantsSecretsByName(ctx, namespace) {
		return nil
	}
	return requireInNamespace(ctx, client, namespace)
}

func requireInNamespace(ctx context.Context, client *kube.Client, namespace string) error {
	return client.RequirePermissions(ctx, kube.Permissions{Resource: "secrets", Namespace: namespace, Verbs: []string{"create", "get", "update", "patch", "delete"}})
}

// forCreator gives a new Secret the type that its creator needs. With any other, a standard user would create a Secret that
// nobody can refresh or destroy.
func (s Secret) forCreator(ctx context.Context, client *kube.Client) (Secret, error) {
	if s.Type == kube.CreatorSecretType || !client.GrantsSecretsByName(ctx, s.Namespace) {
		return s, nil
	}
	if s.anyType {
		s.Type = kube.CreatorSecretType
		return s, nil
	}
	return s, fmt.Errorf("%w\n\nOr set type = %q, to which Rancher gives its creator rights. That does for a secret:// reference, "+
		"a selector file and S3, and not for a registry", requireInNamespace(ctx, client, s.Namespace), kube.CreatorSecretType)
}

// PlanPermissions is RequirePermissions for a plan. The rights in a namespace that does not exist yet come with it.
func PlanPermissions(ctx context.Context, client *kube.Client, namespace string) error {
	err := RequirePermissions(ctx, client, namespace)
	if failure.Is(err, failure.Forbidden) && client.PresenceOf(ctx, kube.Core("Namespace", "", namespace)) == kube.Absent {
		return nil
	}
	return err
}

// NameTakenError says that the name belongs to someone else's Secret.
type NameTakenError struct{ apply.ExistsError }

func (e *NameTakenError) Error() string {
	if e.Owner == "" {
		return e.WithRemedy("choose another name, or import it")
	}
	return e.WithRemedy("import it")
}

// CheckNameFree gives a *NameTakenError unless the name is free, or the Secret there is the resource's to write. It
// gives the owner id of such a Secret.
func CheckNameFree(ctx context.Context, client *kube.Client, secret Secret) (owner string, err error) {
	live, err := client.GetCached(ctx, secret.Ref())
	if err != nil || live.GetDeletionTimestamp() != nil {
		return "", failure.Unless(err, failure.Gone)
	}
	owner = apply.OwnerOf(live)
	isOurs := owner != "" && owner == secret.Owner
	if isOurs || run.Resumes(owner) {
		return owner, nil
	}
	return "", &NameTakenError{apply.ExistsError{Cluster: client.Name(), Ref: secret.Ref(), Owner: owner}}
}

// ReserveName is CheckNameFree for a create that has other work to do before Write. If the name is taken, this run will
// not delete that Secret either, since the guest cluster would then have none.
func ReserveName(ctx context.Context, client *kube.Client, secret Secret) (owner string, err error) {
	unlock, _, err := run.Lock(ctx, client, secret.Ref())
	if err != nil {
		return "", err
	}
	defer unlock()
	owner, err = CheckNameFree(ctx, client, secret)
	if _, taken := errors.AsType[*NameTakenError](err); taken {
		run.NoteWanted(client, secret.Ref())
	}
	return owner, err
}

// Read compares the Secret with its state. Where the user may not, the error prints the Role.
func Read(ctx context.Context, client *kube.Client, state apply.State) (apply.ReadResult, error) {
	seen, err := apply.Read(ctx, client, state)
	if apierrors.IsForbidden(err) {
		err = cmp.Or(RequirePermissions(ctx, client, state.Ref.Namespace), err)
	}
	return seen, err
}

// Refresh is Read, and warns of a Secret that counts as gone because another resource has taken it over.
func Refresh(ctx context.Context, in *scope.Scope, client *kube.Client, state apply.State) (apply.ReadResult, error) {
	seen, err := Read(ctx, client, state)
	if disowned, ok := errors.AsType[*apply.DisownedError](err); ok {
		in.Warn("Secret has another owner", "On "+disowned.Error()+".")
	}
	return seen, err
}

// Plan tells what Write would do, and writes nothing. The state is nil for a new Secret.
func Plan(ctx context.Context, current *run.Run, client *kube.Client, state *apply.State, secret Secret) (change.Kind, error) {
	plan, err := apply.Plan(ctx, current, client, state, secret.spec())
	if NeedsOwnerMark(state) {
		plan.Change = max(plan.Change, change.Update)
	}
	willWrite := err == nil && plan.Change != change.None
	if willWrite || failure.Is(err, failure.Forbidden) {
		err = cmp.Or(PlanPermissions(ctx, client, secret.Namespace), err)
	}
	return plan.Change, err
}

// PlanCreate checks what would stop a new Secret. A taken name only warns, since the run may free it. It gives the Secret
// that has the name, if one does. The state is nil in the plan of a create.
func PlanCreate(ctx context.Context, in *scope.Scope, client *kube.Client, state *apply.State, secret Secret) (*NameTakenError, error) {
	if err := PlanPermissions(ctx, client, secret.Namespace); err != nil {
		return nil, err
	}
	if _, err := secret.forCreator(ctx, client); err != nil {
		return nil, err
	}
	_, err := CheckNameFree(ctx, client, secret)
	taken, ok := errors.AsType[*NameTakenError](err)
	if !ok {
		return nil, err
	}
	// The plan of a create does not know the instance that it replaces, whose Secret this may be.
	mayBeReplaced := state == nil && taken.Owner != ""
	if !mayBeReplaced {
		in.Warn("Secret already exists", "Unless it is gone by then, apply will fail on "+strings.TrimSuffix(taken.Error(), ".")+".")
	}
	return taken, nil
}

// Write creates or updates the Secret. The state is nil for a new one.
func Write(ctx context.Context, client *kube.Client, state *apply.State, secret Secret) (apply.WriteResult, error) {
	if err := RequirePermissions(ctx, client, secret.Namespace); err != nil {
		return apply.WriteResult{}, err
	}
	if state == nil || state.Ref != secret.Ref() {
		var err error
		secret, err = secret.forCreator(ctx, client)
		if err != nil {
			return apply.WriteResult{}, err
		}
	}
	result, err := apply.Write(ctx, client, state, secret.spec())
	if exists, taken := errors.AsType[*apply.ExistsError](err); taken {
		err = &NameTakenError{*exists}
	}
	return result, err
}

// NeedsOwnerMark reports whether the state is of an imported Secret that does not bear its owner id yet. Until it does,
// the Secret's former owner could still delete it.
func NeedsOwnerMark(state *apply.State) bool {
	return state != nil && state.Imported && run.IsDrawn(state.Owner)
}
