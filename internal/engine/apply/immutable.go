package apply

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/client/kube"
)

// The server's words do not tell an immutable change from a typo: some immutable fields are refused without that word,
// and some typos with it. Dry-runs do.

// BlockedError says that a manifest is valid, but that the object cannot be updated to it, and will not be replaced
// unasked. A plan should pass it on as a warning: Terraform plans the update even under -replace, so an error would
// block its own remedy.
type BlockedError struct {
	Err error
	Ref kube.Ref
	// Immutable says that the change is to an immutable field, and no clash with another manager's.
	Immutable bool
}

func (e *BlockedError) Unwrap() error { return e.Err }

func (e *BlockedError) Error() string { return e.Err.Error() + "\n\n" + e.advice() }

func (e *BlockedError) advice() string {
	switch {
	case groupKind(e.Ref) == definitionKind && says(e.Err, "status.storedVersions"):
		return "Objects may still be stored in a version that this change drops. Keep that version for now, write each object " +
			"again so that it is stored in the new one, and then take the old one out of the CRD's status.storedVersions."
	case !e.Immutable:
		return "The configuration is valid by itself, but not beside the fields that others have set. Remove those, or set them in the configuration."
	case isPrecious(e.Ref):
		return fmt.Sprintf("To keep this %s, give the field the value that it has in the cluster. Any other needs a new one, "+
			"and deleting this one destroys what it holds. Only if that is intended, use -replace.", e.Ref.Kind)
	}
	return "This change needs a new object, and Farrier replaces one only where the plan has shown it. Plan again, or use -replace."
}

// isPrecious reports whether deleting the object destroys data.
func isPrecious(ref kube.Ref) bool {
	return slices.Contains([]schema.GroupKind{
		{Kind: "PersistentVolume"}, {Kind: "PersistentVolumeClaim"}, {Kind: "Namespace"}, definitionKind,
	}, groupKind(ref))
}

// isImmutable tells why the update to a valid manifest was refused. If the manifest is accepted in place of the whole
// object, no field is immutable, and it only clashes with what others have set.
func (w *write) isImmutable(ctx context.Context, live *unstructured.Unstructured) bool {
	alone := w.withSecrets(w.body())
	alone.SetResourceVersion(live.GetResourceVersion())
	_, err := w.client.Update(ctx, alone, w.options(true, false))
	if apierrors.IsConflict(err) {
		if live, err = w.client.Get(ctx, w.state.Ref); err == nil {
			alone.SetResourceVersion(live.GetResourceVersion())
			_, err = w.client.Update(ctx, alone, w.options(true, false))
		}
	}
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err)
}

// isValid reports whether the manifest could be created, were its name and its ports free.
func (w *write) isValid(ctx context.Context) bool {
	err := w.tryCreate(ctx)
	return err == nil || apierrors.IsAlreadyExists(err) || isTaken(err)
}

// tryCreate is a dry-run that has the manifest validated as a new object before the server looks at its name.
func (w *write) tryCreate(ctx context.Context) error {
	_, err := w.client.Create(ctx, w.withSecrets(w.body()), w.options(true, false))
	return err
}
