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

	"terraform-provider-farrier/internal/failure"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/retry"
)

// Kubernetes fills a token Secret within moments, unless its controller manager is down.
const fillLimit = time.Minute

// preflight finds what would stop provision halfway, and writes nothing.
func (c Cluster) preflight(ctx context.Context, request Request, s survey) error {
	if err := c.collision(s); err != nil || !slices.ContainsFunc(s.all(), piece.lacking) {
		return err
	}
	role := kube.Ref{APIVersion: rbacVersion, Kind: "ClusterRole", Name: request.role()}
	if _, err := c.Get(ctx, role); failure.Is(err, failure.Gone) {
		return fmt.Errorf("cluster %q has no %s; check that this is a Harvester cluster, and the role's name", c.Name(), role)
	} else if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if c.Managed {
		return nil
	}
	for _, p := range s.all() {
		if p.lacking() {
			if err := c.Require(ctx, p.rights("get", "create")); err != nil {
				return err
			}
		}
	}
	_, err := c.address(ctx, c.Get, request.Server)
	return err
}

func (p piece) rights(verbs ...string) kube.Rights {
	rights := kube.Rights{Resource: strings.ToLower(p.ref.Kind) + "s", Namespace: p.ref.Namespace, Verbs: verbs}
	if p.role != "" {
		rights.Group = rbacGroup
	}
	return rights
}

// provision makes what the survey found lacking, and gives the credential of its token Secret.
func (c Cluster) provision(ctx context.Context, request Request, s survey) (Credential, error) {
	for _, p := range s.dependents() {
		if p.condition != broken {
			continue
		}
		// Harvester never repairs an object, so this one must go first. A deleted account's goes by itself.
		collected := p.part == tokenPart || p.part == roleBindingPart && s.predecessor(s.ownerOf(p))
		if err := c.remove(ctx, p); err != nil && (!collected || !apierrors.IsForbidden(err)) {
			return Credential{}, err
		}
	}
	if !c.Managed {
		return c.provisionDirectly(ctx, request, s)
	}

	standard := s.token.ref.Name == request.standardToken() || s.token.ref.Name == shortened(request.standardToken())
	posted, err := c.post(ctx, request)
	if err != nil || standard {
		return posted, err
	}
	return c.tokenOf(ctx, s, posted.Server)
}

// provisionDirectly makes the objects that Harvester's endpoint would.
func (c Cluster) provisionDirectly(ctx context.Context, request Request, s survey) (Credential, error) {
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
		if !binding.lacking() {
			continue
		}
		object := s.owned(binding.ref)
		object.Object["roleRef"] = map[string]any{"apiGroup": rbacGroup, "kind": "ClusterRole", "name": binding.role}
		object.Object["subjects"] = []any{map[string]any{"kind": "ServiceAccount", "namespace": request.Namespace, "name": request.Name}}
		if _, err := c.create(ctx, object); err != nil {
			return Credential{}, err
		}
	}
	return c.tokenOf(ctx, s, server)
}

// tokenOf makes the survey's token Secret if it is lacking, and waits for its token.
func (c Cluster) tokenOf(ctx context.Context, s survey, server string) (_ Credential, err error) {
	if s.token.condition == hidden {
		return Credential{}, c.denied(ctx, s.token, "get")
	}
	secret := s.token.live
	if s.token.lacking() {
		if secret, err = c.create(ctx, s.tokenSecret(s.token.ref)); err != nil {
			return Credential{}, err
		}
	}

	unfilled := fmt.Errorf("cluster %q: Kubernetes has put no token into %s; check that kube-controller-manager is running", c.Name(), s.token.ref)
	ctx, cancel := context.WithTimeoutCause(ctx, fillLimit, unfilled)
	defer cancel()
	filled := func() bool { return secretValue(secret, "token") != "" && secretValue(secret, "ca.crt") != "" }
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

func (s survey) tokenSecret(ref kube.Ref) *unstructured.Unstructured {
	secret := s.owned(ref)
	secret.Object["type"] = tokenType
	annotations := map[string]string{nameAnnotation: s.account.ref.Name}
	if uid := s.account.uid(); uid != "" {
		annotations[uidAnnotation] = string(uid)
	}
	secret.SetAnnotations(annotations)
	return secret
}

func (s survey) owned(ref kube.Ref) *unstructured.Unstructured {
	object := ref.Object()
	if uid := s.account.uid(); uid != "" {
		object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ServiceAccount", Name: s.account.ref.Name, UID: uid}})
	}
	return object
}

// create takes an object that has appeared meanwhile, by a lost reply or another run, for the one it was to make.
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

// remove deletes the very object that was found.
func (c Cluster) remove(ctx context.Context, p piece) error {
	options := metav1.DeleteOptions{}
	if p.live != nil {
		options = kube.OnlyUID(p.uid())
	}
	if _, err := c.Delete(ctx, p.ref, options); !apierrors.IsConflict(err) {
		return failure.Unless(err, failure.Gone)
	}
	return nil
}

// denied words a missing right with the Role that grants it.
func (c Cluster) denied(ctx context.Context, p piece, verbs ...string) error {
	if err := c.Require(ctx, p.rights(verbs...)); err != nil {
		return err
	}
	return &failure.Error{Kind: failure.Forbidden, Err: errors.New(c.mayNotRead(p.ref))}
}

func (c Cluster) mayNotRead(ref kube.Ref) string {
	return fmt.Sprintf("cluster %q: the provider's user may not read %s", c.Name(), ref)
}
