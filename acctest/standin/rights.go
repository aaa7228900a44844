package standin

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Rancher lets a standard user create some kinds, and grants the other verbs by name once the object is there. They go
// with the object, so the user gets 403 for whatever does not exist.
//
// Each such grant is a group here, to which the real RBAC binds a role. A request is made in the groups that hold at
// that moment, so that rights come and go exactly when a test says.

const (
	// standardUsers is the group that seed/rancher.yaml gives the rights of the global role "user".
	standardUsers = "global-role-user"

	projectAnnotation = "field.cattle.io/projectId"

	// defaultRightsDelay outlasts a client's next request, and keeps tests quick.
	defaultRightsDelay = 300 * time.Millisecond
)

type grant struct {
	user, group string
	from        time.Time
	// holds reports whether what the grant is about still exists.
	holds func(context.Context) bool
	// owns is the cluster in which the user may do anything, if any.
	owns *Cluster
}

type rule struct {
	resource
	namespace, name string // either may be empty
	verbs           []string
}

// SetRightsDelay sets how long after a create its creator gets the other verbs. Rancher takes about a second.
func (r *Rancher) SetRightsDelay(delay time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rightsDelay = delay
}

// Grant makes u a member: it may see the cluster and pass the proxy. Rights inside the cluster are that
// API server's to give.
func (c *Cluster) Grant(ctx context.Context, u User) error {
	return c.world.grant(ctx, c.world.local, grant{user: u.ID, holds: c.exists},
		rule{managementClusters, "", c.ID, []string{"get"}}, rule{provisioningClusters, c.Namespace, c.Name, []string{"get"}})
}

// GrantOwner gives u what the cluster's creator has: its objects in Rancher, and everything inside it.
func (c *Cluster) GrantOwner(ctx context.Context, u User) error { return c.grantOwner(ctx, u, 0) }

func (c *Cluster) grantOwner(ctx context.Context, u User, delay time.Duration) error {
	all := []string{"*"}
	return c.world.grant(ctx, c.world.local, grant{user: u.ID, from: time.Now().Add(delay), holds: c.exists, owns: c}, append(c.derivedRights(),
		rule{managementClusters, "", c.ID, all}, rule{provisioningClusters, c.Namespace, c.Name, all}, rule{registrationTokens, c.ID, "", all})...)
}

// GrantProject makes u the owner of a new project, and gives the value of field.cattle.io/projectId for its namespaces.
func (c *Cluster) GrantProject(ctx context.Context, u User) (string, error) {
	if err := c.Grant(ctx, u); err != nil {
		return "", err
	}
	err := c.world.grant(ctx, c.link().server, grant{user: u.ID, holds: c.exists}, rule{namespaces, "", "", []string{"create"}})
	return c.ID + ":p-" + randomName(5), err
}

func (c *Cluster) exists(context.Context) bool { return c.world.cluster(c.ID) == c }

// grantCreator gives u the rights that follow from having created obj.
func (r *Rancher) grantCreator(ctx context.Context, server *apiServer, u User, obj *unstructured.Unstructured) error {
	if _, declined := obj.GetAnnotations()[noCreatorAnnotation]; u.admin || declined {
		return nil
	}
	r.mu.Lock()
	delay := r.rightsDelay
	r.mu.Unlock()

	own := rule{namespace: obj.GetNamespace(), name: obj.GetName(), verbs: []string{"*"}}
	var inside []rule
	switch kind := obj.GroupVersionKind(); {
	case kind.Group == provisioningClusters.Group:
		c, err := r.world.reconcile(ctx, obj.GetNamespace(), obj.GetName())
		if c == nil {
			return err
		}
		return c.grantOwner(ctx, u, delay)
	case kind.Group == harvesterConfigs.Group:
		own.resource, _ = meta.UnsafeGuessKindToResource(kind)
	case kind.Kind == "Secret" && isCloudCredential(obj) && obj.GetAnnotations()[creatorAnnotation] == u.ID:
		own.resource = secrets
	case kind.Kind == "Secret" && obj.Object["type"] == credentialType:
		own.resource, own.verbs = secrets, []string{"get", "update", "delete"}
	case kind.Kind == "Namespace" && obj.GetAnnotations()[projectAnnotation] != "":
		own.resource = namespaces
		inside = []rule{{resource{Group: "*", Resource: "*"}, obj.GetName(), "", own.verbs}}
	default:
		return nil
	}
	holds := func(ctx context.Context) bool {
		live, err := server.get(ctx, own.resource, own.namespace, own.name)
		return err == nil && live.GetUID() == obj.GetUID()
	}
	if err := r.world.grant(ctx, server, grant{user: u.ID, from: time.Now().Add(delay), holds: holds}, own); err != nil || inside == nil {
		return err
	}
	// The rights inside a namespace can be the last to come.
	return r.world.grant(ctx, server, grant{user: u.ID, from: time.Now().Add(3 * delay), holds: holds}, inside...)
}

