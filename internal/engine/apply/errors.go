package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/managedfields"
	"terraform-provider-farrier/internal/run"
)

// ExistsError says that the name is taken by an object that this resource did not create.
type ExistsError struct {
	Cluster string
	Ref     kube.Ref
	// Owner is the id that the object is marked with, or empty.
	Owner string
}

func (e *ExistsError) Error() string {
	return e.WithRemedy("set adopt = true to manage your fields of it and give them back on destroy, or import it to own it")
}

// WithRemedy words the error for a type that has its own way to deal with someone else's object.
func (e *ExistsError) WithRemedy(remedy string) string {
	text := fmt.Sprintf("cluster %q: %s already exists, and this resource did not create it", e.Cluster, e.Ref)
	resume := run.ResumeAdvice(e.Owner)
	switch {
	case e.Owner == "":
		return text + "; " + remedy
	case resume == "":
		return text + ": two resources of this configuration describe it; remove one"
	}
	return fmt.Sprintf("%s. It is marked as another Farrier resource's, and was left as it is.\n\n%s.\n\n"+
		"If this resource has only changed its address, add a moved block. If create_before_destroy is replacing it, "+
		"the new object needs another name. If another state manages it, choose another name, or %s.", text, resume, remedy)
}

// DisownedError says that the state's object now bears another resource's mark. To this resource it is gone.
type DisownedError struct {
	Cluster string
	Ref     kube.Ref
}

func (e *DisownedError) Error() string {
	return fmt.Sprintf("cluster %q: another Farrier resource has taken over %s, as an import does, so this one no longer manages it", e.Cluster, e.Ref)
}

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

// IsAboutStoredVersions reports whether the change drops a version of a CRD that objects may be stored in.
func (e *BlockedError) IsAboutStoredVersions() bool {
	return groupKind(e.Ref) == crdKind && hasMessage(e.Err, "status.storedVersions")
}

func (e *BlockedError) advice() string {
	switch {
	case e.IsAboutStoredVersions():
		return "Objects may still be stored in a version that this change drops. Keep that version for now, write each object " +
			"again so that it is stored in the new one, and then take the old one out of the CRD's status.storedVersions."
	case !e.Immutable:
		return "The configuration is valid by itself, but not beside the fields that others have set. Remove those, or set them in the configuration."
	case HoldsData(e.Ref):
		return fmt.Sprintf("To keep this %s, give the field the value that it has in the cluster. Any other needs a new one, "+
			"and deleting this one destroys what it holds. Only if that is intended, use -replace.", e.Ref.Kind)
	}
	return "This change needs a new object, and Farrier replaces one only where the plan has shown it. Plan again, or use -replace."
}

// hasMessage looks at the server's message, which is all that tells some refusals apart: they share a code and have no
// reason.
func hasMessage(err error, phrases ...string) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(refusal.Error(), phrase) })
}

func isUnknownField(err error) bool {
	return hasMessage(err, "field not declared in schema", "unknown field")
}

func isAlreadyAllocated(err error) bool { return hasMessage(err, "already allocated") }

// isFinal reports whether a dry run's refusal will still stand at apply. A missing right, a policy, a webhook or a
// port that is in use may be put right by another resource of the same run.
func isFinal(err error) bool {
	if hasMessage(err, "admission webhook", "ValidatingAdmissionPolicy") || isAlreadyAllocated(err) {
		return false
	}
	badContent := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
	return badContent || isUnknownField(err) || hasMessage(err, "failed to create typed patch object")
}

func conflicts(err error) []metav1.StatusCause {
	return slices.DeleteFunc(slices.Clone(kube.Causes(err)), func(cause metav1.StatusCause) bool {
		return cause.Type != metav1.CauseTypeFieldManagerConflict
	})
}

// newConflicts gives an error for the conflicts on fields that this state has not written before. The others are
// drift: whoever edited a field of ours took it, and repairing it takes it back.
func (s State) newConflicts(client *kube.Client, refusal error, live *unstructured.Unstructured) error {
	applied, ours := sanitize(s.Applied, s.Ref), map[string]bool{".metadata.annotations." + OwnerAnnotation: true}
	managedfields.LayoutOf(live.Object).Parts.Iterate(func(path fieldpath.Path) {
		// An import leaves a Secret's data out of the state, but does make it ours.
		importedData := s.Imported && s.Ref.IsSecret() && path[0].String() == ".data"
		if importedData || s.hasWritten(applied, path) {
			ours[path.String()] = true
		}
	})
	var theirs []string
	for _, cause := range conflicts(refusal) {
		if !ours[cause.Field] {
			theirs = append(theirs, cause.Message)
		}
	}
	if len(theirs) == 0 {
		return nil
	}
	return fmt.Errorf("cluster %q: other managers have set fields of %s to other values: %s; take them out of the configuration, "+
		"or take them over with field_manager { force_conflicts = true }", client.Name(), s.Ref, strings.Join(theirs, ", "))
}

// isInvalid reports whether the server's own validation refused an object.
func isInvalid(err error) bool { return apierrors.IsInvalid(err) && isFinal(err) }

// isImmutable tells why the update to a valid manifest was refused. The server's message does not: some immutable fields
// are refused without that word, and some typos with it. If a dry run accepts the manifest in place of the whole object,
// no field is immutable, and it only clashes with what others have set.
func (w *write) isImmutable(ctx context.Context, live *unstructured.Unstructured) bool {
	alone := w.fullBody()
	alone.SetResourceVersion(live.GetResourceVersion())
	_, err := w.client.Update(ctx, alone, w.options(true, false))
	if apierrors.IsConflict(err) {
		live, err = w.client.Get(ctx, w.state.Ref)
		if err == nil {
			alone.SetResourceVersion(live.GetResourceVersion())
			_, err = w.client.Update(ctx, alone, w.options(true, false))
		}
	}
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err)
}

// isValid reports whether the manifest could be created, were its name and its ports free.
func (w *write) isValid(ctx context.Context) bool {
	err := w.tryCreate(ctx)
	return err == nil || apierrors.IsAlreadyExists(err) || isAlreadyAllocated(err)
}

// tryCreate is a dry run that has the manifest validated as a new object before the server looks at its name.
func (w *write) tryCreate(ctx context.Context) error {
	_, err := w.client.Create(ctx, kube.ForDryRunCreate(w.fullBody()), w.options(true, false))
	return err
}
