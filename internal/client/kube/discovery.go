package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/base/retry"
)

// Resource is how the server serves a kind.
type Resource struct {
	schema.GroupVersionResource
	Kind         string
	Namespaced   bool
	Subresources []string
}

// NormalizeRef sets the namespace that the server will use: none for a cluster-scoped kind, and "default" for an empty one.
func (r Resource) NormalizeRef(ref Ref) Ref {
	if !r.Namespaced {
		ref.Namespace = ""
	} else if ref.Namespace == "" {
		ref.Namespace = metav1.NamespaceDefault
	}
	return ref
}

func (r Resource) path(namespace string, below ...string) (string, error) {
	segments := []string{r.Resource}
	if r.Namespaced && namespace != "" {
		segments = []string{"namespaces", namespace, r.Resource}
	}
	return groupPath(r.GroupVersion(), append(segments, below...)...)
}

// groupPath validates and escapes each segment, so that no name can reach another object. It skips empty segments.
func groupPath(version schema.GroupVersion, below ...string) (string, error) {
	path := "/apis"
	if version.Group == "" {
		path = "/api"
	}
	for _, segment := range append([]string{version.Group, version.Version}, below...) {
		if problems := rest.IsValidPathSegmentName(segment); len(problems) > 0 {
			return "", fmt.Errorf("%q is not a valid name: it %s", segment, problems[0])
		}
		if segment != "" {
			path += "/" + url.PathEscape(segment)
		}
	}
	return path, nil
}

// NotServedError says that the API server does not serve a kind at the asked version. It counts as Gone only if no
// other version serves the kind either.
type NotServedError struct {
	APIVersion, Kind string
	// ServedAs is another apiVersion of the same group that has the kind, if there is one.
	ServedAs string
}

func (e *NotServedError) Error() string {
	if e.ServedAs != "" {
		return fmt.Sprintf("the cluster does not serve %s as %s; use %s", e.Kind, e.APIVersion, e.ServedAs)
	}
	if e.isBuiltIn() {
		return fmt.Sprintf("the cluster does not serve the kind %s of %s, and no CRD can add it to that group; check their spelling, "+
			"and that this release of Kubernetes has that version and its API server has not turned it off (--runtime-config)", e.Kind, e.APIVersion)
	}
	return fmt.Sprintf("the cluster does not serve the kind %s of %s; check their spelling, or install the CRD", e.Kind, e.APIVersion)
}

func (e *NotServedError) isBuiltIn() bool {
	return IsBuiltInGroup(schema.FromAPIVersionAndKind(e.APIVersion, e.Kind).Group)
}

// IsNeverServed reports whether err is about a kind that is not served, and that no CRD can supply. No wait helps then.
func IsNeverServed(err error) bool {
	missing, ok := errors.AsType[*NotServedError](err)
	return ok && missing.isBuiltIn()
}

// IsNotServed reports whether err says that a kind is not served at the asked version.
func IsNotServed(err error) bool {
	_, ok := errors.AsType[*NotServedError](err)
	return ok
}

// discovery caches one group version at a time, since most runs use few.
type discovery struct {
	kinds    memo.Map[schema.GroupVersion, map[string]Resource]
	versions memo.Map[string, []metav1.GroupVersionForDiscovery]
	crds     memo.Map[schema.GroupKind, *crd]
}

// Resource looks a kind up in discovery. Gone means here that no version serves the kind. Only Get, List and Delete
// can tell that its objects are gone too.
func (c *Client) Resource(ctx context.Context, apiVersion, kind string) (Resource, error) {
	resource, err := c.resource(ctx, apiVersion, kind)
	if err != nil {
		return Resource{}, fmt.Errorf("cluster %q: %w", c.name, err)
	}
	return resource, nil
}

// AwaitResource is Resource, but waits for a CRD that does not serve the kind yet until the context ends.
func (c *Client) AwaitResource(ctx context.Context, apiVersion, kind string) (resource Resource, err error) {
	err = retry.OnLater(ctx, func() (err error) {
		resource, err = c.Resource(ctx, apiVersion, kind)
		if IsNeverServed(err) {
			return failure.New(failure.Refused, "%w", err)
		}
		if IsNotServed(err) {
			return retry.Later(err)
		}
		return err
	})
	return resource, err
}

