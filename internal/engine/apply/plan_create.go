package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/immutable"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

// Existing is an object that has the name of one that is to be created.
type Existing struct {
	UID types.UID
	// Owner is the id that it is marked with, or empty.
	Owner string
	// Refusal is what the create will fail with, unless the object goes first. It is nil if the create can adopt it.
	Refusal error
}

// planCreate dry-runs a create, and gives only the errors that apply would surely meet too.
func planCreate(ctx context.Context, current *run.Run, client *kube.Client, spec Spec) (plan PlanResult, err error) {
	ref := spec.Ref()
	noteCRDChange(current, client, spec)
	current.NoteCreate(client, ref)
	if ref.APIVersion == "" || ref.Kind == "" {
		return PlanResult{Unchecked: &Unchecked{Cause: UnknownValues, Ref: ref}}, nil
	}
	resource, err := client.Resource(ctx, ref.APIVersion, ref.Kind)
	switch {
	case kube.IsNeverServed(err):
		return plan, failure.New(failure.Refused, "%w", err)
	case kube.IsNotServed(err):
		return PlanResult{Unchecked: &Unchecked{Cause: CRDMissing, Ref: ref}}, nil
	case failure.Is(err, failure.Forbidden):
		return PlanResult{Unchecked: &Unchecked{Cause: Inconclusive, Ref: ref, Err: err, NoSchema: true}}, nil
	case err != nil:
		return plan, err
	}
	isNamed := ref.Name != "" && !spec.Unnamed
	if ref.Name == "" {
		ref.Name = namePrefix(spec) + "xxxxx"
	}
	w := newWrite(client, resource.NormalizeRef(ref), State{}, spec)

	mayExist := true
	switch {
	case hasCRDChange(current, client, ref):
		plan.Unchecked = &Unchecked{Cause: CRDChanges, Ref: w.state.Ref}
	case spec.Unnamed:
		plan.Unchecked = &Unchecked{Cause: UnknownValues, Ref: spec.Ref()}
		_, err = w.checkSchema(ctx, w.fullBody(), plan.Unchecked)
	default:
		mayExist, plan.Unchecked, err = w.dryRunCreate(ctx)
	}
	if err == nil && isNamed && mayExist {
		w.planOverExisting(ctx, &plan)
	}
	return plan, err
}

// dryRunCreate has the new object validated, by the schema if the server does not do it.
func (w *write) dryRunCreate(ctx context.Context) (mayExist bool, unchecked *Unchecked, err error) {
	_, err = w.client.Apply(ctx, asNew(kube.ForDryRunCreate(w.fullBody())), w.options(true, true))
	if w.mustPost(err) || w.mustPut(ctx, err) && kube.GoesToCreator(w.fullBody()) {
		err = w.tryCreate(ctx)
	}
	isTaken := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	mayExist = err != nil && !kube.NamespaceMissing(err)
	// With unknown values, or over an adopted object's own fields, the final object may be valid where this one is not.
	isComplete := !w.spec.Partial && !w.spec.Adopt
	if isTaken && isComplete {
		// That the name is taken is for apply to judge, as this run may free it. A create is validated all the same.
		err = w.tryCreate(ctx)
	}
	if isUnknownField(err) || isFinal(err) && isComplete {
		return mayExist, nil, err
	}

	// The server reads a body by its schema before it looks for the name or the namespace.
	fitsSchema := err == nil || isTaken || kube.NamespaceMissing(err)
	isChecked := err == nil || isTaken || isFinal(err)
	if w.spec.Partial || !isChecked {
		unchecked = w.uncheckedAfter(err)
	}
	if fitsSchema {
		return mayExist, unchecked, nil
	}
	_, err = w.checkSchema(ctx, w.fullBody(), unchecked)
	return mayExist, unchecked, err
}

// planOverExisting adds what the create will do about an object that has its name, if it can read one.
func (w *write) planOverExisting(ctx context.Context, plan *PlanResult) {
	live, err := w.client.GetCached(ctx, w.state.Ref)
	if kube.IsHidden(err) {
		plan.Existing = &Existing{Refusal: nameTakenByHidden(err)}
		return
	}
	if err != nil {
		if plan.Unchecked != nil && !failure.Is(err, failure.Gone) {
			plan.Unchecked.Unread = true
		}
		return
	}
	spec := w.spec
	spec.Owner = run.NewOwnerID() // as the create will, so that no mark is its own
	switch spec.actionOn(live) {
	case refuseExisting, awaitDestroy:
		plan.Existing = &Existing{UID: live.GetUID(), Owner: OwnerOf(live), Refusal: &ExistsError{Cluster: w.client.Name(), Ref: w.state.Ref, Owner: OwnerOf(live)}}
	case adoptExisting:
		adoption := newWrite(w.client, w.state.Ref, State{Adopted: true, Owner: spec.Owner}, spec)
		adoption.planAdoption(ctx, live, adoption, plan)
	case takeOverExisting:
		prior, kept := takenOver(spec, live), withoutNulls(spec.Object)
		prior.keepComputed(kept, spec, live)
		spec.Object = kept
		adoption := newWrite(w.client, w.state.Ref, State{Adopted: true, Owner: spec.Owner}, spec)
		adoption.planAdoption(ctx, live, newWrite(w.client, w.state.Ref, prior, spec), plan)
	}
}

// planAdoption describes what becomes of live. actual is the write that apply will make.
func (w *write) planAdoption(ctx context.Context, live *unstructured.Unstructured, actual *write, plan *PlanResult) {
	// Without the record, no value is shown.
	if ledger, err := w.state.store(w.client).OpenCached(ctx, live, record.CompanionIfAllowed); err == nil {
		w.view = View{ledger: ledger, adopted: true}
	}
	plan.Existing = &Existing{UID: live.GetUID(), Owner: OwnerOf(live)}
	actual.view = w.view
	result := actual.dryRunOver(ctx, live)
	plan.Overwritten = w.describeOverwritten(ctx, live, result)
	isWorkload := groupKind(w.state.Ref).Group == "apps"
	plan.RollsOut = isWorkload && result != nil && !equal(mapAt(live.Object, "spec", "template"), mapAt(result.Object, "spec", "template"))
	changed := w.changedImmutables(immutable.Of(groupKind(w.state.Ref)), w.fullBody(), live)
	if len(changed) > 0 {
		plan.Existing.Refusal = w.adoptedImmutableError(changed)
	}
}
