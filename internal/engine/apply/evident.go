package apply

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
)

// Attributes is what a resource's attributes say of its object, and its stored State therefore need not. After each
// resource of an apply the CLI encodes the whole state three times, so in a large one every byte counts.
type Attributes struct {
	Ref   kube.Ref
	UID   types.UID
	Owner string

	spec Spec
}

// Attributes is for a resource whose attributes are the spec itself. The caller adds the UID and the Owner.
func (s Spec) Attributes() Attributes {
	if s.Object == nil {
		return Attributes{}
	}
	return Attributes{Ref: s.Ref(), spec: s}
}

func (e Attributes) applied() map[string]any {
	if e.spec.Object == nil {
		return nil
	}
	return pruned(e.spec.Object)
}

// WithoutAttributes gives the state to store beside such attributes.
func (s State) WithoutAttributes(evident Attributes) State {
	s.Ref, s.UID = unless(s.Ref, evident.Ref), unless(s.UID, evident.UID)
	if equal(s.Applied, evident.applied()) {
		s.Applied = nil
	}
	return s
}

// WithAttributes puts back what Without has left out.
func (s State) WithAttributes(evident Attributes) State {
	s.Ref, s.UID, s.Owner = cmp.Or(s.Ref, evident.Ref), cmp.Or(s.UID, evident.UID), cmp.Or(s.Owner, evident.Owner)
	if s.Applied == nil {
		s.Applied = evident.applied()
	}
	if s.Imported || s.Adopted {
		return s
	}
	// Format 2 also left out the manager and the owner id where the configuration implied them.
	s.Manager = cmp.Or(s.Manager, evident.spec.Manager, kube.DefaultFieldManager)
	if s.Owner == "" && evident.spec.Object != nil {
		s.Owner = evident.spec.digest()
	}
	return s
}

func unless[T comparable](value, evident T) (kept T) {
	if value != evident {
		kept = value
	}
	return kept
}
