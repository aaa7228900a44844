package claim

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/objectpath"
)

// CompanionType is the type of the Secrets that hold records.
const CompanionType = "farrier.io/record"

var companionData = objectpath.Fields("data", "record")

// companionRef goes by uid, so that an object that is made again does not meet its predecessor's record.
func (l *Ledger) companionRef() kube.Ref {
	return kube.Core("Secret", l.store.namespace(l.live.GetNamespace()), "farrier-record-"+string(l.live.GetUID()))
}

// Widen reads the companion, if the scope asks for it and it has not been asked for yet.
func (l *Ledger) Widen(ctx context.Context, scope Scope) error {
	if scope == AnnotationOnly || l.searched {
		return nil
	}
	secret, err := l.get(ctx, l.companionRef())
	switch {
	case apierrors.IsForbidden(err) && scope == CompanionIfAllowed:
		return nil
	case apierrors.IsForbidden(err):
		if missing := l.store.Require(ctx, l.live.GetNamespace()); failure.Is(missing, failure.Forbidden) {
			return missing
		}
		return err
	case failure.Unless(err, failure.Gone) != nil:
		return err
	}
	return l.seeCompanion(secret)
}

func (l *Ledger) seeCompanion(secret *unstructured.Unstructured) error {
	unchanged := secret == nil && l.secret == nil
	if l.secret, l.searched, l.companion = secret, true, nil; unchanged {
		return nil
	}
	if secret != nil {
		value, _ := companionData.Get(secret.Object)
		encoded, _ := value.(string)
		text, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil {
			l.companion, err = decode(string(text), string(l.live.GetUID()))
		}
		if err != nil {
			return fmt.Errorf("cluster %q: cannot use the record of %s in %s: %w", l.store.Client.Name(), kube.RefOf(l.live), l.companionRef(), err)
		}
	}
	l.whole = join(l.annotation, l.companion)
	return nil
}

// saveCompanion makes the companion hold r, and deletes it if r is empty.
func (l *Ledger) saveCompanion(ctx context.Context, r record) error {
	uid := string(l.live.GetUID())
	text := r.encode(uid)
	if text == l.companion.encode(uid) {
		return nil
	}
	if err := l.store.Require(ctx, l.live.GetNamespace()); err != nil {
		return err
	}
	secret, err := l.writeCompanion(ctx, text)
	switch {
	case kube.NamespaceMissing(err):
		return failure.New(failure.Refused, "%w; the record of %s needs that namespace, so create it or set companion_namespace", err, kube.RefOf(l.live))
	case apierrors.IsAlreadyExists(err), failure.Is(err, failure.Gone):
		// To the caller these are the same race as a Conflict, and "gone" would speak of the wrong object.
		return apierrors.NewConflict(schema.GroupResource{Resource: "secrets"}, l.companionRef().Name, errors.New("it was made or deleted meanwhile"))
	case err != nil:
		return err
	}
	return l.seeCompanion(secret)
}

func (l *Ledger) writeCompanion(ctx context.Context, text string) (*unstructured.Unstructured, error) {
	client, ref := l.store.Client, l.companionRef()
	if text == "" {
		unchanged := &metav1.Preconditions{ResourceVersion: new(l.secret.GetResourceVersion())}
		_, err := client.Delete(ctx, ref, metav1.DeleteOptions{Preconditions: unchanged})
		return nil, failure.Unless(err, failure.Gone)
	}
	data := map[string]any{"record": base64.StdEncoding.EncodeToString([]byte(text))}
	if l.secret != nil {
		secret := l.secret.DeepCopy()
		secret.Object["data"] = data
		return client.Update(ctx, secret, kube.WriteOptions{})
	}
	secret := ref.Object()
	secret.Object["type"], secret.Object["data"] = CompanionType, data
	secret.SetLabels(map[string]string{"app.kubernetes.io/managed-by": "farrier"})
	secret.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: l.live.GetAPIVersion(), Kind: l.live.GetKind(), Name: l.live.GetName(), UID: l.live.GetUID(),
	}})
	return client.Create(ctx, secret, kube.WriteOptions{})
}
