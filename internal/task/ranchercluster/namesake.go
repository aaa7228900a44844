package ranchercluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/ranchersecret"
)

// A create makes or takes over its parts before it marks the cluster. So a part's Secret may bear this resource's mark
// while the cluster that runs on it bears another, such as that of a killed run.

// namesake is the cluster that has the resource's name while the resource has none.
type namesake struct {
	visit Visit
	// live is nil if there is none, if it is being deleted, or if it is hidden.
	live *unstructured.Unstructured
	// hidden is the refusal to read one that exists.
	hidden error
}

func (v Visit) findNamesake(ctx context.Context) (namesake, error) {
	found := namesake{visit: v}
	live, err := v.Client.Get(ctx, Ref(v.Arguments))
	switch {
	case kube.IsHidden(err):
		found.hidden = err
	case err != nil:
		// A standard user is forbidden to get a cluster that does not exist.
		return found, failure.UnlessDenied(failure.Unless(err, failure.Gone))
	case live.GetDeletionTimestamp() == nil:
		found.live = live
	}
	return found, nil
}

// refuseTakenName stops a create that is bound to fail, before a part writes a Secret that the other cluster may read.
func (v Visit) refuseTakenName(ctx context.Context) error {
	if v.Live != nil {
		return nil
	}
	found, err := v.findNamesake(ctx)
	if found.hidden != nil {
		return fmt.Errorf("%w, or choose another name", found.hidden)
	}
	if found.live == nil {
		return err
	}
	owner := apply.OwnerOf(found.live)
	if owner == v.Owner || run.Resumes(owner) {
		return nil
	}
	return nameTaken(&apply.ExistsError{Cluster: v.Client.Name(), Ref: Ref(v.Arguments), Owner: owner})
}

// keeps reports whether a Secret must stay because the namesake may need it, and then warns of that.
func (n namesake) keeps(secret ranchersecret.Secret) bool {
	mayNeed := n.hidden != nil || n.live != nil && holds(n.live.Object["spec"], secret.Reference())
	if mayNeed {
		cluster := Ref(n.visit.Arguments)
		n.visit.Scope.Warn("A Secret stays with its cluster: "+cluster.Name, fmt.Sprintf("On cluster %q, %s was not deleted, and its credential "+
			"stays valid, because %s exists and may need it.", n.visit.Client.Name(), secret.Ref(), cluster))
	}
	return mayNeed
}
