package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

const crdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// MaybeStoredError says that no version of a kind is served, and that its objects may be stored all the same. They
// can then be neither read nor deleted, and they are not gone.
type MaybeStoredError struct {
	Cluster   string
	NotServed *NotServedError
	reason    string
}

func (e *MaybeStoredError) Error() string {
	return fmt.Sprintf("the cluster does not serve the kind %s of %s, but may still store its objects: %s; "+
		"to give up an object instead, drop its resource with `terraform state rm`", e.NotServed.Kind, e.NotServed.APIVersion, e.reason)
}

func MaybeStored(err error) bool {
	_, ok := errors.AsType[*MaybeStoredError](err)
	return ok
}

// dottedBuiltInGroups are the API server's own groups whose names a CRD's group could have too.
var dottedBuiltInGroups = []string{
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "authentication.k8s.io",
	"authorization.k8s.io", "certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
	"flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io",
	"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

// IsBuiltInGroup reports whether an API group is the API server's own. The group of a CRD has a dot.
func IsBuiltInGroup(group string) bool {
	return !strings.Contains(group, ".") || slices.Contains(dottedBuiltInGroups, group)
}

// podSecurityPolicy was removed from Kubernetes without a successor, so no flag brings its objects back.
var podSecurityPolicy = schema.GroupKind{Group: "policy", Kind: "PodSecurityPolicy"}

// resourceForObjects looks a kind up for a request about its objects. Unlike resource, it fails with Gone only if no
// object of the kind can still be stored.
func (c *Client) resourceForObjects(ctx context.Context, apiVersion, kind string) (resource Resource, err error) {
	// Discovery follows a CRD with a delay, which is all that this retries.
	_ = retry.Do(ctx, func() error {
		resource, err = c.resource(ctx, apiVersion, kind)
		missing, notServed := errors.AsType[*NotServedError](err)
		if !notServed || !failure.Is(err, failure.Gone) {
			return nil
		}
		err = c.explainNotServed(ctx, missing)
		if errors.Is(err, errDiscoveryLags) {
			return err
		}
		return nil
	})
	return resource, err
}

var errDiscoveryLags = &failure.Error{Transient: true, Err: errors.New("its CRD serves it, but the API server does not list it yet; try again")}

// explainNotServed tells what has become of the objects of a kind that no version serves.
func (c *Client) explainNotServed(ctx context.Context, missing *NotServedError) error {
	gone := &failure.Error{Kind: failure.Gone, Err: missing}
	kind := schema.FromAPIVersionAndKind(missing.APIVersion, missing.Kind).GroupKind()
	if kind == podSecurityPolicy {
		return gone
	}
	if IsBuiltInGroup(kind.Group) {
		return &MaybeStoredError{c.name, missing, "if the spelling is right, turn that API on with the API server's --runtime-config"}
	}

	found, err := c.crdOf(ctx, kind)
	switch {
	case failure.Is(err, failure.Forbidden):
		return &MaybeStoredError{c.name, missing, "only its CRD can tell, so let the provider's user get and list customresourcedefinitions"}
	case err != nil:
		return fmt.Errorf("looking for the CRD of %s: %w", kind, err)
	case found == nil || !found.holdsObjects():
		return gone
	case found.serves():
		return errDiscoveryLags
	}
	return &MaybeStoredError{c.name, missing, fmt.Sprintf("the CRD %s exists, so give one of its versions served: true", found.Metadata.Name)}
}

type crd struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta
	Spec     struct {
		Names    struct{ Kind string }
		Versions []struct{ Served bool }
	}
	Status struct{ Conditions []metav1.Condition }
}

// holdsObjects is false for a CRD that was never established, and for one whose objects are being deleted with it.
func (d *crd) holdsObjects() bool {
	return d.Metadata.DeletionTimestamp == nil && meta.IsStatusConditionTrue(d.Status.Conditions, "Established")
}

func (d *crd) serves() bool {
	return slices.ContainsFunc(d.Spec.Versions, func(version struct{ Served bool }) bool { return version.Served })
}

// crdOf returns the CRD of a kind, or nil. It has to search, because a CRD is named after its plural.
func (c *Client) crdOf(ctx context.Context, kind schema.GroupKind) (*crd, error) {
	defer c.discovery.crds.Forget(kind)
	return c.discovery.crds.Get(ctx, kind, func() (*crd, error) {
		names, err := c.crdNames(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if _, group, _ := strings.Cut(name, "."); group != kind.Group {
				continue
			}
			var candidate crd
			err := c.discover(ctx, Request{Path: crdsPath + "/" + url.PathEscape(name)}, &candidate, &candidate.TypeMeta)
			if failure.Unless(err, failure.Gone) != nil {
				return nil, err
			}
			if candidate.Spec.Names.Kind == kind.Kind {
				return &candidate, nil
			}
		}
		return nil, nil
	})
}

// crdNames asks for a table, since the CRDs themselves can come to many megabytes.
func (c *Client) crdNames(ctx context.Context) ([]string, error) {
	request := Request{
		Path:   crdsPath,
		Query:  url.Values{"includeObject": {string(metav1.IncludeNone)}},
		Accept: "application/json;as=Table;v=v1;g=meta.k8s.io",
	}
	var table metav1.Table
	err := c.discover(ctx, request, &table, &table.TypeMeta)
	if errors.Is(err, errNoSuchPath) {
		err = c.confirmOutage(ctx, request.Path, err)
	}
	if err != nil {
		return nil, err
	}
	if table.Kind != "Table" {
		return nil, fmt.Errorf("the server gave a %s for a Table", table.Kind)
	}
	var names []string
	for _, row := range table.Rows {
		if len(row.Cells) > 0 {
			names = append(names, fmt.Sprint(row.Cells[0]))
		}
	}
	return names, nil
}
