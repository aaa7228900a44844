package ranchersecret

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/object"
)

// Keeper looks after the Secrets of one run. Delete is the engine's. The zero value is ready for use.
type Keeper struct{ object.Engine }

// Require checks the rights that the Secret's whole life needs. A standard Rancher user has only the first of them,
// and would otherwise create a Secret that nobody can refresh or destroy.
func Require(ctx context.Context, client *kube.Client, namespace string) error {
	return client.Require(ctx, kube.Rights{Resource: "secrets", Namespace: namespace, Verbs: []string{"create", "get", "update", "patch", "delete"}})
}

// TakenError says that the name belongs to someone else's Secret.
type TakenError struct {
	Cluster string
	Ref     kube.Ref
	// Marked says that Farrier made it, so this very run may be about to destroy it.
	Marked bool
}

func (e *TakenError) Error() string {
	return fmt.Sprintf("cluster %q: %s already exists, and this resource did not create it; choose another name, or import it", e.Cluster, e.Ref)
}

// Vacant gives a *TakenError unless the name is free, or holds this configuration's own half-done work.
func (k *Keeper) Vacant(ctx context.Context, client *kube.Client, secret Secret) error {
	live, err := client.Observe(ctx, secret.Ref())
	if err != nil || live.GetDeletionTimestamp() != nil {
		return failure.Unless(err, failure.Gone)
	}
	if _, err = k.Read(ctx, client, secret.Recover()); failure.Is(err, failure.Gone) {
		return &TakenError{Cluster: client.Name(), Ref: secret.Ref(), Marked: marked(live)}
	}
	return err
}

// Look compares the Secret with its state. Where the user may not, the error prints the Role.
func (k *Keeper) Look(ctx context.Context, client *kube.Client, state object.State) (object.Observation, error) {
	seen, err := k.Read(ctx, client, state)
	if apierrors.IsForbidden(err) {
		err = cmp.Or(Require(ctx, client, state.Ref.Namespace), err)
	}
	return seen, err
}

// Foresee tells what Put would do, and writes nothing. The state is nil for a new Secret.
func (k *Keeper) Foresee(ctx context.Context, client *kube.Client, state *object.State, secret Secret) (object.Verdict, error) {
	verdict, err := k.Plan(ctx, client, state, secret.spec())
	if err == nil && verdict.Update || failure.Is(err, failure.Forbidden) {
		if missing := Require(ctx, client, secret.Namespace); missing != nil {
			return verdict, missing
		}
	}
	return verdict, err
}

// Put creates or updates the Secret. The state is nil for a new one.
func (k *Keeper) Put(ctx context.Context, client *kube.Client, state *object.State, secret Secret) (result object.Result, err error) {
	if err := Require(ctx, client, secret.Namespace); err != nil {
		return result, err
	}
	if state == nil {
		result, err = k.Create(ctx, client, secret.spec())
	} else {
		result, err = k.Update(ctx, client, *state, secret.spec())
	}
	if _, taken := errors.AsType[*object.ExistsError](err); taken {
		err = &TakenError{Cluster: client.Name(), Ref: secret.Ref()}
	}
	return result, err
}

// Import describes an existing Secret, without its data. One that Farrier wrote resumes from its record, so that
// nothing needs writing again.
func Import(ctx context.Context, client *kube.Client, namespace, name string) (Secret, object.Observation, error) {
	secret := Secret{Namespace: namespace, Name: name}
	if err := Require(ctx, client, namespace); err != nil {
		return secret, object.Observation{}, err
	}
	seen, err := object.Import(ctx, client, secret.Ref())
	if err != nil {
		return secret, seen, err
	}
	authored := unstructured.Unstructured{Object: seen.Current}
	secret.Labels, secret.Annotations = authored.GetLabels(), authored.GetAnnotations()
	secret.Type, _ = seen.Live.Object["type"].(string)
	for _, annotation := range AuthorizationAnnotations {
		if listed := secret.Annotations[annotation]; listed != "" && secret.AuthorizedClusters == nil {
			secret.AuthorizedClusters = strings.Split(listed, ",")
		}
		delete(secret.Annotations, annotation)
	}
	if !marked(seen.Live) {
		return secret, seen, nil
	}

	ledger, err := claim.Store{Client: client}.Observe(ctx, seen.Live, claim.WithCompanion)
	if err != nil {
		return secret, seen, err
	}
	if holding := ledger.Holding(object.Owner); holding != nil && holding.Revision != "" {
		keys := object.Mask{}
		for _, held := range holding.Claims {
			keys[held.Path[len(held.Path)-1].Name] = object.Mask{}
		}
		secret.Version, seen.State.WriteOnly = holding.Version, object.Mask{"data": keys}
	}
	return secret, seen, nil
}

func marked(live *unstructured.Unstructured) bool {
	return live.GetAnnotations()[object.OwnerAnnotation] != ""
}

// Value gives one key of a Secret that was read, or "" if it has none.
func Value(seen object.Observation, key string) string {
	encoded, _, _ := unstructured.NestedString(seen.Live.Object, "data", key)
	value, _ := base64.StdEncoding.DecodeString(encoded) // The API server sends nothing else.
	return string(value)
}
