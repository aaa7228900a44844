package harvester

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

// Kubernetes fills a token Secret within moments, unless its controller manager is down.
const fillLimit = time.Minute

// provision makes the objects that are missing or broken, and gives the credential of its token Secret.
func (c Cluster) provision(ctx context.Context, request Request, s accountStatus) (Credential, error) {
	for _, o := range s.dependents() {
		if o.condition != broken {
			continue
		}
		// Harvester never repairs an object, so this one must go first. Kubernetes itself collects a deleted
		// account's, so the user need not be allowed to delete those.
		willBeCollected := o.part == tokenPart || o.part == roleBindingPart && s.account.isOtherThan(s.ownerOf(o))
		err := c.remove(ctx, o)
		if willBeCollected && apierrors.IsForbidden(err) {
			continue
		}
		if err != nil {
			return Credential{}, err
		}
	}
	if !c.ViaRancher {
		return c.provisionDirectly(ctx, request, s)
	}

	isStandard := s.token.ref.Name == request.standardToken() || s.token.ref.Name == shortened(request.standardToken())
	posted, err := c.post(ctx, request)
	if err != nil || isStandard {
		return posted, err
	}
	return c.tokenOf(ctx, s, posted.Server)
}

// provisionDirectly makes the objects that Harvester's endpoint would.
func (c Cluster) provisionDirectly(ctx context.Context, request Request, s accountStatus) (Credential, error) {
	server, err := c.address(ctx, c.Get, request.Server)
	if err != nil {
		return Credential{}, err
	}
	if s.account.condition == missing {
		if s.account.live, err = c.create(ctx, s.account.ref.Object()); err != nil {
			return Credential{}, err
		}
	}
	for _, binding := range s.bindings {
		if !binding.needsCreate() {
			continue
		}
		if _, err := c.create(ctx, s.binding(binding)); err != nil {
			return Credential{}, err
		}
	}
	return c.tokenOf(ctx, s, server)
}

// tokenOf makes the token Secret if it is missing or broken, and waits for its token.
func (c Cluster) tokenOf(ctx context.Context, s accountStatus, server string) (_ Credential, err error) {
	if s.token.condition == forbidden {
		return Credential{}, c.denied(ctx, s.token, "get")
	}
	secret := s.token.live
	if s.token.needsCreate() {
		if secret, err = c.create(ctx, s.tokenSecret(s.token.ref)); err != nil {
			return Credential{}, err
		}
	}

	unfilled := fmt.Errorf("cluster %q: Kubernetes has put no token into %s; check that kube-controller-manager is running", c.Name(), s.token.ref)
	ctx, cancel := context.WithTimeoutCause(ctx, fillLimit, unfilled)
	defer cancel()
	filled := func() bool { return kube.SecretData(secret)["token"] != "" && kube.SecretData(secret)["ca.crt"] != "" }
	err = retry.Until(ctx, func() (done bool, err error) {
		if !filled() {
			secret, err = c.Get(ctx, s.token.ref)
		}
		return filled(), err
	})
	if failure.Is(err, failure.Gone) {
		err = fmt.Errorf("%w: %s", errRefused, err.Error())
	}
	return credentialIn(secret, server), err
}

func (s accountStatus) tokenSecret(ref kube.Ref) *unstructured.Unstructured {
	secret := s.owned(ref)
	secret.Object["type"] = tokenType
	annotations := map[string]string{nameAnnotation: s.account.ref.Name}
	if s.account.uid() != "" {
		annotations[uidAnnotation] = string(s.account.uid())
	}
	secret.SetAnnotations(annotations)
	return secret
}

func (s accountStatus) binding(o objectStatus) *unstructured.Unstructured {
	object := s.owned(o.ref)
	object.Object["roleRef"] = map[string]any{"apiGroup": rbacGroup, "kind": "ClusterRole", "name": o.role}
	object.Object["subjects"] = []any{map[string]any{"kind": "ServiceAccount", "namespace": s.account.ref.Namespace, "name": s.account.ref.Name}}
	return object
}