func (c *Client) resource(ctx context.Context, apiVersion, kind string) (Resource, error) {
	version, err := schema.ParseGroupVersion(apiVersion)
	wellFormed := err == nil && version.Version != "" && version.String() == apiVersion
	lacksGroup := version.Group == "" && version.Version != "v1"
	if !wellFormed || lacksGroup {
		return Resource{}, fmt.Errorf("%q is not an apiVersion; write v1 or group/version, such as apps/v1", apiVersion)
	}
	if kinds, ok := c.discovery.kinds.Peek(version); ok {
		if resource, ok := kinds[kind]; ok {
			return resource, nil
		}
		// A miss is never served from the cache: the CRD may have been installed since.
		c.discovery.kinds.Forget(version)
	}
	kinds, err := c.kindsOf(ctx, version)
	if resource, ok := kinds[kind]; ok || err != nil {
		return resource, err
	}
	for _, served := range kinds {
		// kubectl accepts these names too, but waiting for a CRD would not help.
		if strings.EqualFold(kind, served.Kind) || strings.EqualFold(kind, served.Resource) {
			return Resource{}, fmt.Errorf("%s has no kind of the spelling %s; write %s", apiVersion, kind, served.Kind)
		}
	}
	return Resource{}, c.notServed(ctx, version, kind)
}

func (c *Client) kindsOf(ctx context.Context, version schema.GroupVersion) (map[string]Resource, error) {
	return c.discovery.kinds.Get(ctx, version, func() (map[string]Resource, error) {
		path, err := groupPath(version)
		if err != nil {
			return nil, err
		}
		var list metav1.APIResourceList
		if err := c.discover(ctx, Request{Path: path}, &list, &list.TypeMeta); err != nil && !errors.Is(err, errNoSuchPath) {
			return nil, err
		}
		kinds := map[string]Resource{}
		for _, served := range list.APIResources {
			if strings.Contains(served.Name, "/") {
				continue
			}
			resource := Resource{GroupVersionResource: version.WithResource(served.Name), Kind: served.Kind, Namespaced: served.Namespaced}
			for _, other := range list.APIResources {
				if subresource, ok := strings.CutPrefix(other.Name, served.Name+"/"); ok {
					resource.Subresources = append(resource.Subresources, subresource)
				}
			}
			kinds[served.Kind] = resource
		}
		return kinds, nil
	})
}

// notServed builds the error for a kind that discovery lacks. It checks the list of groups, which a proxy cannot fake,
// and returns Gone only if no version of the group has the kind.
func (c *Client) notServed(ctx context.Context, asked schema.GroupVersion, kind string) error {
	missing := &NotServedError{APIVersion: asked.String(), Kind: kind}
	if asked.Group == "" {
		return missing
	}
	defer c.discovery.versions.Forget(asked.Group)
	versions, err := c.discovery.versions.Get(ctx, asked.Group, func() ([]metav1.GroupVersionForDiscovery, error) {
		var list metav1.APIGroupList
		err := c.discover(ctx, Request{Path: "/apis"}, &list, &list.TypeMeta)
		for _, group := range list.Groups {
			if group.Name == asked.Group {
				return group.Versions, err
			}
		}
		return nil, err
	})
	if err != nil {
		return err
	}
	for _, listed := range versions {
		version := schema.GroupVersion{Group: asked.Group, Version: listed.Version}
		c.discovery.kinds.Forget(version)
		kinds, err := c.kindsOf(ctx, version)
		if err != nil {
			return err
		}
		// The asked version has the kind if its CRD has just arrived. A version looks empty if a proxy sent the 404.
		_, served := kinds[kind]
		if served && version != asked {
			missing.ServedAs = version.String()
		}
		if served || len(kinds) == 0 {
			return missing
		}
	}
	return &failure.Error{Kind: failure.Gone, Err: missing}
}

func (c *Client) discover(ctx context.Context, request Request, list any, typed *metav1.TypeMeta) error {
	request.Method = http.MethodGet
	body, err := c.do(ctx, request)
	if err == nil && (json.Unmarshal(body, list) != nil || typed.Kind == "") {
		return c.confirmOutage(ctx, request.Path, c.notKubernetes())
	}
	return err
}

// ServedAs gives the apiVersion under which the cluster has the kind, if err says that it lacks the one asked for.
func ServedAs(err error) string {
	if missing, ok := errors.AsType[*NotServedError](err); ok {
		return missing.ServedAs
	}
	return ""
}

// AtServedVersion reads at apiVersion, or at another version of the same kind if the cluster no longer serves that one.
func AtServedVersion[T any](apiVersion string, read func(apiVersion string) (T, error)) (T, error) {
	found, err := read(apiVersion)
	served := ServedAs(err)
	if served == "" {
		return found, err
	}
	return read(served)
}
