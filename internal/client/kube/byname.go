package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

// For some kinds, Rancher gives its users only the right to create. The other verbs are granted by name a moment after
// the create, and go with the object. So a 403 may be about an object that does not exist, one whose rights are on
// their way, or someone else's. A dry run of a create tells the first from the others, since the API server looks the
// name up for it.

// RightsLag is how long the rights to an object that exists are waited for. Rancher takes about a second.
const RightsLag = 10 * time.Second

const (
	provisioningGroup = "provisioning.cattle.io"

	creatorAnnotation   = "field.cattle.io/creatorId"
	noCreatorAnnotation = "field.cattle.io/no-creator-rbac"
)

// IsGrantedByName reports whether Rancher gives the creator of such an object its rights by name.
func (r Ref) IsGrantedByName() bool {
	switch kind := schema.FromAPIVersionAndKind(r.APIVersion, r.Kind); kind.Group {
	case provisioningGroup, "rke-machine-config.cattle.io":
		return true
	case "":
		isCloudCredential := r.IsSecret() && r.Namespace == CloudCredentialNamespace
		return kind.Kind == "Namespace" || isCloudCredential
	}
	return false
}

// ForDryRunCreate changes a new object so that a dry run judges it as the create would. Rancher's webhook demands that a
// cluster name its creator or have none, and names the creator only in a real create.
func ForDryRunCreate(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object.GroupVersionKind().Group == provisioningGroup {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", creatorAnnotation)
		_ = unstructured.SetNestedField(object.Object, "true", "metadata", "annotations", noCreatorAnnotation) // The server reports bad metadata.
	}
	return object
}

// Presence says whether an object exists.
type Presence int

const (
	// PresenceUnknown means that the user may not create the object, or that the server refused it for another reason.
	PresenceUnknown Presence = iota
	Absent
	Present
)

// PresenceOf asks the API server about an object that is granted by name, for a user who may not read it.
func (c *Client) PresenceOf(ctx context.Context, ref Ref) Presence {
	resource, err := c.resource(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return PresenceUnknown
	}
	ref = resource.NormalizeRef(ref)
	// A review leaves no refused create in the audit log of a user who may only read.
	mayCreate, _ := c.allowed(ctx, resourceAttributes{Group: resource.Group, Resource: resource.Resource, Namespace: ref.Namespace, Verb: "create"})
	if !mayCreate {
		return PresenceUnknown
	}
	probe := ForDryRunCreate(ref.Object())
	if resource.Group == provisioningGroup {
		probe.Object["spec"] = map[string]any{}
	}
	_, err = c.Create(ctx, probe, WriteOptions{DryRun: true})
	switch {
	case err == nil, NamespaceMissing(err):
		return Absent
	case apierrors.IsAlreadyExists(err):
		return Present
	}
	return PresenceUnknown
}

// hiddenError is a 403 for an object that is granted by name, and is not known to be absent.
type hiddenError struct {
	error
	presence Presence
}

func (e hiddenError) Unwrap() error { return e.error }

// IsHidden reports whether a read failed because the object exists, and the user has no rights to it.
func IsHidden(err error) bool {
	hidden, ok := errors.AsType[hiddenError](err)
	return ok && hidden.presence == Present
}

// MayBeAbsent reports whether a read got a 403 that this user also gets for an object that does not exist. That is no
// proof of a deletion.
func MayBeAbsent(err error) bool {
	hidden, ok := errors.AsType[hiddenError](err)
	return ok && hidden.presence == PresenceUnknown
}

// getWithRights reads an object, and waits a little for the rights to one that is hidden.
func (c *Client) getWithRights(ctx context.Context, ref Ref) (object *unstructured.Unstructured, err error) {
	_ = retry.Do(retry.WithBudget(ctx, min(retry.Budget(ctx), RightsLag)), func() error {
		object, err = c.requestObject(ctx, "read", ref, Request{Method: http.MethodGet}, ref.Name)
		if apierrors.IsForbidden(err) {
			err = c.explainForbidden(ctx, ref, err)
		}
		if IsHidden(err) {
			return &failure.Error{Transient: true, Err: err}
		}
		return nil
	})
	return object, err
}

// explainForbidden gives Gone in place of a 403 if the API server says that the object or its namespace does not exist.
func (c *Client) explainForbidden(ctx context.Context, ref Ref, refusal error) error {
	if c.lacksNamespace(ctx, ref) {
		return c.objectError("read", ref, failure.New(failure.Gone, "its namespace does not exist"))
	}
	if !ref.IsGrantedByName() && !c.IsSecretByName(ctx, ref) {
		return refusal
	}
	switch presence := c.PresenceOf(ctx, ref); presence {
	case Absent:
		return c.objectError("read", ref, failure.New(failure.Gone, "it does not exist"))
	case Present:
		return hiddenError{fmt.Errorf("%w. It exists, so have its owner or an administrator give this user access", refusal), presence}
	}
	return hiddenError{fmt.Errorf("%w. A user whose rights are granted by name also gets this for an object that does not exist", refusal), PresenceUnknown}
}

// lacksNamespace reports whether the namespace of a forbidden object or list is known not to exist.
func (c *Client) lacksNamespace(ctx context.Context, ref Ref) bool {
	resource, err := c.resource(ctx, ref.APIVersion, ref.Kind)
	if err != nil || !resource.Namespaced || ref.Namespace == "" {
		return false
	}
	return c.PresenceOf(ctx, Core("Namespace", "", ref.Namespace)) == Absent
}
