// Package absent keeps one object out of a cluster. It saves the object in a Secret before it deletes it, and brings
// it back from there.
//
// Resources that keep the same object away share that Secret, which lists their owner ids. The last to leave restores
// the object, so a replacement under create_before_destroy, or a change of address, never lets it come back.
package absent

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// Spec says which object must not exist.
type Spec struct {
	Ref kube.Ref
	// CompanionNamespace holds the copy of a cluster-scoped object. It is kube-system unless set.
	CompanionNamespace string
	// Keep says that a destroy leaves the object away.
	Keep bool
	// DeleteData allows the deletion of an object that takes data with it.
	DeleteData bool
}

// State is a resource as it was last applied. All of it is in attributes, since the destroy of a tainted resource
// gets nothing else.
type State struct {
	Spec
	OwnerID string
	// SavedIn is the Secret that has the copy. It is zero until there is one.
	SavedIn kube.Ref
	Drift   []string
}

// The kinds of drift.
const (
	// DriftExists says that the object is there.
	DriftExists = "exists"
	// DriftCopy says that the copy is lost, or that there is one which does not list the resource.
	DriftCopy = "saved_in"
)

func (s State) hasCopy() bool { return s.SavedIn != kube.Ref{} }

type getter func(context.Context, kube.Ref) (*unstructured.Unstructured, error)

// observed is what a cluster has of one object.
type observed struct {
	// resource is zero if the cluster does not serve the kind.
	resource kube.Resource
	// ref is at a version that is served, and has the namespace that the server uses.
	ref   kube.Ref
	live  *unstructured.Unstructured
	saved savedCopy
}

func (o observed) isServed() bool { return o.resource.Kind != "" }

// needsDelete is false for an object that is on its way out already.
func (o observed) needsDelete() bool { return o.live != nil && o.live.GetDeletionTimestamp() == nil }

// observe reads the copy before the object. Whoever changes either in between makes the next write of the copy fail.
func (s State) observe(ctx context.Context, client *kube.Client, get getter) (seen observed, err error) {
	seen.resource, err = kube.AtServedVersion(s.Ref.APIVersion, func(apiVersion string) (kube.Resource, error) {
		return client.Resource(ctx, apiVersion, s.Ref.Kind)
	})
	if failure.Unless(err, failure.Gone) != nil {
		return seen, err
	}
	if !seen.isServed() {
		return s.observeUnserved(ctx, client, get, err)
	}

	seen.ref = seen.resource.NormalizeRef(s.Ref)
	seen.ref.APIVersion = seen.resource.GroupVersion().String()
	seen.saved, err = readCopy(ctx, client, get, copyRef(seen.ref, s.CompanionNamespace))
	if err != nil {
		return seen, err
	}
	seen.live, err = get(ctx, seen.ref)
	return seen, failure.Unless(err, failure.Gone)
}

// observeUnserved takes a kind without a CRD for one without objects. If no CRD could supply the kind, it is misspelt
// or turned off, and the client's own error says so.
func (s State) observeUnserved(ctx context.Context, client *kube.Client, get getter, cause error) (seen observed, err error) {
	seen.ref = s.Ref
	if kube.IsNeverServed(cause) {
		if _, err := get(ctx, s.Ref); failure.Unless(err, failure.Gone) != nil {
			return seen, err
		}
	}
	if s.hasCopy() {
		seen.saved, err = readCopy(ctx, client, get, s.SavedIn)
	}
	return seen, err
}

func (s State) driftOf(seen observed) (drift []string) {
	if seen.live != nil {
		drift = append(drift, DriftExists)
	}
	isLost := s.hasCopy() && !seen.saved.exists()
	isUnlisted := seen.saved.exists() && !seen.saved.lists(s.OwnerID)
	if isLost || isUnlisted {
		drift = append(drift, DriftCopy)
	}
	return drift
}

// Read gives the state with its drift.
func (s State) Read(ctx context.Context, client *kube.Client) (State, error) {
	seen, err := s.observe(ctx, client, client.GetCached)
	if err != nil {
		return s, err
	}
	s.Drift = s.driftOf(seen)
	// An apply may have been killed between writing the copy and saving its state.
	if seen.saved.lists(s.OwnerID) {
		s.SavedIn = seen.saved.ref
	}
	return s, nil
}

// Footprint is the resource's share in the copy, for which its owner id stands. The state is nil for a create.
func (s *State) Footprint() *scope.Footprint {
	if s == nil || !s.hasCopy() {
		return nil
	}
	find := func(ctx context.Context, on *cluster.Cluster) (types.UID, error) {
		saved, err := readCopy(ctx, on.Client, on.GetCached, s.SavedIn)
		if err != nil {
			return "", err
		}
		if !saved.lists(s.OwnerID) {
			return "", failure.New(failure.Gone, "cluster %q has no saved copy of %s", on.Name(), s.Ref)
		}
		return types.UID(s.OwnerID), nil
	}
	return &scope.Footprint{Name: "the saved copy of " + s.Ref.String(), UID: types.UID(s.OwnerID), Find: find}
}

// edit runs attempt on a fresh observation under the object's lock, and again for as long as it loses a race.
func (s State) edit(ctx context.Context, client *kube.Client, attempt func(observed) error) error {
	ref := s.Ref
	resource, err := client.Resource(ctx, ref.APIVersion, ref.Kind)
	if err == nil {
		ref = resource.NormalizeRef(ref)
	} else if !kube.IsNotServed(err) {
		return err
	}
	return run.Edit(ctx, client, ref, func(bool) error {
		seen, err := s.observe(ctx, client, client.Get)
		if err != nil {
			return err
		}
		return attempt(seen)
	})
}

// contentOf lists the values of an object, none of which a message may quote. Nothing says which of them are secret to
// the user, who never wrote them into a configuration.
func contentOf(object *unstructured.Unstructured) []string {
	content := maps.Clone(object.Object)
	delete(content, "apiVersion")
	delete(content, "metadata")
	values := slices.Collect(maps.Values(object.GetAnnotations()))
	ref := kube.RefOf(object)
	return slices.DeleteFunc(kube.AppendScalars(values, content), func(value string) bool {
		return slices.Contains([]string{ref.Kind, ref.Namespace, ref.Name}, value)
	})
}
