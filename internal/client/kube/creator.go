package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

// In Rancher's own cluster, a standard user may create Secrets and do nothing else with them. Rancher gives the creator
// rights by name to two kinds of Secret: every verb on a cloud credential that names its creator, and get, update and
// delete on a Secret of one type. Nobody else gains a right by either.

const (
	// CreatorSecretType is that type. Despite its name, it does not make a Secret a cloud credential.
	CreatorSecretType = "provisioning.cattle.io/cloud-credential"
	// CloudCredentialNamespace holds Rancher's cloud credentials.
	CloudCredentialNamespace = "cattle-global-data"
	// CreatorAnnotation names the user to whom Rancher gives the rights to an object.
	CreatorAnnotation = creatorAnnotation
)

// GrantsSecretsByName reports whether this is Rancher's own cluster, and the user may create Secrets in the namespace but
// read only those that Rancher grants.
func (c *Client) GrantsSecretsByName(ctx context.Context, namespace string) bool {
	mayGet, err := c.allowed(ctx, resourceAttributes{Resource: "secrets", Namespace: namespace, Verb: "get"})
	if mayGet || err != nil {
		return false
	}
	mayCreate, _ := c.allowed(ctx, resourceAttributes{Resource: "secrets", Namespace: namespace, Verb: "create"})
	if !mayCreate {
		return false
	}
	_, err = c.resource(ctx, provisioningGroup+"/v1", "Cluster")
	return err == nil
}

// IsSecretByName reports whether ref is a Secret in a namespace where GrantsSecretsByName holds.
func (c *Client) IsSecretByName(ctx context.Context, ref Ref) bool {
	return ref.IsSecret() && c.GrantsSecretsByName(ctx, ref.Namespace)
}

// GoesToCreator reports whether Rancher gives the creator of this Secret rights to it.
func GoesToCreator(secret *unstructured.Unstructured) bool {
	isCloudCredential := secret.GetNamespace() == CloudCredentialNamespace && secret.GetAnnotations()[CreatorAnnotation] != ""
	return isCloudCredential || secret.Object["type"] == CreatorSecretType
}

// CreateGranted creates a Secret that GoesToCreator, and waits for the rights to it. If only the wait fails, it gives
// the Secret beside the error.
func (c *Client) CreateGranted(ctx context.Context, secret *unstructured.Unstructured, options WriteOptions) (*unstructured.Unstructured, error) {
	patient := retry.WithBudget(ctx, max(retry.Budget(ctx), RightsLag))
	if err := c.awaitFormerRole(patient, RefOf(secret)); err != nil {
		return nil, err
	}
	created, err := c.Create(ctx, secret, options)
	if err != nil {
		return nil, err
	}
	granted, err := c.Get(patient, RefOf(secret))
	if IsHidden(err) {
		err = failure.New(failure.Refused, "cluster %q: %s was created, but Rancher has not given its creator the rights to it; "+
			"check that Rancher's webhook and controllers are running, and have an administrator delete the Secret", c.name, RefOf(secret))
	}
	if err != nil {
		return created, err
	}
	return granted, nil
}

// awaitFormerRole waits until the Role of a deleted Secret of this name has been collected. Until then it allows only
// delete, and Rancher would take it for the Role of the new Secret.
func (c *Client) awaitFormerRole(ctx context.Context, ref Ref) error {
	may := func(verb string) bool {
		asked := resourceAttributes{Resource: "secrets", Namespace: ref.Namespace, Name: ref.Name, Verb: verb}
		c.reviews.Forget(asked)
		allowed, _ := c.allowed(ctx, asked) // The create reports an outage.
		return allowed
	}
	return retry.Do(ctx, func() error {
		if !may("delete") || may("get") {
			return nil
		}
		return &failure.Error{Transient: true, Err: c.objectError("create", ref,
			errors.New("the Role of an earlier Secret of that name is still there; apply again once it has been collected"))}
	})
}

// Username gives the name under which the API server knows the provider's user.
func (c *Client) Username(ctx context.Context) (string, error) {
	body, err := c.Do(ctx, Request{Method: http.MethodPost, Path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", Body: []byte("{}")})
	if err != nil {
		return "", fmt.Errorf("asking for the user's name, which needs Kubernetes 1.28: %w", err)
	}
	var review struct {
		Status struct{ UserInfo struct{ Username string } }
	}
	err = json.Unmarshal(body, &review)
	return review.Status.UserInfo.Username, err
}
