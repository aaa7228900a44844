package apply

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
)

// Attributes is what a resource's attributes say of its object, and its private state therefore leaves out. After each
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

func (a Attributes) applied() map[string]any {
	if a.spec.Object == nil {
		return nil
	}
	return withoutNulls(a.spec.Object)
}

// WithoutAttributes gives the state to store beside the attributes.
func (s State) WithoutAttributes(attributes Attributes) State {
	if s.Ref == attributes.Ref {
		s.Ref = kube.Ref{}
	}
	if s.UID == attributes.UID {
		s.UID = ""
	}
	if equal(s.Applied, attributes.applied()) {
		s.Applied = nil
	}
	return s
}

// WithAttributes puts back what WithoutAttributes has left out.
func (s State) WithAttributes(attributes Attributes) State {
	s.Ref, s.UID, s.Owner = cmp.Or(s.Ref, attributes.Ref), cmp.Or(s.UID, attributes.UID), cmp.Or(s.Owner, attributes.Owner)
	if s.Applied == nil {
		s.Applied = attributes.applied()
	}
	if s.Imported || s.Adopted {
		return s
	}
	// Format 2 also left out the manager and the owner id where the configuration implied them.
	s.Manager = cmp.Or(s.Manager, attributes.spec.Manager, kube.DefaultFieldManager)
	if s.Owner == "" && attributes.spec.Object != nil {
		s.Owner = attributes.spec.digest()
	}
	return s
}
