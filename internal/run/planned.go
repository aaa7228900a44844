package run

import "terraform-provider-farrier/internal/client/kube"

type createKey lockKey

// NoteCreate says that a resource of this run plans to create the object. What refers to that resource is planned later.
func (r *Run) NoteCreate(cluster *kube.Client, ref kube.Ref) { r.Count(createKey(keyOf(cluster, ref))) }

// PlansCreate reports whether NoteCreate has been called for the object.
func (r *Run) PlansCreate(cluster *kube.Client, ref kube.Ref) bool {
	return r.Counted(createKey(keyOf(cluster, ref)))
}

// The keys under which a run notes, by owner id, what it plans for another resource's objects.
type (
	destroyKey  string
	takeoverKey string
)

// NoteDestroy says that the run plans to destroy the resource with this owner id. It reports whether the run also plans
// to take over one of that resource's objects, which the destroy may delete first.
func (r *Run) NoteDestroy(ownerID string) (isTakenOver bool) {
	r.Count(destroyKey(ownerID))
	return r.Counted(takeoverKey(ownerID))
}

// NoteTakeover is the other half of NoteDestroy.
func (r *Run) NoteTakeover(ownerID string) (isDestroyed bool) {
	r.Count(takeoverKey(ownerID))
	return r.Counted(destroyKey(ownerID))
}

// TakeoverAdvice is the remedy for a run that would both destroy a resource and take over its object.
const TakeoverAdvice = "Put a removed block with lifecycle { destroy = false } in the place of the old resource, so that it only leaves the state"
