// Package kinds lists the Kubernetes kinds that have a typed resource, and all that is particular to each: its
// arguments, what replaces it and what it waits for.
//
// Arguments come from reflection over k8s.io/api (package schema) and one table of overrides, which makes them those
// of hashicorp/kubernetes 3.1.0, "hashicorp's provider" below. No tree is built until it is asked for.
package kinds

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/typed/schema"
)

// Kind is one typed resource, with its aliases.
type Kind struct {
	// Names are the resource types without the provider's prefix. They share everything.
	Names            []string
	APIVersion, Kind string
	ClusterScoped    bool

	// Timeout is the default for each step, if the usual one is too short.
	Timeout time.Duration
	// ReadTimeout says that configurations may have timeouts.read.
	ReadTimeout bool
	// Propagation is what a delete does to dependents, if not the usual.
	Propagation metav1.DeletionPropagation

	// arguments gives the tree without what every kind has. The fields after it may be unset.
	arguments func() *schema.Field
	// fixedName is the name of an object that the cluster makes by itself, which the resource adopts.
	fixedName string
	// adjustPlan changes a plan for what one field does to another. Prior is nil for a new object.
	adjustPlan func(config, prior, planned schema.Value)
	// replaceIf gives the dotted paths of changes that need a new object, besides those to Immutable fields.
	replaceIf func(prior, planned schema.Value, private schema.PrivateState) []string
	// replaceIfRemoved names the immutable arguments of the spec that were removed from the configuration, and to which
	// the server would give another value in a new object.
	replaceIfRemoved func(config, prior schema.Value, private schema.PrivateState) []string
	// dropGenerated removes from an imported or moved state what a controller wrote.
	dropGenerated func(inherited schema.Value)
	// wait runs after each write, and waitArgument is the argument that steers it.
	wait         waiter
	waitArgument *schema.Field

	once sync.Once
	tree *schema.Field
}

func All() []*Kind {
	return slices.Concat(coreKinds, secretKinds, workloadKinds, autoscalingKinds, networkKinds, storageKinds, policyKinds)
}

// Named returns the kind that has the name, such as "deployment_v1", or nil.
func Named(name string) *Kind {
	for _, kind := range All() {
		if slices.Contains(kind.Names, name) {
			return kind
		}
	}
	return nil
}

// HasFixedName reports whether the resource is for an object that the cluster makes by itself.
func (k *Kind) HasFixedName() bool { return k.fixedName != "" }

func withV1(name string) []string { return []string{name + "_v1", name} }

// Schema returns the kind's arguments and attributes, apart from those about the cluster and the timeouts.
func (k *Kind) Schema() *schema.Field {
	k.once.Do(func() {
		tree := k.withImmutable(k.arguments())
		if k.waitArgument != nil {
			tree = tree.With("", schema.Adding(k.waitArgument))
		}
		// A status that the kind has not made Computed would be drift without end.
		status := tree.Child("status")
		if status != nil && status.Mode != schema.Computed {
			tree = tree.With("", schema.Without("status"))
		}
		adopt := boolArgument("adopt", k.fixedName != "", "Manage these fields of an object that exists already, and give them back on destroy.")
		k.tree = tree.With("", schema.Without("metadata"), schema.Adding(k.metadata(tree.Child("metadata").Style), idField, adopt))
	})
	return k.tree
}

// boolArgument is a switch that only steers the provider.
func boolArgument(name string, value bool, description string) *schema.Field {
	return &schema.Field{Name: name, Type: schema.Bool, Default: value, Description: description}
}

// Ref names the object. The name is empty while it is unknown or yet to be generated.
func (k *Kind) Ref(v schema.Value) kube.Ref {
	ref := kube.Ref{APIVersion: k.APIVersion, Kind: k.Kind}
	ref.Name, _ = schema.Get(v, "metadata", "name").(string)
	if id, ok := v["id"].(string); ok && ref.Name == "" {
		ref.Name = id[strings.Index(id, "/")+1:]
	}
	if !k.ClusterScoped {
		namespace, _ := schema.Get(v, "metadata", "namespace").(string)
		ref.Namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	}
	return ref
}

// Manifest returns what to apply, and the private state to keep once it is applied.
func (k *Kind) Manifest(change schema.Change) (map[string]any, schema.PrivateState, error) {
	manifest, private, err := k.Schema().Encode(change)
	if err != nil {
		return nil, private, err
	}
	manifest["apiVersion"], manifest["kind"] = k.APIVersion, k.Kind
	metadata, isKnown := manifest["metadata"].(map[string]any)
	if !isKnown {
		return manifest, private, nil
	}
	ref := k.Ref(change.Planned)
	if ref.Name != "" {
		metadata["name"] = ref.Name
	}
	if ref.Namespace != "" {
		metadata["namespace"] = ref.Namespace
	}
	return manifest, private, nil
}

// Validate finds the mistakes in a configuration that can be found without a cluster.
func (k *Kind) Validate(config schema.Value) []schema.Problem {
	return slices.Concat(k.Schema().Validate(config), k.validateMetadata(config), k.validateSecret(config))
}

// Plan returns what state will be, if nothing but the configuration calls for a write. Prior is nil for a new object.
// MayChange, which may be nil, picks the attributes that the server may change by that write.
func (k *Kind) Plan(config, prior schema.Value, private schema.PrivateState, mayChange func(*schema.Field) bool) schema.Value {
	planned := k.planArguments(config, prior, private, mayChange)
	if k.adjustPlan != nil {
		k.adjustPlan(config, prior, planned)
	}
	return planned
}

// planArguments is Plan without adjustPlan.
func (k *Kind) planArguments(config, prior schema.Value, private schema.PrivateState, mayChange func(*schema.Field) bool) schema.Value {
	planned := k.Schema().Plan(config, prior, private, mayChange)
	if spec, ok := planned["spec"].(schema.Value); ok && k.replaceIfRemoved != nil {
		for _, name := range k.replaceIfRemoved(config, prior, private) {
			spec[name] = schema.Unknown
		}
	}
	return planned
}

// RequiresReplace returns the changes that the server cannot make to an existing object.
func (k *Kind) RequiresReplace(config, prior schema.Value, private schema.PrivateState) []schema.Path {
	// What adjustPlan leaves to the server is no change of the user's.
	planned := k.planArguments(config, prior, private, nil)
	if reflect.DeepEqual(planned, prior) {
		return nil
	}
	paths := k.Schema().RequiresReplace(prior, planned, private)
	if k.replaceIf != nil {
		for _, dotted := range k.replaceIf(prior, planned, private) {
			paths = append(paths, k.Schema().Path(dotted))
		}
	}
	return paths
}
