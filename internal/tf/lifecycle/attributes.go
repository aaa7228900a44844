package lifecycle

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

// The attributes that the lifecycle looks after, where a type has them.
const (
	Cluster         = "cluster"
	ResolvedCluster = "resolved_cluster"
	DriftName       = "drift"
	// OwnerID is an attribute and not private state, because the destroy of a tainted resource gets no private state.
	OwnerID = "owner_id"

	ClusterDescription = "A `cluster_name` of the provider block, or a Rancher cluster's name or id."
)

func ClusterAttribute() *tfprotov6.SchemaAttribute {
	return server.Required(Cluster, tftypes.String, ClusterDescription)
}

func ResolvedClusterAttribute() *tfprotov6.SchemaAttribute {
	return server.Computed(ResolvedCluster, tftypes.String, "How `cluster` resolved: `declared:NAME` or `rancher:ID`.")
}

func OwnerIDAttribute() *tfprotov6.SchemaAttribute {
	return server.Computed(OwnerID, tftypes.String, "The random id that marks what this resource has made in the cluster.")
}

func DriftAttribute(description string) *tfprotov6.SchemaAttribute {
	return server.Computed(DriftName, tftypes.List{ElementType: tftypes.String}, description)
}

// Drift gives the paths that a state lists as drifted. The state may be nil.
func Drift(state *server.Values) []string {
	if state == nil || !state.Has(DriftName) {
		return nil
	}
	return tfvalue.Strings(state.Get(DriftName))
}

// ClusterArgument says which attributes stand for one cluster of a resource.
type ClusterArgument struct {
	// Names are the arguments that can name the cluster. A configuration sets one of them.
	Names []string
	// Resolved is the attribute that keeps the cluster's id.
	Resolved string
}

func (a ClusterArgument) decode(values *server.Values) *scope.Reference {
	if values == nil {
		return nil
	}
	reference := &scope.Reference{ID: cluster.ID(values.String(a.Resolved)), Unknown: !values.Known(a.Names...)}
	for _, name := range a.Names {
		reference.Name = cmp.Or(reference.Name, values.String(name))
	}
	return reference
}

// Private is private state that has JSON values by key, as the plugin framework stores it.
type Private map[string][]byte

// DecodePrivate gives an empty Private if there is none, as in the destroy of a tainted resource.
func DecodePrivate(encoded []byte) (private Private, err error) {
	if len(encoded) > 0 && json.Unmarshal(encoded, &private) != nil {
		return nil, errors.New("the private state is damaged; restore the state from a backup, or import the resource again")
	}
	return private, nil
}

func (p Private) Encode() []byte {
	encoded, _ := json.Marshal(p) // Bytes always encode.
	return encoded
}
