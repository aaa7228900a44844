package run

import (
	"sync"

	"terraform-provider-farrier/internal/client/kube"
)

// wanted holds the lockKey of each object that stood in the way of a create.
var wanted sync.Map

// NoteWanted says that a create has failed because the object exists.
func NoteWanted(cluster *kube.Client, ref kube.Ref) { wanted.Store(keyOf(cluster, ref), true) }

// Wanted reports whether a create of this run has failed because the object exists. The configuration still asks for
// such an object, and nothing in this run would make it again if it were deleted now.
func Wanted(cluster *kube.Client, ref kube.Ref) bool {
	_, found := wanted.Load(keyOf(cluster, ref))
	return found
}