// grant binds the rules to a new group, and returns once the API server honours them.
func (w *world) grant(ctx context.Context, server *apiServer, g grant, rules ...rule) error {
	g.group = "grant-" + randomName(10)
	for i, rule := range rules {
		if err := server.bind(ctx, fmt.Sprint(g.group, "-", i), g.group, rule); err != nil {
			return fmt.Errorf("granting %s to %s: %w", rule.Resource, g.user, err)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.grants = append(w.grants, g)
	return nil
}

func (s *apiServer) bind(ctx context.Context, name, group string, r rule) error {
	policy := object{"apiGroups": []any{r.Group}, "resources": []any{r.Resource}, "verbs": r.verbs}
	if r.name != "" {
		policy["resourceNames"] = []any{r.name}
	}
	if _, err := s.create(ctx, clusterRoles, "ClusterRole", object{"metadata": object{"name": name}, "rules": []any{policy}}); err != nil {
		return err
	}
	bindings, kind := clusterRoleBindings, "ClusterRoleBinding"
	if r.namespace != "" {
		bindings, kind = roleBindings, "RoleBinding"
	}
	_, err := s.create(ctx, bindings, kind, object{
		"metadata": object{"name": name, "namespace": r.namespace},
		"roleRef":  object{"apiGroup": clusterRoles.Group, "kind": "ClusterRole", "name": name},
		"subjects": []any{object{"apiGroup": clusterRoles.Group, "kind": "Group", "name": group}},
	})
	if err != nil {
		return err
	}
	reviews := resource{Group: "authorization.k8s.io", Version: "v1", Resource: "subjectaccessreviews"}
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		review, err := s.create(ctx, reviews, "SubjectAccessReview", object{"spec": object{
			"groups":             []any{group},
			"resourceAttributes": object{"group": r.Group, "resource": r.Resource, "namespace": r.namespace, "name": r.name, "verb": r.verbs[0]},
		}})
		return err == nil && field(review.Object, "status", "allowed") == true, err
	})
}

// withGrants gives u with the grants that hold at this moment.
func (w *world) withGrants(ctx context.Context, u User) User {
	w.mu.Lock()
	grants := slices.Clone(w.grants)
	w.mu.Unlock()
	u.grants = slices.DeleteFunc(grants, func(g grant) bool { return g.user != u.ID || time.Now().Before(g.from) || !g.holds(ctx) })
	return u
}

// inside gives u as the API server of c sees it. Clusters share API servers, so an owner's rights cannot be a binding.
func (u User) inside(c *Cluster) User {
	u.admin = u.admin || slices.ContainsFunc(u.grants, func(g grant) bool { return g.owns == c })
	return u
}

// mayReach applies Rancher's one condition for a cluster: get on its management object.
func (w *world) mayReach(ctx context.Context, u User, id string) error {
	if u.admin {
		return nil
	}
	_, err := w.local.as(u).get(ctx, managementClusters, "", id)
	return err
}

// unauthenticated is the refusal of a service account's token where the proxy does not take those.
func unauthenticated(id string) error {
	return apierrors.NewForbidden(managementClusters.GroupResource(), id,
		fmt.Errorf(`User "system:unauthenticated" cannot get resource "clusters" in API group %q at the cluster scope`, managementClusters.Group))
}
