// Package kinds lists the Kubernetes kinds that have a typed resource, and all that is particular to each: its
// arguments, what replaces it and what it waits for.
//
// Arguments come from reflection over k8s.io/api (package schema) and one table of departures, which makes them those of
// hashicorp/kubernetes 3.1.0. Nothing is built until it is asked for.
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

	// arguments gives the tree without what every kind has.
	arguments func() *schema.Field
	// given is the name of an object that the cluster makes by itself, which the resource adopts.
	given string
	// replan adjusts a plan for what one field does to another. Prior is nil for a new object.
	replan func(config, prior, planned schema.Value)
	// replaced gives the dotted paths of further changes that need a new object.
	replaced func(prior, planned schema.Value, private schema.PrivateState) []string
	// withdrawn names the immutable arguments of the spec that the configuration has stopped setting, and that the
	// server would fill in otherwise for a new object.
	withdrawn func(config, prior schema.Value, private schema.PrivateState) []string
	// disown removes from an inherited value what a controller wrote.
	disown func(inherited schema.Value)
	wait   waiter

	once sync.Once
	tree *schema.Field
}

// All returns every kind.
var All = sync.OnceValue(func() []*Kind {
	return slices.Concat(coreKinds(), secretKinds(), workloadKinds(), autoscalingKinds(), networkKinds(), storageKinds(), policyKinds())
})

// Named returns the kind that has the name, such as "deployment_v1", or nil.
func Named(name string) *Kind {
	for _, kind := range All() {
		if slices.Contains(kind.Names, name) {
			return kind
		}
	}
	return nil
}

func withV1(name string) []string { return []string{name + "_v1", name} }

// Schema returns the kind's arguments and attributes, apart from those about the cluster and the timeouts.
func (k *Kind) Schema() *schema.Field {
	k.once.Do(func() {
		tree := k.arguments()
		style := tree.Child("metadata").Style
		// A status that the kind has not chosen to show would be drift without end.
		if status := tree.Child("status"); status != nil && !status.ReadOnly {
			tree = tree.With("", schema.Without("status"))
		}
		metadata := Metadata(k.ClusterScoped && style != schema.Attribute)
		metadata.Style = style
		if k.ClusterScoped && style == schema.Attribute {
			metadata = metadata.With("", schema.Without("namespace"), schema.Adding(ignored("namespace")))
		}
		if k.given != "" {
			metadata = metadata.With("", schema.Without("generate_name")).With("name", schema.Default(k.given), func(f *schema.Field) { f.Served = false })
		}
		k.tree = tree.With("", schema.Without("metadata"), schema.Adding(metadata, idField(),
			option("adopt", k.given != "", "Manage these fields of an object that exists already, and give them back on destroy.")))
	})
	return k.tree
}

func option(name string, value bool, description string) *schema.Field {
	return &schema.Field{Name: name, Type: schema.Bool, Local: true, Default: value, Description: description}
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

// Manifest returns what to apply, and what to remember of it.
func (k *Kind) Manifest(w schema.Change) (manifest map[string]any, private schema.PrivateState, err error) {
	if manifest, private, err = k.Schema().Encode(w); err != nil {
		return nil, private, err
	}
	manifest["apiVersion"], manifest["kind"] = k.APIVersion, k.Kind
	metadata, _ := manifest["metadata"].(map[string]any)
	ref := k.Ref(w.Planned)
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
	return slices.Concat(k.Schema().Validate(config), k.checkMetadata(config), k.checkSecret(config))
}

// Plan returns what state will be, if nothing but the configuration calls for a write. Prior is nil for a new object.
// Fresh, which may be nil, picks the attributes that the server may change by that write.
func (k *Kind) Plan(config, prior schema.Value, private schema.PrivateState, fresh func(*schema.Field) bool) schema.Value {
	planned := k.planArguments(config, prior, private, fresh)
	if k.replan != nil {
		k.replan(config, prior, planned)
	}
	return planned
}

// planArguments is Plan without what one field does to another.
func (k *Kind) planArguments(config, prior schema.Value, private schema.PrivateState, fresh func(*schema.Field) bool) schema.Value {
	planned := k.Schema().Plan(config, prior, private, fresh)
	if spec, ok := planned["spec"].(schema.Value); ok && k.withdrawn != nil {
		for _, name := range k.withdrawn(config, prior, private) {
			spec[name] = schema.Unknown
		}
	}
	return planned
}

// RequiresReplace returns the changes that the server cannot make to an existing object.
func (k *Kind) RequiresReplace(config, prior schema.Value, private schema.PrivateState) []schema.Path {
	// What replan leaves to the server is no change of the user's.
	planned := k.planArguments(config, prior, private, nil)
	if reflect.DeepEqual(planned, prior) {
		return nil
	}
	paths := k.Schema().RequiresReplace(prior, planned, private)
	if k.replaced != nil {
		for _, dotted := range k.replaced(prior, planned, private) {
			paths = append(paths, k.Schema().Path(dotted))
		}
	}
	return paths
}

// immutable marks the fields at dotted paths.
func immutable(tree *schema.Field, paths ...string) *schema.Field {
	for _, path := range paths {
		tree = tree.With(path, schema.Immutable)
	}
	return tree
}
