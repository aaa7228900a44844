package harvester

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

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
