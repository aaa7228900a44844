package run

import "terraform-provider-farrier/internal/client/kube"

type createKey lockKey

// NoteCreate says that a resource of this run plans to create the object. What refers to that resource is planned later.
func (r *Run) NoteCreate(cluster *kube.Client, ref kube.Ref) { r.Count(createKey(keyOf(cluster, ref))) }

// PlansCreate reports whether NoteCreate has been called for the object.
func (r *Run) PlansCreate(cluster *kube.Client, ref kube.Ref) bool {
	return r.Counted(createKey(keyOf(cluster, ref)))
}
