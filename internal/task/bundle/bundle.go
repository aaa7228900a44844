// Package bundle keeps many objects as one resource, on top of the apply engine. [Read], [Plan], [Apply] and [Delete] each
// have a file of their name.
//
// Its terms:
//   - The input is the objects that the configuration gives. Those that are not Helm's hooks are its members.
//   - The inventory is a Secret in the cluster that has the engine's state of each member, with the manifest as it was
//     applied. An object is on it before it is written and until it is gone, so a crash loses none.
//   - The [Summary] is what the Terraform state has of the members: their fields as text, with nothing secret or long.
//     The CLI's diff of two summaries is the plan that people read.
//   - To prune is to delete a member that has left the input. To release one is to leave it in place without the mark.
package bundle

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/run/scope"
)

// Name names a bundle on its cluster.
type Name struct{ Namespace, Name string }

func (n Name) String() string { return n.Namespace + "/" + n.Name }

// annotation has the Name of the bundle that an object came with. It proves nothing: the mark does. An object that has
// it and no mark was left for a bundle of that name.
const annotation = "farrier.io/bundle"

func bundleOf(live *unstructured.Unstructured) string { return live.GetAnnotations()[annotation] }

// Spec is what a resource asks for.
type Spec struct {
	Name
	// Documents are the input. They are shared, and must not be changed.
	Documents []source.Document
	// Unknown says, at plan, that the Documents are not known. Partial says that another argument which shapes the objects is not.
	Unknown, Partial bool
	// Hidden makes every value of the input secret, and not only those of Secrets.
	Hidden bool
	// Version, if set, makes a new version the only reason to look at the Documents.
	Version string

	CreateNamespace, Adopt, DeleteData bool

	Computed []Computed
	Manager  string
	Force    bool
	// Wait holds for each member to which it applies.
	Wait wait.Spec
	// ClaimWait is how long another bundle of the run gets to claim what this one drops, before that is deleted.
	ClaimWait time.Duration
}

// State is what a resource keeps of a bundle. All else is in the inventory.
type State struct {
	Name
	Owner string
	// UID is the inventory's.
	UID types.UID
	// Revision changes with each apply that writes or prunes. It is empty until an apply of this resource has succeeded.
	Revision string
	Objects  Summary
	Drift    []string
}

// Footprint describes the bundle to a scope. The state is nil for a create.
func Footprint(state *State) *scope.Footprint {
	if state == nil {
		return nil
	}
	find := func(ctx context.Context, on *cluster.Cluster) (types.UID, error) {
		inv, err := open(ctx, on.Client, *state)
		if err != nil {
			return "", err
		}
		return inv.uid(), nil
	}
	return &scope.Footprint{Name: "bundle " + state.String(), UID: state.UID, Find: find}
}
