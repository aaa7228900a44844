// Package apply manages whole Kubernetes objects by server-side apply.
//
// A [Spec] says what an object should be, and a [State] remembers what was made of it. An object that Farrier created
// carries [OwnerAnnotation], with the owner id that the state has too. Only that mark allows a delete. An object that was there before can
// be adopted: it is then written through claims, which give back what they displaced. Write-only values are claims
// too, whoever owns the object.
package apply

import (
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Engine creates, reads, plans, updates and deletes objects on any cluster. It holds what one run has learnt, so the
// resources of a type share one. The zero value is ready for use, and safe for concurrent use.
type Engine struct {
	// rehearsed counts the dry-run creates, by outline.
	rehearsed sync.Map
	// established says that this run has met a resource with a state.
	established atomic.Bool
	// redefined holds the kinds whose CRD this run is about to change.
	redefined sync.Map
}

// Result is the outcome of a write.
type Result struct {
	State State
	// Written says that the cluster may hold something of the resource's, so that State must be kept even beside an
	// error. Live is nil if the object was never seen.
	Written  bool
	Live     *unstructured.Unstructured
	View     View
	Warnings []string
}
