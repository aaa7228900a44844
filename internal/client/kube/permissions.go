package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/yaml"

	"terraform-provider-farrier/internal/base/failure"
)

// Permissions are RBAC verbs on a resource, such as "secrets" or "pods/eviction". An empty namespace means the whole
// cluster. With a name, a rule for just that object is enough.
type Permissions struct {
	Group, Resource, Namespace, Name string
	Verbs                            []string
}

type resourceAttributes struct {
	Group       string `json:"group"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Verb        string `json:"verb"`
}

// RequirePermissions checks with SelfSubjectAccessReviews, whose answers it caches. If a permission is missing, it fails
// with Forbidden and prints the Role that grants it.
func (c *Client) RequirePermissions(ctx context.Context, needed Permissions) error {
	allowed := make([]bool, len(needed.Verbs))
	var reviews errgroup.Group
	for i, verb := range needed.Verbs {
		reviews.Go(func() (err error) {
			asked := resourceAttributes{Group: needed.Group, Namespace: needed.Namespace, Verb: verb}
			asked.Resource, asked.Subresource, _ = strings.Cut(needed.Resource, "/")
			allowed[i], err = c.allowed(ctx, asked)
			if err == nil && !allowed[i] && needed.Name != "" {
				asked.Name = needed.Name
				allowed[i], err = c.allowed(ctx, asked)
			}
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return err
	}
	var missing []string
	for i, verb := range needed.Verbs {
		if !allowed[i] {
			missing = append(missing, verb)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	where := "cluster-wide"
	if needed.Namespace != "" {
		where = "in the namespace " + needed.Namespace
	}
	return failure.New(failure.Forbidden, "cluster %q: the provider's user may not %s %s %s. Have an administrator bind this to that user:\n\n%s",
		c.name, strings.Join(missing, ", "), needed.Resource, where, needed.role())
}

// IsAllowedNow asks about a verb on a resource of the core group, for a caller that waits for it.
func (c *Client) IsAllowedNow(ctx context.Context, verb, resource, namespace string) (bool, error) {
	return c.review(ctx, resourceAttributes{Resource: resource, Namespace: namespace, Verb: verb})
}

func (c *Client) allowed(ctx context.Context, asked resourceAttributes) (bool, error) {
	return c.reviews.Get(ctx, asked, func() (bool, error) { return c.review(ctx, asked) })
}

func (c *Client) review(ctx context.Context, asked resourceAttributes) (bool, error) {
	body, _ := json.Marshal(map[string]any{"spec": map[string]any{"resourceAttributes": asked}}) // Strings always encode.
	body, err := c.Do(ctx, Request{Method: http.MethodPost, Path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", Body: body})
	if err != nil {
		return false, fmt.Errorf("checking the right to %s %s: %w", asked.Verb, asked.Resource, err)
	}
	var review struct{ Status struct{ Allowed bool } }
	err = json.Unmarshal(body, &review)
	return review.Status.Allowed, err
}

// role returns the YAML of a Role with the permissions. It is indented, because the CLIs rewrap lines that are not.
func (p Permissions) role() string {
	role := Ref{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "Role", Namespace: p.Namespace, Name: "farrier-" + strings.ReplaceAll(p.Resource, "/", "-")}
	if p.Namespace == "" {
		role.Kind = "ClusterRole"
	}
	object := role.Object().Object
	rule := map[string][]string{"apiGroups": {p.Group}, "resources": {p.Resource}, "verbs": p.Verbs}
	if p.Name != "" {
		rule["resourceNames"] = []string{p.Name}
	}
	object["rules"] = []map[string][]string{rule}
	text, _ := yaml.Marshal(object) // Strings always encode.
	return "  " + strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\n  ")
}