func (s accountStatus) owned(ref kube.Ref) *unstructured.Unstructured {
	object := ref.Object()
	uid := s.account.uid()
	if uid != "" {
		object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ServiceAccount", Name: s.account.ref.Name, UID: uid}})
	}
	return object
}

// create accepts an object that has appeared meanwhile, through a lost reply or another run.
func (c Cluster) create(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	created, err := c.Create(ctx, object, kube.WriteOptions{})
	if apierrors.IsAlreadyExists(err) {
		return c.Get(ctx, kube.RefOf(object))
	}
	return created, explainNamespace(err)
}

func explainNamespace(err error) error {
	if kube.NamespaceMissing(err) {
		return failure.New(failure.Refused, "%w; create that namespace in Harvester first", err)
	}
	return err
}

// remove deletes the object that was read, and leaves a newer one of the same name.
func (c Cluster) remove(ctx context.Context, o objectStatus) error {
	options := metav1.DeleteOptions{}
	if o.live != nil {
		options = kube.OnlyUID(o.uid())
	}
	if _, err := c.Delete(ctx, o.ref, options); !apierrors.IsConflict(err) {
		return failure.Unless(err, failure.Gone)
	}
	return nil
}

// preflight finds what would stop provision halfway, and writes nothing.
func (c Cluster) preflight(ctx context.Context, request Request, s accountStatus) error {
	if err := c.checkNameClash(s); err != nil || !slices.ContainsFunc(s.all(), objectStatus.needsCreate) {
		return err
	}
	role := kube.Ref{APIVersion: rbacVersion, Kind: "ClusterRole", Name: request.role()}
	if _, err := c.Get(ctx, role); failure.Is(err, failure.Gone) {
		return fmt.Errorf("cluster %q has no %s; check that this is a Harvester cluster, and the role's name", c.Name(), role)
	} else if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if c.ViaRancher {
		return nil
	}
	for _, o := range s.all() {
		// A new account needs all its parts made, also those that the user cannot see to be missing.
		isPresumedMissing := o.condition == forbidden && s.account.condition == missing
		if !o.needsCreate() && !isPresumedMissing {
			continue
		}
		if err := c.RequirePermissions(ctx, o.permissions("get", "create")); err != nil {
			return err
		}
		if o.isBinding() {
			if err := c.mayBind(ctx, s, o); err != nil {
				return err
			}
		}
	}
	_, err := c.address(ctx, c.Get, request.Server)
	return err
}

// mayBind asks by a dry run, because holding all of a role's rights does as well as the verb bind.
func (c Cluster) mayBind(ctx context.Context, s accountStatus, binding objectStatus) error {
	_, err := c.Create(ctx, s.binding(binding), kube.WriteOptions{DryRun: true})
	switch {
	case apierrors.IsAlreadyExists(err):
		return nil
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w\n\nTo make this binding, the provider's user needs the verb bind on the ClusterRole %s, or all of its rights", err, binding.role)
	}
	return explainNamespace(err)
}

func (o objectStatus) permissions(verbs ...string) kube.Permissions {
	permissions := kube.Permissions{Resource: strings.ToLower(o.ref.Kind) + "s", Namespace: o.ref.Namespace, Verbs: verbs}
	if o.isBinding() {
		permissions.Group = rbacGroup
	}
	return permissions
}

// denied gives the error for a missing permission, with the Role that grants it.
func (c Cluster) denied(ctx context.Context, o objectStatus, verbs ...string) error {
	if err := c.RequirePermissions(ctx, o.permissions(verbs...)); err != nil {
		return err
	}
	return &failure.Error{Kind: failure.Forbidden, Err: errors.New(c.mayNotRead(o.ref))}
}

func (c Cluster) mayNotRead(ref kube.Ref) string {
	return fmt.Sprintf("cluster %q: the provider's user may not read %s", c.Name(), ref)
}
