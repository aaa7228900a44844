package kubeadm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// clockSkew is how much earlier than this machine the cluster may think that a token has expired.
const clockSkew = time.Minute

// IssuedToken is a token that was made valid. It holds nothing secret.
type IssuedToken struct {
	ID      string
	UID     types.UID // of its Secret
	Expires time.Time
	// OwnerID marks the Secret as this grant's. The token proves nothing, since another state may be given it too.
	OwnerID string
}

// owns reports whether the grant may rewrite and delete a Secret. The uid stands in for a record that was removed.
func (g IssuedToken) owns(s stored) bool {
	if s.ownerID == "" {
		return s.GetUID() == g.UID
	}
	return s.ownerID == g.OwnerID
}

// Issue makes a token valid for ttl from now. previous is the zero Grant, or the one that is renewed. A Secret with
// the token's ID that it does not own is refused. With an error, the Grant is zero unless the token may be valid.
func Issue(ctx context.Context, client *kube.Client, token Token, ttl time.Duration, previous IssuedToken) (IssuedToken, error) {
	if err := client.RequirePermissions(ctx, kube.Permissions{Resource: "secrets", Namespace: "kube-system", Verbs: []string{"get", "create", "delete"}}); err != nil {
		return IssuedToken{}, err
	}
	previous.OwnerID = cmp.Or(previous.OwnerID, run.NewOwnerID())
	grant := IssuedToken{ID: token.ID, OwnerID: previous.OwnerID, Expires: time.Now().Add(ttl).UTC().Truncate(time.Second)}
	desired, err := token.secret(grant)
	if err != nil {
		return IssuedToken{}, err
	}
	err = retry.OnLater(ctx, func() error {
		written, err := client.Create(ctx, desired, kube.WriteOptions{})
		if apierrors.IsAlreadyExists(err) {
			written, err = rewrite(ctx, client, token, desired, previous)
			if apierrors.IsConflict(err) || failure.Is(err, failure.Gone) {
				return retry.Later(err)
			}
		}
		if err == nil {
			grant.UID = written.GetUID()
		}
		return err
	})
	if _, taken := errors.AsType[*takenError](err); taken {
		return IssuedToken{}, err
	}
	return grant, err
}

// takenError says that a token's ID is in use. ownerID is empty if Farrier did not make that token.
type takenError struct{ cluster, id, ownerID string }

func (e *takenError) Error() string {
	text := fmt.Sprintf("cluster %q already has a token with the id %s", e.cluster, e.id)
	resume := run.ResumeAdvice(e.ownerID)
	switch {
	case e.ownerID == "":
		return fmt.Sprintf(`%s, which was made elsewhere; choose another id, or remove it with "kubeadm token delete %s"`, text, e.id)
	case resume == "":
		return text + ", which another resource of this configuration has made; give each its own token"
	}
	return fmt.Sprintf("%s. It belongs to another farrier_kubeadm_token, and was left as it is.\n\n%s.\n\n"+
		"If this resource has only changed its address, add a moved block. If create_before_destroy is replacing it, "+
		"change triggers instead, which makes the token valid again. If another state has it, use another token.", text, resume)
}

func rewrite(ctx context.Context, client *kube.Client, token Token, desired *unstructured.Unstructured, previous IssuedToken) (*unstructured.Unstructured, error) {
	existing, err := fetch(ctx, client, token.ID)
	if err != nil {
		return nil, err
	}
	if !previous.owns(existing) && !run.Resumes(existing.ownerID) {
		return nil, &takenError{cluster: client.Name(), id: token.ID, ownerID: existing.ownerID}
	}
	if maps.Equal(existing.data, kube.SecretData(desired)) {
		// It is this very request, whose reply was lost. A user who only makes join tokens may not update them.
		return existing.Unstructured, nil
	}
	existing.Object["data"] = desired.Object["data"]
	return client.Update(ctx, existing.Unstructured, kube.WriteOptions{})
}

func fetch(ctx context.Context, client *kube.Client, id string) (stored, error) {
	secret, err := client.Get(ctx, secretRef(id))
	if err != nil {
		return stored{}, err
	}
	return readSecret(client, secret)
}

// observe gives the grant's Secret, or nil if it is missing.
func (g IssuedToken) observe(ctx context.Context, client *kube.Client) (*stored, error) {
	secret, err := client.GetCached(ctx, secretRef(g.ID))
	if err != nil {
		return nil, failure.Unless(err, failure.Gone)
	}
	s, err := readSecret(client, secret)
	if s.GetUID() != g.UID && !g.owns(s) {
		return nil, nil
	}
	return &s, err
}

// Revocable reports whether Revoke would delete a Secret.
func (g IssuedToken) Revocable(ctx context.Context, client *kube.Client) (bool, error) {
	s, err := g.observe(ctx, client)
	return err == nil && s != nil && g.owns(*s), err
}

// Drift lists what someone else has changed: paths in the token's Secret, or "token" if it was revoked. Expiry is not drift.
func (g IssuedToken) Drift(ctx context.Context, client *kube.Client) ([]string, error) {
	s, err := g.observe(ctx, client)
	switch {
	case err != nil:
		return nil, err
	case s != nil:
		return s.changed(), nil
	case time.Until(g.Expires) < clockSkew:
		return nil, nil
	}
	return []string{"token"}, nil
}

// Matches reports whether the grant is for this token. Once its Secret is gone, only the ID can tell.
func (g IssuedToken) Matches(ctx context.Context, client *kube.Client, token Token) (bool, error) {
	if token.ID != g.ID {
		return false, nil
	}
	s, err := g.observe(ctx, client)
	return s == nil || s.data[secretKey] == token.Secret, err
}

// Revoke ends the grant. It leaves alone a Secret that the grant does not own.
func (g IssuedToken) Revoke(ctx context.Context, client *kube.Client) error {
	return revoke(ctx, client, g.ID, g.owns)
}

// Revoke ends the token if Farrier made it valid. It needs no Grant, so it also works when MakeValid was cut short.
func (t Token) Revoke(ctx context.Context, client *kube.Client) error {
	return revoke(ctx, client, t.ID, func(s stored) bool { return s.written[secretKey] == t.Secret })
}

func revoke(ctx context.Context, client *kube.Client, id string, ours func(stored) bool) error {
	return retry.OnLater(ctx, func() error {
		s, err := fetch(ctx, client, id)
		if err != nil || !ours(s) {
			return failure.Unless(err, failure.Gone)
		}
		unchanged := kube.OnlyUID(s.GetUID())
		unchanged.Preconditions.ResourceVersion = new(s.GetResourceVersion())
		if _, err = client.Delete(ctx, secretRef(id), unchanged); apierrors.IsConflict(err) {
			return retry.Later(err)
		}
		return failure.Unless(err, failure.Gone)
	})
}
