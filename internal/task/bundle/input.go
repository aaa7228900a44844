package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"terraform-provider-farrier/internal/base/source"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/redact"
)

// An item is one object of the input.
type item struct {
	// key names the item in the Summary. It needs no cluster, so for a kind of unknown scope it has the namespace as given.
	key string
	// ref has the bundle's namespace if the object names none. See input.resolve.
	ref      kube.Ref
	manifest map[string]any
	place    string
	hook     *hook
	// dependencies are the members that must be ready before it is written.
	dependencies []*item
}

// id is the same for one object at every version of its kind.
func (i *item) id() string { return i.ref.Qualified() }

// input is the objects of a bundle.
type input struct {
	members, hooks []*item
	// stages has the members in the order of their writes.
	stages [][]*item
}

// newInput checks the documents and makes them the bundle's, without a cluster.
func newInput(spec Spec, documents []source.Document) (*input, error) {
	in, scopes := &input{}, scopesOf(documents)
	var problems []error
	for _, given := range documents {
		it, err := newItem(spec, given, scopes)
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("%s: %w", given.Place, err))
		case it.hook == nil:
			in.members = append(in.members, it)
		case len(it.hook.phases) > 0:
			in.hooks = append(in.hooks, it)
		}
	}
	if len(problems) > 0 {
		return nil, joinSome(problems)
	}
	if len(in.members) == 0 {
		return nil, errors.New("the input has no object to install. Nothing is pruned for an empty input; to remove the bundle, destroy it")
	}
	slices.SortStableFunc(in.hooks, compareHooks)
	if err := in.checkDuplicates(); err != nil {
		return nil, err
	}
	var err error
	in.stages, err = applyOrder(in.members)
	return in, err
}

func newItem(spec Spec, given source.Document, scopes scopes) (*item, error) {
	manifest := apply.WithoutNulls(given.Object).(map[string]any)
	if err := (apply.Spec{Object: manifest}).Validate(); err != nil {
		return nil, err
	}
	it := &item{ref: apply.Spec{Object: manifest}.Ref(), manifest: manifest, place: given.Place}
	it.hook = hookOf(manifest)
	if it.hook.neverRuns() {
		return it, nil
	}
	if it.ref.IsSecret() && manifest["type"] == InventoryType {
		return nil, fmt.Errorf("%s is the inventory of a bundle; take it out of the input", it.ref)
	}
	if err := checkName(it.ref); err != nil {
		return nil, err
	}

	shown := it.ref
	namespaced, isKnown := scopes.isNamespaced(it.ref)
	if namespaced || !isKnown {
		it.ref.Namespace = cmp.Or(it.ref.Namespace, spec.Namespace)
	} else {
		it.ref.Namespace = ""
	}
	if isKnown {
		shown = it.ref
	}
	it.key = shown.Qualified() + it.hook.suffix()

	// What an earlier bundle has put there must not count, as in an exported object or the inventory's own copy.
	annotations := annotationsPath.Map(manifest)
	if annotations == nil {
		annotations = map[string]any{}
	}
	delete(annotations, redact.WholeAnnotation)
	annotations[annotation] = spec.String()
	if spec.Hidden {
		annotations[redact.WholeAnnotation] = "true"
	}
	manifest["metadata"].(map[string]any)["annotations"] = annotations
	// The inventory keeps the manifest, and the same key must follow from it.
	(&unstructured.Unstructured{Object: manifest}).SetNamespace(shown.Namespace)
	dropPlaceholderCAs(manifest, it.ref)
	return it, nil
}

var annotationsPath = objectpath.Fields("metadata", "annotations")

func annotationOf(manifest map[string]any, key string) string {
	text, _ := annotationsPath.Map(manifest)[key].(string)
	return text
}

// checkName refuses what no request could name, since an inventory with it could never be emptied.
func checkName(ref kube.Ref) error {
	switch {
	case ref.Name == "":
		return errors.New("metadata.name is missing, and a bundle cannot follow a generated name")
	case len(rest.IsValidPathSegmentName(ref.Name)) > 0:
		return fmt.Errorf("%q is not a valid name", ref.Name)
	case ref.Namespace != "" && len(validation.IsDNS1123Label(ref.Namespace)) > 0:
		return fmt.Errorf("%q is not a valid namespace", ref.Namespace)
	}
	return nil
}

// checkDuplicates lets hooks of different phases share a name, and a hook share a member's, as charts have it.
func (in *input) checkDuplicates() error {
	places := map[string]string{}
	var problems []error
	for _, it := range in.all() {
		id := it.id() + it.hook.suffix()
		if first, found := places[id]; found {
			problems = append(problems, fmt.Errorf("%s is in the input twice, at %s and at %s; remove one", it.ref, first, it.place))
		}
		places[id] = it.place
	}
	return joinSome(problems)
}

func (in *input) all() []*item { return slices.Concat(in.members, in.hooks) }

// member gives the member with this id, or nil.
func (in *input) member(id string) *item {
	at := slices.IndexFunc(in.members, func(it *item) bool { return it.id() == id })
	if at < 0 {
		return nil
	}
	return in.members[at]
}

// hookManifests gives the hooks as the inventory keeps them.
func (in *input) hookManifests() (manifests []map[string]any) {
	for _, it := range in.hooks {
		manifests = append(manifests, it.manifest)
	}
	return manifests
}

// objectSpec gives the engine's spec of an item.
func (s Spec) objectSpec(it *item) apply.Spec {
	manifest := it.manifest
	if (apply.Spec{Object: manifest}).Ref() != it.ref {
		manifest = objectpath.Fields("metadata", "namespace").With(manifest, it.ref.Namespace)
	}
	return apply.Spec{Object: manifest, Manager: s.Manager, Force: s.Force, Computed: s.computedIn(it)}
}
