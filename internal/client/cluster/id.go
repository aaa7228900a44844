package cluster

import (
	"errors"
	"fmt"
	"strings"
)

// ID is how a cluster's name resolved: "declared:NAME" or "rancher:ID". A resource keeps it in state, so that a
// name never silently comes to mean another cluster. It is empty before the first resolution.
type ID string

const (
	declaredPrefix = "declared:"
	rancherPrefix  = "rancher:"
)

// Declared gives the cluster_name that the id stands for, if it is a declared cluster's.
func (i ID) Declared() (name string, ok bool) {
	return strings.CutPrefix(string(i), declaredPrefix)
}

// RancherID gives the cluster's id in Rancher, if it is a Rancher cluster.
func (i ID) RancherID() (id string, ok bool) {
	return strings.CutPrefix(string(i), rancherPrefix)
}

// UndeclaredError says that a resource lives on a declared cluster whose block is gone.
type UndeclaredError struct{ Name string }

func (e *UndeclaredError) Error() string {
	return fmt.Sprintf("cluster %q still has resources but is no longer declared in the provider block. "+
		"To remove a cluster: put its cluster block back; remove its resources and apply; then remove the block. "+
		"If the cluster is already dead, put the block back with when_unreachable = \"forget\", or drop its resources with `terraform state rm`", e.Name)
}

func IsUndeclared(err error) bool {
	_, ok := errors.AsType[*UndeclaredError](err)
	return ok
}

// Policy is when_unreachable.
type Policy string

// The policies. The zero value means Fail.
const (
	Fail   Policy = "fail"
	Skip   Policy = "skip"
	Defer  Policy = "defer"
	Forget Policy = "forget"
)

// Skips reports whether a refresh goes on without an unreachable cluster.
func (p Policy) Skips() bool { return p == Skip || p == Defer || p == Forget }
