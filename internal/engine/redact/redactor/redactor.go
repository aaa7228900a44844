// Package redactor gathers from a cluster what package redact needs to know of an object that a data source or an import
// reads: the write-only paths in its own record, and those in the templates of its controllers. It is apart from
// redact because it reads records, and package record imports that.
package redactor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/engine/redact"
)

// Redactor copies objects without what must stay out of a state. It caches the controllers, so each read needs a new one.
type Redactor struct {
	Client *kube.Client
	// Unchecked names the first controller that could not be read, if any. The objects of such a controller are
	// redacted wherever a secret is likely.
	Unchecked kube.Ref

	controllers map[kube.Ref]findings
}

// findings is what is known of where an object has write-only values.
type findings struct {
	writeOnly redact.Paths
	// unchecked says that the object or one of its controllers could not be read, so that there may be more.
	unchecked bool
}

// One redacts an object. It always asks for the companion, which alone has the paths that 0.2.0 wrote with
// record_in = "secret".
func (r *Redactor) One(ctx context.Context, live *unstructured.Unstructured) (map[string]any, error) {
	return r.openAndRedact(ctx, live, record.CompanionIfAllowed)
}

// All is One for the objects of one kind. One list of the companions tells which of them have one.
func (r *Redactor) All(ctx context.Context, objects []*unstructured.Unstructured) ([]map[string]any, error) {
	scopes, err := companionScopes(ctx, r.Client, objects)
	visible := make([]map[string]any, len(objects))
	for i := 0; i < len(objects) && err == nil; i++ {
		visible[i], err = r.openAndRedact(ctx, objects[i], scopes[objects[i].GetUID()])
	}
	return visible, err
}

// companionScopes has an entry for each object that has a companion.
func companionScopes(ctx context.Context, client *kube.Client, objects []*unstructured.Unstructured) (map[types.UID]record.Scope, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	query := kube.Query{APIVersion: "v1", Kind: "Secret", Namespace: cmp.Or(objects[0].GetNamespace(), metav1.NamespaceSystem), FieldSelector: "type=" + record.CompanionType}
	if slices.ContainsFunc(objects, func(live *unstructured.Unstructured) bool { return live.GetNamespace() != objects[0].GetNamespace() }) {
		query.Namespace = metav1.NamespaceAll
	}
	companions, err := client.List(ctx, query)
	if err == nil && strings.Contains(objects[0].GetAPIVersion(), ".cattle.io/") {
		// Those that standard users have made for Rancher's own objects.
		query.FieldSelector, query.LabelSelector = "type="+kube.CreatorSecretType, "app.kubernetes.io/managed-by=farrier"
		var granted []*unstructured.Unstructured
		granted, err = client.List(ctx, query)
		companions = append(companions, granted...)
	}
	scopes := map[types.UID]record.Scope{}
	for _, companion := range companions {
		for _, owner := range companion.GetOwnerReferences() {
			scopes[owner.UID] = record.CompanionIfAllowed
		}
	}
	return scopes, failure.UnlessDenied(err)
}

func (r *Redactor) openAndRedact(ctx context.Context, live *unstructured.Unstructured, scope record.Scope) (map[string]any, error) {
	ledger, err := record.Store{Client: r.Client}.Open(ctx, live, scope)
	if err != nil {
		return nil, err
	}
	return r.Opened(ctx, ledger.Object(), ledger)
}

// Opened is One for a caller that has the record open. object is the ledger's, or a view of it.
func (r *Redactor) Opened(ctx context.Context, object map[string]any, ledger *record.Ledger) (map[string]any, error) {
	found, err := r.withInherited(ctx, ledger, maxControllers)
	if found.unchecked {
		found.writeOnly = found.writeOnly.With(redact.LikelyInherited(object)...)
	}
	return redact.ForState(object, found.writeOnly), err
}

// maxControllers is enough for a pod of a Job of a CronJob, and ends a circle of owners.
const maxControllers = 3

// withInherited adds to an object's own write-only paths those that it got from its controller's template.
func (r *Redactor) withInherited(ctx context.Context, ledger *record.Ledger, depth int) (findings, error) {
	found, live := findings{writeOnly: ledger.WriteOnlyPaths().With(redact.Whole(ledger.Object())...)}, ledger.Live()
	if depth == 0 || !redact.MadeFromTemplate(live.GetKind()) {
		return found, nil
	}
	// A ControllerRevision has a copy of its controller's record, and the template in another place.
	found.writeOnly = found.writeOnly.With(found.writeOnly.Inherited(live.GetKind())...)
	for _, ref := range templatesOf(live) {
		source, err := r.controller(ctx, ref, depth-1)
		if err != nil {
			return found, err
		}
		found.writeOnly = found.writeOnly.With(source.writeOnly.Inherited(live.GetKind())...)
		if source.unchecked && ref.Kind != "ControllerRevision" {
			found.unchecked = true
			r.Unchecked = cmp.Or(r.Unchecked, ref)
		}
	}
	return found, nil
}

// templatesOf names live's controller. The pod of a StatefulSet or a DaemonSet may be of an earlier template, so for
// one it also names the ControllerRevision, which has a copy of that template's record.
func templatesOf(live *unstructured.Unstructured) []kube.Ref {
	owner := metav1.GetControllerOfNoCopy(live)
	var refs []kube.Ref
	if owner != nil && owner.Kind != "Node" {
		refs = append(refs, kube.Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: live.GetNamespace(), Name: owner.Name})
	}
	revision := live.GetLabels()["controller-revision-hash"]
	if revision == "" || live.GetKind() != "Pod" {
		return refs
	}
	if owner != nil && owner.Kind == "DaemonSet" {
		revision = owner.Name + "-" + revision
	}
	return append(refs, kube.Ref{APIVersion: "apps/v1", Kind: "ControllerRevision", Namespace: live.GetNamespace(), Name: revision})
}

func (r *Redactor) controller(ctx context.Context, ref kube.Ref, depth int) (findings, error) {
	if known, found := r.controllers[ref]; found {
		return known, nil
	}
	known, err := r.readController(ctx, ref, depth)
	if err != nil {
		return known, err
	}
	if r.controllers == nil {
		r.controllers = map[kube.Ref]findings{}
	}
	r.controllers[ref] = known
	return known, nil
}

func (r *Redactor) readController(ctx context.Context, ref kube.Ref, depth int) (findings, error) {
	live, err := r.Client.Get(ctx, ref)
	if failure.IsDenied(err) || failure.Is(err, failure.Gone) || kube.IsNotServed(err) {
		return findings{unchecked: true}, nil
	} else if err != nil {
		return findings{}, fmt.Errorf("%w (asking whether its template has write-only values)", err)
	}
	ledger, err := record.Store{Client: r.Client}.Open(ctx, live, record.CompanionIfAllowed)
	if err != nil {
		return findings{}, err
	}
	if ref.Kind == "ControllerRevision" {
		return findings{writeOnly: ledger.WriteOnlyPaths()}, nil
	}
	found, err := r.withInherited(ctx, ledger, depth)
	found.writeOnly = found.writeOnly.With(ledger.PastPaths()...)
	return found, err
}
